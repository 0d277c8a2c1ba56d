# Sends the ingest of a merged pull request again, from a sweep that exists. It uses no GPU.
name: Ingest Again
run-name: Ingest pull request ${{ inputs.pr-number }} again

on:
  workflow_dispatch:
    inputs:
      pr-number:
        description: The merged pull request
        type: string
        required: true
      run-id:
        description: The id or URL of the run to ingest, if not the one that the merge would take
        type: string
      dry-run:
        description: Show the run and the events, and send nothing
        type: boolean
        default: false

permissions: {}

jobs:
  ingest:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: ingest-again-${{ inputs.pr-number }}
    permissions:
      actions: read # to read the run and its artifacts
      contents: read
      pull-requests: read # to find the request and the merge
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/reuse-ingest@571206c
        with:
          pr-number: ${{ inputs.pr-number }}
          run-id: ${{ inputs.run-id }}
          dry-run: ${{ inputs.dry-run }}
          token: ${{ secrets.INGEST_TOKEN }}
