# Answers `/reuse-sweep-run` and `/use` at once, with the run that a merge would reuse or the reason.
name: Reuse Comment

# This checks out the default branch. It reads the pull request's files as data and runs none.
on: # zizmor: ignore[dangerous-triggers]
  issue_comment:
    types: [created, edited, deleted]

permissions: {}

jobs:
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
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: infx/reuse@v1
