name: Sweep a fork
description: >-
  Starts a sweep of the one commit of a fork that a maintainer approved, and comments with its link.
  The approval is the comment `/sweep COMMIT`, or a primary label on `pull_request_target`. It needs
  `actions: write`, `pull-requests: write`, `contents: read` and a checkout of the base branch, never
  of the pull request.

inputs:
  dry-run:
    description: Set to `true` to check the approval and start nothing.
    default: "false"
  token:
    description: Used to check the approval, start the run and comment.
    default: ${{ github.token }}

outputs:
  dispatched:
    description: Whether a run was started, `true` or `false`.
    value: ${{ steps.fork.outputs.dispatched }}
  run-url:
    description: The run's page; empty if GitHub had not listed it after 30 seconds.
    value: ${{ steps.fork.outputs.run-url }}

runs:
  using: composite
  steps:
    - id: fork
      shell: bash
      env:
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch fork --format table
