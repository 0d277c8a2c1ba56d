name: Verify a sign-off
description: >-
  Verifies a code owner's sign-off, and publishes the verdict as a comment and a commit status. On
  a new commit it sets the status to pending. It fails if the sign-off is rejected. It needs
  `actions: read` for the sweep's results, `pull-requests: write` to comment, `statuses: write`,
  and `contents: read` and a checkout of the base branch. It reads a pull request's files only as
  data.

inputs:
  pr-number:
    description: The pull request. By default it comes from the event.
  renew:
    description: >-
      Set to `true`, with `pr-number`, to bring the head's status up to date: pending if it needs a
      sign-off, or else its verdict with today's results. A rejection then does not fail the step.
    default: "false"
  dry-run:
    description: Set to `true` to print the verdict and post nothing.
    default: "false"
  token:
    description: >-
      Used for the API, and to fetch commits that the checkout lacks. The default cannot read who
      is in a team.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`PASS`, `WARN` or `REJECTED`; empty if no sign-off was verified."
    value: ${{ steps.signoff.outputs.verdict }}
  state:
    description: The commit status that was set, `success`, `pending` or `failure`; else empty.
    value: ${{ steps.signoff.outputs.state }}
  commit:
    description: The commit that the status is on.
    value: ${{ steps.signoff.outputs.commit }}
  comment-url:
    description: The address of the verdict's comment.
    value: ${{ steps.signoff.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: signoff
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_RENEW: ${{ inputs.renew }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" signoff --format table
