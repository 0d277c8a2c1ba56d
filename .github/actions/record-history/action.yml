name: Record a merge in the history
description: >-
  Adds the measurements of a merge's sweep, or of the sweep that it reused, to the history branch.
  It refuses any run but that of a push to the main branch. It needs `actions: read`,
  `contents: write`, `issues: write`, `pull-requests: read`, and a checkout of the main branch.

inputs:
  run-id:
    description: The run of the merge.
    required: true
  token:
    description: Reads the run, and pushes to the branch.
    default: ${{ github.token }}
  dry-run:
    description: Set to `true` to say what would be added, and add nothing.
    default: "false"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        INFX_RUN_ID: ${{ inputs.run-id }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" history record --format table
