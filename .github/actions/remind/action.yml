name: Remind the contributor
description: >-
  Posts the repository's reminder on a pull request, once. With a read-only token it goes to the
  step summary. It needs `pull-requests: write`, `contents: read` and a checkout of the base branch.

inputs:
  pr-number:
    description: The pull request. By default it comes from the event.
    default: ${{ github.event.pull_request.number }}
  paths:
    description: >-
      Patterns, separated by spaces, such as `configs/*`. If given, the pull request must change a
      file that one matches, in any folder.
  dry-run:
    description: Set to `true` to print the comment and write nothing.
    default: "false"
  token:
    description: Used to read and write comments.
    default: ${{ github.token }}

outputs:
  result:
    description: One of `posted`, `kept` (it was posted before), `skipped`, `summary` and `dry-run`.
    value: ${{ steps.remind.outputs.result }}
  comment-url:
    description: The comment's address, if there is one.
    value: ${{ steps.remind.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: remind
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_PATHS: ${{ inputs.paths }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" links --reminder --format table
