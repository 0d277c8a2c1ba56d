# Posts .github/contributor-reminder.md, once, on a pull request that changes a benchmark.
name: Remind Contributor

# Forks need the reminder most, and only this event lets a job comment on them. It checks out and
# runs nothing from the pull request.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    branches: [main]
    types: [opened, reopened, synchronize]
    paths: ["**/perf-changelog.yaml", "**/configs/**", "**/benchmarks/**"]

concurrency: remind-${{ github.event.pull_request.number }}

permissions: {}

jobs:
  remind:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: infx/remind@v1
