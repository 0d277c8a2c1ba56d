name: Collect evals
description: >-
  Gathers the run's `eval_*` artifacts into `agg_eval_all.json`, and uploads it as
  `eval_results_all` if it has rows. It fails, after the upload, on a damaged file or a planned eval
  without a score. Run it after failed jobs too. It needs no checkout, and `actions: read` only for
  a run of more than 1,000 artifacts.

inputs:
  plan-artifact:
    description: The artifact that holds `plan.json`. Set it to empty text to work without a plan.
    default: sweep-plan

outputs:
  rows:
    description: How many rows the aggregate has.
    value: ${{ steps.collect.outputs.rows }}
  missing:
    description: How many planned evals have no usable score.
    value: ${{ steps.collect.outputs.missing }}

runs:
  using: composite
  steps:
    - if: inputs.plan-artifact != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: eval_*
        path: ${{ runner.temp }}/eval_results
    # download-artifact lists only 1,000 of a run's artifacts.
    - shell: bash
      env:
        INFX_RUN_ID: ${{ github.run_id }}
        INFX_OUTPUT: ${{ runner.temp }}/eval_results
        INFX_PATTERN: eval_*
        INFX_SKIP: eval_server_logs_* eval_gpu_metrics_* eval_results_all
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" artifacts --format table
    - id: collect
      shell: bash
      # Without a checkout, a self-hosted runner's workspace may hold an earlier run's files.
      working-directory: ${{ runner.temp }}
      env:
        INFX_PLAN: ${{ inputs.plan-artifact && format('{0}/infx-plan/plan.json', runner.temp) || '' }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" evals collect eval_results all --format table
    - if: always() && steps.collect.outputs.file != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: eval_results_all
        path: ${{ steps.collect.outputs.file }}
        overwrite: true
