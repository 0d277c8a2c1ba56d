# The jobs that write: statuses, replies, a fork's sweep and the history. A repository's
# sweep-status.yml calls this from its default branch, and every job checks out only that branch.
# An event says what to look at; all else is asked of GitHub, and read as data.
name: Follow Up

on:
  workflow_call:
    inputs:
      main-branch:
        description: The branch whose sweeps are recorded in the history.
        type: string
        required: true
      sign-off:
        description: Whether to renew the sign-off's status. It takes signoff.yml.
        type: boolean
        default: false
      remind:
        description: Whether to post .github/contributor-reminder.md, once in a pull request.
        type: boolean
        default: false

permissions: {}

jobs:
  # Keeps the commit status `sweep-result`.
  status:
    # GitHub sends no `requested` for a run that is tried again, so `in_progress` stands in for it.
    if: >-
      github.event_name == 'workflow_dispatch' && !github.event.inputs.record-run-id ||
      github.event_name == 'workflow_run' && github.event.workflow_run.conclusion != 'skipped' &&
      github.event.workflow_run.event != 'push' && github.event.workflow_run.event != 'schedule' &&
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
        uses: $/.github/actions/status
        with:
          pr-number: ${{ github.event.inputs.pr-number }}
          run-id: ${{ github.event.inputs.run-id }}
      - if: inputs.sign-off && steps.status.outputs.pr-number
        uses: $/.github/actions/signoff
        with:
          pr-number: ${{ steps.status.outputs.pr-number }}
          renew: true
      - if: ${{ !cancelled() && inputs.remind && steps.status.outputs.pr-number }}
        uses: $/.github/actions/remind
        with:
          pr-number: ${{ steps.status.outputs.pr-number }}
          paths: perf-changelog.yaml configs/* benchmarks/*

  # Answers `/reuse-sweep-run`, `/use` and the acceptances, and renews the status.
  answer:
    if: github.event.issue.pull_request
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Runs for one comment take turns, and each reads the comment as it is by then.
    concurrency: reuse-comment-${{ github.event.comment.id }}
    permissions:
      actions: read # to read runs and their artifacts
      contents: read
      pull-requests: write # to react and reply
      statuses: write # to renew the status
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: $/.github/actions/reuse
      - if: ${{ !cancelled() }}
        uses: $/.github/actions/status

  # A maintainer's `/sweep COMMIT` sweeps that commit of a fork. So does a primary label, where
  # GitHub allows `pull_request_target`; public repositories block it.
  dispatch:
    if: >-
      github.event.action == 'created' && github.event.issue.pull_request &&
      contains(github.event.comment.body, '/sweep') ||
      github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Runs for one label take turns, and no other label or comment can displace one that is waiting.
    concurrency: >-
      sweep-fork-${{ github.event.pull_request.number }}-${{ github.event.label.id ||
      github.event.comment.id }}
    permissions:
      actions: write # to start e2e-tests.yml
      contents: read
      pull-requests: write # to comment
      statuses: write # to show that the sweep is running
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: fork
        uses: $/.github/actions/dispatch-fork
      - if: steps.fork.outputs.dispatched == 'true'
        uses: $/.github/actions/status
        with:
          pr-number: ${{ github.event.pull_request.number || github.event.issue.number }}

  # Adds the measurements of a merge or a night to the history branch.
  record:
    if: >-
      github.event.inputs.record-run-id ||
      github.event.action == 'completed' && github.event.workflow_run.head_branch == inputs.main-branch &&
      (github.event.workflow_run.event == 'push' || github.event.workflow_run.event == 'schedule')
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to read the run and its artifacts
      contents: write # to push to the history branch
      issues: write # to report a loss that a nightly run has confirmed
      pull-requests: read # to see whether a regression was accepted
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: $/.github/actions/record-history
        with:
          run-id: ${{ github.event.inputs.record-run-id || github.event.workflow_run.id }}
