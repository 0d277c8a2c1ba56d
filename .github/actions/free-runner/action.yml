name: Free the runner
description: >-
  Before a job's checkout, removes the containers and cancels the Slurm jobs that the settings name,
  since one that still writes into the workspace can fail the checkout. It needs no permissions.

inputs:
  job:
    description: The job's `id`, from the dispatch or shard action.
    required: true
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
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch free
