# Keeps the status `sweep-result`, which is the one to require, answers comments, and records the
# history. GitHub runs the default branch's copy, and no job runs anything of a pull request.
name: Sweep Status

on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Run Sweep, End-to-End Tests]
    types: [requested, in_progress, completed]
  issue_comment:
    types: [created, edited, deleted]
  pull_request_target:
    branches: [main]
    types: [labeled]
  workflow_dispatch:
    inputs:
      pr-number: { description: The pull request whose statuses to renew }
      run-id: { description: Or a sweep that is about to end }
      record-run-id: { description: Or the run of a merge that the history lacks }

permissions: {}

jobs:
  follow-up:
    uses: ./.github/workflows/follow-up.yml
    # The most that any of its jobs asks for; each gets only what it names there.
    permissions: { actions: write, contents: write, issues: write, pull-requests: write, statuses: write }
    with:
      main-branch: main
      sign-off: true
      remind: true
