# Tells a merged pull request whether the dashboard took its results.
name: Ingest Report
run-name: Report the ingest of run ${{ github.event.client_payload.merge-run-id }}

on:
  repository_dispatch:
    types: [ingest-results-completed]

permissions: {}

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: ingest-report-${{ github.event.client_payload.merge-run-id }}
    permissions:
      actions: read # to find the merge from its run
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: $/.github/actions/ingest-report
