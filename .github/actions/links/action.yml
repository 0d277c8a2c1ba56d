name: Link the run
description: >-
  Keeps one comment on a pull request with its newest run's verdict and links. With a read-only token
  the text goes to the step summary. It needs `pull-requests: write`, `contents: read` and a checkout
  of the base branch. Without `actions: read`, the comment may have only the links.

inputs:
  pr-number:
    description: The pull request. By default it comes from the event.
    default: ${{ github.event.pull_request.number }}
  run-id:
    description: The run to link. By default, this run.
    default: ${{ github.run_id }}
  verdict:
    description: Set to `false` for the links alone.
    default: "true"
  dry-run:
    description: Set to `true` to print the comment and write nothing.
    default: "false"
  token:
    description: Used for comments, the run's artifacts and the history branch.
    default: ${{ github.token }}

outputs:
  result:
    description: One of `posted`, `edited`, `kept` (a newer run is linked), `summary` and `dry-run`.
    value: ${{ steps.links.outputs.result }}
  comment-url:
    description: The comment's address, if there is one.
    value: ${{ steps.links.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: links
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_RUN_ID: ${{ inputs.run-id }}
        INFX_VERDICT: ${{ inputs.verdict }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" links --format table
