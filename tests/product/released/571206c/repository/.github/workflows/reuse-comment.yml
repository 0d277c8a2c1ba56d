# Answers `/reuse-sweep-run` and `/use` at once, with the run that a merge would reuse or the reason,
# and renews the commit status `sweep-result`.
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
      statuses: write # to renew the status
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/reuse@571206c
      - if: ${{ !cancelled() }}
        uses: team/infx_actions/.github/actions/status@571206c
