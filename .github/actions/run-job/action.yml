name: Run one job
description: >-
  Exports one row's variables, runs the repository's launcher and post-processing, fails unless they
  leave a measurement, and uploads what the job left. Last, after a cancel too, it cleans up and
  names files that the runner's user cannot delete. It needs `contents: read` and a checkout.

inputs:
  job:
    description: The job's `id`, from the dispatch or shard action.
  row:
    description: In place of `job`, one row of a plan as JSON.
  agentx-fast:
    description: >-
      Set to `true` to shorten an agentic throughput job. With `job`, the decision can ask for it
      too.
    default: "false"
  may-retry:
    description: >-
      Set to `true` on a first try, in a workflow that runs the shard `retry`. A failure that another
      try may mend then asks for one, and does not fail the step.
    default: "false"
  download:
    description: The job's `download`, from the shard action. The job runs without it if it is missing.
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan

outputs:
  result-filename:
    description: The job's `RESULT_FILENAME`.
    value: ${{ steps.job.outputs.result-filename }}
  eval-path:
    description: The folder that holds an eval's files; empty if there are none.
    value: ${{ steps.job.outputs.eval-path }}
  eval-concs:
    description: The concurrencies that the job must evaluate, separated by spaces.
    value: ${{ steps.job.outputs.eval-concs }}
  retry:
    description: It is `true` if the job has asked for a second try.
    value: ${{ steps.job.outputs.retry }}

runs:
  using: composite
  steps:
    - if: inputs.job != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - if: inputs.download != ''
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.download }}
        path: ${{ runner.temp }}/infx-plan/download
    - id: job
      shell: bash
      env:
        INFX_JOB: ${{ inputs.job }}
        INFX_ROW: ${{ inputs.row }}
        INFX_MAY_RETRY: ${{ inputs.may-retry }}
        INFX_AGENTX_FAST: ${{ inputs.agentx-fast }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        ACTIONS_CHECK_RUN_ID: ${{ job.check_run_id }}
      # A cancel is signalled to this shell alone. With exec it reaches us, and we pass it on.
      run: exec python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch run --format table
    - if: always() && steps.job.outputs.result-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.result-name }}
        path: ${{ steps.job.outputs.result-path }}
        if-no-files-found: error
        overwrite: true
    - if: always() && steps.job.outputs.eval-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.eval-name }}
        path: ${{ steps.job.outputs.eval-path }}
        if-no-files-found: error
        overwrite: true
    - if: always() && steps.job.outputs.raw-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.raw-name }}
        path: ${{ steps.job.outputs.raw-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.logs-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.logs-name }}
        path: ${{ steps.job.outputs.logs-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.refused-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.refused-name }}
        path: ${{ steps.job.outputs.refused-path }}
        if-no-files-found: ignore
        overwrite: true
    # A composite action cannot loop. These take the other artifacts of the settings.
    - if: always() && steps.job.outputs.extra-1-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-1-name }}
        path: ${{ steps.job.outputs.extra-1-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.extra-2-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-2-name }}
        path: ${{ steps.job.outputs.extra-2-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.extra-3-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-3-name }}
        path: ${{ steps.job.outputs.extra-3-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.extra-4-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-4-name }}
        path: ${{ steps.job.outputs.extra-4-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.extra-5-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-5-name }}
        path: ${{ steps.job.outputs.extra-5-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.extra-6-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.extra-6-name }}
        path: ${{ steps.job.outputs.extra-6-path }}
        if-no-files-found: ignore
        overwrite: true
    - if: always() && steps.job.outputs.receipt-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.job.outputs.receipt-name }}
        path: ${{ steps.job.outputs.receipt-path }}
        if-no-files-found: error
        overwrite: true
    - if: always()
      shell: bash
      env:
        INFX_JOB: ${{ inputs.job }}
        INFX_ROW: ${{ inputs.row }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch finish --format table
