name: Sweep result
description: >-
  Fails unless every job of run-sweep.yml that was due has succeeded, so that one job can be the
  required check. Run it with `if: always()`. It needs no permissions and no checkout.

inputs:
  needs:
    description: The job's `needs` context, from `toJSON(needs)`.
    required: true

runs:
  using: composite
  steps:
    - shell: bash
      env:
        INFX_NEEDS: ${{ inputs.needs }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch verdict --format table
