# Copy this to .github/workflows, beside InferenceX's own. After each of their sweeps it says where we
# would have differed. It can write nothing, takes no GPU, and reads a pull request only as data.
name: Shadow
run-name: Shadow of run ${{ github.event.workflow_run.id || inputs.run-id }}

on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Run Sweep]
    types: [completed]
  workflow_dispatch:
    inputs:
      run-id:
        description: An earlier run of Run Sweep
        required: true

permissions: {}

jobs:
  shadow:
    if: github.event.workflow_run.event != 'push' && github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to read their run and its artifacts
      contents: read
      pull-requests: read # to read its labels
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: infx/shadow@v1
        with:
          run-id: ${{ github.event.workflow_run.id || inputs.run-id }}
