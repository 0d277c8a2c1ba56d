# InferenceX as of November 2026. Every section is one of infx.yaml, whose values win.
recognised-by: [infx/launch]

init:
  command: infx-actions
  replaces:
    - run-sweep.yml
    - e2e-tests.yml
    - benchmark-tmpl.yml
    - benchmark-multinode-tmpl.yml
    - collect-results.yml
    - collect-evals.yml
    - trusted-external-sweep.yml
    - codeowner-signoff-verify.yml
    - pr-recipe-reminder.yml
    - recover-reused-ingest.yml
    - merge-ingest.yml
    - reuse-sweep-comment.yml

evals:
  thresholds: infx/evals/thresholds.yaml
