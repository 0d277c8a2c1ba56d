name: Validate changelog
# The Marketplace takes fewer than 125 characters.
description: >-
  Checks a change to the perf changelog and the configs before any GPU is used. It needs
  `contents: read` and a checkout.
branding:
  icon: check-circle
  color: green

inputs:
  base-ref:
    description: The commit to compare with. By default it comes from the event.
  head-ref:
    description: The commit to check. By default it comes from the event.
  changelog-file:
    description: The changelog's path. By default it comes from the settings.
  pr-number:
    description: The pull request that new entries must link to. By default it comes from the event.
  allow-revert:
    description: Set to `true` to let this change remove or edit old entries.
    default: "false"
  token:
    description: Used only to fetch history that the checkout lacks.
    default: ${{ github.token }}

outputs:
  base-sha:
    description: The merge base that the change was compared with.
    value: ${{ steps.check.outputs.base-sha }}
  head-sha:
    description: The commit that was checked.
    value: ${{ steps.check.outputs.head-sha }}
  new-entries:
    description: How many changelog entries the change adds.
    value: ${{ steps.check.outputs.new-entries }}
  jobs:
    description: How many jobs those entries plan, before any label is applied.
    value: ${{ steps.check.outputs.jobs }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      env:
        INFX_BASE_REF: ${{ inputs.base-ref }}
        INFX_HEAD_REF: ${{ inputs.head-ref }}
        INFX_CHANGELOG_FILE: ${{ inputs.changelog-file }}
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_ALLOW_REVERT: ${{ inputs.allow-revert }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/scripts/action.py" changelog check --from-event --format table
