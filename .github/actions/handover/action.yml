name: Hand over from earlier commits
description: >-
  Lists the concurrency groups that a pull request's run must enter: to wait for the unchanged jobs of
  earlier commits, and to cancel all else that they still run. It needs `actions: read`.

inputs:
  pr-number:
    description: The pull request.
    required: true
  jobs-file:
    description: The dispatch action's `file`. Without it, nothing is awaited.
  token:
    description: Used to read runs, jobs and artifacts.
    default: ${{ github.token }}

outputs:
  groups:
    description: A JSON list of 1 to 256 entries with `name`, `group` and `cancel`; else empty.
    value: ${{ steps.handover.outputs.groups }}

runs:
  using: composite
  steps:
    - id: handover
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_JOBS_FILE: ${{ inputs.jobs-file }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" carry handover --format table
