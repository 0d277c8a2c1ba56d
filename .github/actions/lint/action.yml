name: Lint the submission
description: >-
  Checks what a change adds against the submission rules of the base branch, before any GPU is
  used. After a merge it only warns. It needs `contents: read` and a checkout; it fetches missing
  history itself, and runs nothing from the change.

inputs:
  base-ref:
    description: The commit to compare with, whose rules decide. By default it comes from the event.
  head-ref:
    description: The commit to check. By default it comes from the event.
  pr-number:
    description: The pull request that names a patch waiver. By default it comes from the event.
  token:
    description: Used only to fetch history that the checkout lacks.
    default: ${{ github.token }}

outputs:
  errors:
    description: How many errors were found. Any fails the step.
    value: ${{ steps.lint.outputs.errors }}

runs:
  using: composite
  steps:
    - id: lint
      shell: bash
      env:
        INFX_BASE_REF: ${{ inputs.base-ref }}
        INFX_HEAD_REF: ${{ inputs.head-ref }}
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" lint --from-event --format table
