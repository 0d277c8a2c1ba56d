name: Report an ingest
description: >-
  On the dashboard's `ingest-results-completed` event, tells the merged pull request whether its run
  was taken, and fails unless all of it was. It needs `actions: read`, `pull-requests: write`, and
  `contents: read` and a checkout of the main branch.

inputs:
  token:
    description: Used to find the pull request, and to comment.
    default: ${{ github.token }}
  dry-run:
    description: Set to `true` to print the comment and write nothing.
    default: "false"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" results ingested --format table
