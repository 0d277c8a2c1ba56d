# InferenceX as of November 2026. Every section is one of infx.yaml, whose values win.
recognised-by: [infx/launch]

evals:
  thresholds: infx/evals/thresholds.yaml
