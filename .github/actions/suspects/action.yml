name: List the suspects
description: >-
  Compares the run's results with the baseline, and gives the jobs that look worse as a matrix, as
  far as `cost.measure-again-share` and the budget allow. Run it after the collect-results action,
  in the same job. It needs `contents: read` and a checkout, and `pull-requests: read` to see who
  lifted a budget.

inputs:
  rows:
    description: The sweep's aggregate, as the collect-results action leaves it.
    default: agg_bmk.json
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan

outputs:
  jobs:
    description: >-
      A JSON list of jobs as the shard action gives them, each also with `base` and `rounds`. Empty
      text if there is none.
    value: ${{ steps.suspects.outputs.jobs }}

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - id: suspects
      shell: bash
      env:
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        GITHUB_TOKEN: ${{ github.token }}
        ROWS: ${{ inputs.rows }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch suspects "$ROWS" --format table
