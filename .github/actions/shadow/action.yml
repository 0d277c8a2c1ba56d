name: Shadow a run
description: >-
  Says where our checks, gate, plan or verdict would differ from a finished run of InferenceX's own
  workflow, and fails if any does. It starts no job and writes nothing. It needs `actions: read`,
  `pull-requests: read`, and `contents: read` and a checkout of the main branch.

inputs:
  run-id:
    description: Their run.
    required: true
  token:
    description: Used to read the run, its artifacts and its pull request.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - shell: bash
      env:
        INFX_RUN_ID: ${{ inputs.run-id }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" shadow --format table
