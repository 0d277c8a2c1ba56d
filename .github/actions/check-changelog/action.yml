# `uses: $/PATH` takes a folder, so sweep.yml runs this in place of the action at the root.
name: Check the change
description: >-
  Does what `validate-changelog` does for the event's change, from a folder of this repository. It
  needs `contents: read` and a checkout.

inputs:
  token:
    description: Used only to fetch history that the checkout lacks.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" changelog check --from-event --format table
