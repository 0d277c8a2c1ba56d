name: Take over the awaited jobs
description: >-
  Once the awaited jobs have ended, carries those that passed and schedules the others. It replaces
  the plan's artifact, so no other job may be starting. It needs `actions: read`, and
  `contents: read` and a checkout of the commit to sweep.

inputs:
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan
  token:
    description: Used to read jobs and artifacts.
    default: ${{ github.token }}

outputs:
  shards:
    description: The shards of those jobs, as a JSON list of `id` and `name`.
    value: ${{ steps.take.outputs.shards }}

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - id: take
      shell: bash
      env:
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" carry take-over --format table
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
        if-no-files-found: error
        overwrite: true
