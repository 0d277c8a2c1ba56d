# A maintainer's primary label on a pull request from a fork sweeps that one commit.
name: Sweep Fork

# This needs a token that can start a run. It checks out and runs nothing from the fork.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    branches: [main]
    types: [labeled]

permissions: {}

jobs:
  dispatch:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Runs for one label take turns, and no other label can displace one that is waiting.
    concurrency: sweep-fork-${{ github.event.pull_request.number }}-${{ github.event.label.id }}
    permissions:
      actions: write # to start e2e-tests.yml
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: infx/dispatch-fork@v1
