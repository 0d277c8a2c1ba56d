name: Find jobs to carry over
description: >-
  Gives each planned job its key, and finds those that have passed in an earlier run of the pull
  request. If GitHub cannot be read, it finds none. It needs `actions: read`, `pull-requests: read`,
  and `contents: read` and a checkout of the commit to sweep, with its base.

inputs:
  plan:
    description: The file that the plan action wrote.
    required: true
  decision:
    description: The file that the gate action wrote.
    required: true
  await-jobs:
    description: >-
      Set to `true` to await the unfinished jobs of earlier commits, in a workflow that runs the
      handover and take-over actions.
    default: "false"
  token:
    description: Used to read runs, jobs and artifacts.
    default: ${{ github.token }}

outputs:
  file:
    description: The keys and the carried jobs, for the dispatch action.
    value: ${{ steps.find.outputs.file }}

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      env:
        INFX_PLAN: ${{ inputs.plan }}
        INFX_DECISION: ${{ inputs.decision }}
        INFX_AWAIT_JOBS: ${{ inputs.await-jobs }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-carry-over.json
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" carry find --format table
