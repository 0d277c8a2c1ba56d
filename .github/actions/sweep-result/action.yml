name: Sweep result
description: >-
  For the first release's run-sweep.yml; today's uses the status action. It fails unless every job
  that was due has succeeded. Run it with `if: always()`. It needs no permissions and no checkout.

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
