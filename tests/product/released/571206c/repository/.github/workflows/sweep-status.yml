# Keeps the commit status `sweep-result`, which is the one to require. It also renews the sign-off's
# status, and posts .github/contributor-reminder.md once.
name: Sweep Status

# These run the default branch's copy of this file, and it checks out only that branch. An event
# says which commit to look at; all else is asked of GitHub.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Run Sweep, End-to-End Tests]
    types: [requested, in_progress, completed]
  workflow_dispatch:
    inputs:
      pr-number:
        description: The pull request whose statuses to renew
      run-id:
        description: Or a sweep that is about to end

permissions: {}

jobs:
  status:
    # GitHub sends no `requested` for a run that is tried again, so `in_progress` stands in for it.
    if: >-
      github.event.workflow_run.event != 'push' && github.event.workflow_run.conclusion != 'skipped' &&
      (github.event.action != 'in_progress' || github.event.workflow_run.run_attempt > 1)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Jobs for one commit take turns. One that waits may be displaced by a newer, which does the same.
    concurrency: >-
      sweep-status-${{ github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_sha || github.run_id }}
    permissions:
      actions: read # to read runs and their artifacts
      contents: read
      pull-requests: write # to comment
      statuses: write # to set the commit statuses
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: status
        uses: team/infx_actions/.github/actions/status@571206c
        with:
          pr-number: ${{ inputs.pr-number }}
          run-id: ${{ inputs.run-id }}
      - if: steps.status.outputs.pr-number
        uses: team/infx_actions/.github/actions/signoff@571206c
        with:
          pr-number: ${{ steps.status.outputs.pr-number }}
          renew: true
      - if: ${{ !cancelled() && steps.status.outputs.pr-number }}
        uses: team/infx_actions/.github/actions/remind@571206c
        with:
          pr-number: ${{ steps.status.outputs.pr-number }}
          paths: perf-changelog.yaml configs/* benchmarks/*
