name: Measure one job again
description: >-
  Measures a suspected job again on this runner, in turns with the base if one is given, until its
  verdict is clear. It uploads the rows as `again_<job>`, which no collector or ingest reads, and the
  logs as `logs_again_<job>`. Last it cleans up as the run-job action does. It needs `contents: read`
  and a checkout that holds the base, as one with `fetch-depth: 0` does.

inputs:
  job:
    description: The job's `id`, from the suspects action.
    required: true
  base:
    description: The commit to take turns with. Without one, the job is repeated twice.
  rounds:
    description: The most pairs of turns.
    default: "12"
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - shell: bash
      env:
        INFX_JOB: ${{ inputs.job }}
        INFX_BASE: ${{ inputs.base }}
        INFX_ROUNDS: ${{ inputs.rounds }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        # In the workspace, which a cluster's nodes can reach.
        INFX_OUTPUT: ${{ github.workspace }}/infx-again
      # A cancel is signalled to this shell alone. With exec it reaches us, and we pass it on.
      run: exec python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch again --format table
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: again_${{ inputs.job }}
        path: ${{ github.workspace }}/infx-again/rows.json
        if-no-files-found: error
        overwrite: true
    - if: always()
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: logs_again_${{ inputs.job }}
        path: ${{ github.workspace }}/infx-again/once/*/logs
        if-no-files-found: ignore
        overwrite: true
    - if: always()
      shell: bash
      env:
        INFX_JOB: ${{ inputs.job }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch finish --format table
