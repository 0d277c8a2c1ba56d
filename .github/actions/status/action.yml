name: Sweep status
description: >-
  Sets the commit status `sweep-result` from the runs, labels and comments that GitHub shows now. Run
  it on `workflow_run`, `issue_comment` or `workflow_dispatch`. It needs `statuses: write`,
  `actions: read`, `pull-requests: write` to answer an acceptance that does not count, and
  `contents: read` and a checkout of the main branch. It reads a pull request's files only as data.

inputs:
  pr-number:
    description: The pull request. By default it comes from the event.
  run-id:
    description: In its place, a sweep that is about to end. The action waits two minutes for that.
  dry-run:
    description: Set to `true` to print the status and set nothing.
    default: "false"
  token:
    description: Used for the API, and to fetch commits that the checkout lacks.
    default: ${{ github.token }}

outputs:
  state:
    description: "`pending`, `success`, `failure` or `error`; empty if no status was due."
    value: ${{ steps.status.outputs.state }}
  commit:
    description: The commit that the status is on.
    value: ${{ steps.status.outputs.commit }}
  pr-number:
    description: The open pull request whose head that is; empty in a merge queue.
    value: ${{ steps.status.outputs.pr-number }}

runs:
  using: composite
  steps:
    - id: status
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_RUN_ID: ${{ inputs.run-id }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" status --format table
