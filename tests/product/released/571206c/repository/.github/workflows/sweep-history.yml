# Adds each merge's measurements to the history branch, which later sweeps are compared with.
# Without a history, delete this file or set `history.enabled` to false.
name: Sweep History

# This runs the default branch's copy of this file, and it checks out only that branch.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Run Sweep]
    branches: [main]
    types: [completed]
  workflow_dispatch:
    inputs:
      run-id:
        description: The run of a merge that was not recorded
        required: true

permissions: {}

jobs:
  record:
    if: github.event_name == 'workflow_dispatch' || github.event.workflow_run.event == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to read the run and its artifacts
      contents: write # to push to the history branch
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/record-history@571206c
        with:
          run-id: ${{ inputs.run-id || github.event.workflow_run.id }}
