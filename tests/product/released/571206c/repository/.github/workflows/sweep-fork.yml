# A maintainer's comment `/sweep COMMIT` on a pull request from a fork sweeps that one commit. So
# does a primary label, where GitHub allows `pull_request_target`; public repositories block it.
name: Sweep Fork

# This needs a token that can start a run. It runs nothing from the fork.
on: # zizmor: ignore[dangerous-triggers]
  issue_comment:
    types: [created]
  pull_request_target:
    branches: [main]
    types: [labeled]

permissions: {}

jobs:
  dispatch:
    if: >-
      github.event.issue.pull_request && contains(github.event.comment.body, '/sweep') ||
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
        uses: team/infx_actions/.github/actions/dispatch-fork@571206c
      - if: steps.fork.outputs.dispatched == 'true'
        uses: team/infx_actions/.github/actions/status@571206c
        with:
          pr-number: ${{ github.event.pull_request.number || github.event.issue.number }}
