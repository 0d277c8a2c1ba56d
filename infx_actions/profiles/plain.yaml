# A team of its own, without InferenceX's rules, reference files or dashboard. No checkout is
# recognised as this. Every section is one of infx.yaml, whose values win.

matrix:
  sweep-touched: true
  dram-cap-mib: 0
  cluster-scenarios: []
  vendor-suites: {}

dispatch:
  # The job reads the client's own file.
  post-process: []
  require-rows: true
  jobs:
    # A row has only some of the client's figures, so its file is kept too.
    - when: { scenario: fixed-seq-len, eval: false }
      artifacts:
        raw:
          name: client_{RESULT_FILENAME}
          files: ["{RESULT_FILENAME}.json", "{RESULT_FILENAME}_*.json"]

# No bar suits every model.
evals:
  fallback-threshold: null

lint:
  standard-rules: []

links:
  run-name: the run
  performance-url: "{run-url}"
  accuracy-url: "{run-url}#artifacts"

results:
  frontier-points: 2
  framework-aliases: {}
  ingest-repositories: {}

# With no dashboard, sweeping one config of a curve hides nothing.
compare:
  fail-on-regression: true
  take-turns: true
  sweep-replaces-curve: false

signoff:
  skipped-checks: [3, 14]
  core-owners: []
  comment-authors: ["github-actions[bot]"]
