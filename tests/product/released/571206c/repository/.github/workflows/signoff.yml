# Verifies a code owner's sign-off, and keeps the commit status `codeowner-signoff-verify`.
# sweep-status.yml renews that status after a push and after a sweep.
name: Sign-off

# All of these run the default branch's copy of this file, and it checks out only that branch. A
# review would run the pull request's copy, so reviews arrive through signoff-relay.yml.
on: # zizmor: ignore[dangerous-triggers]
  issue_comment:
    types: [created, edited, deleted]
  workflow_run:
    workflows: [Sign-off Relay]
    types: [completed]
  workflow_dispatch:
    inputs:
      comment_url:
        description: The address of the sign-off
      pr-number:
        description: Or a pull request, to verify its newest sign-off

permissions: {}

jobs:
  signoff:
    if: github.event_name != 'issue_comment' || github.event.issue.pull_request
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # Runs for one comment, or one reviewer and commit, take turns. GitHub lets only one run of a
    # group wait, so a group for the whole pull request would lose sign-offs.
    concurrency: >-
      signoff-${{ github.event.comment.id || github.event.workflow_run.head_sha || github.run_id
      }}-${{ github.event.workflow_run.actor.id }}
    permissions:
      actions: read # to read the sweep's runs and artifacts
      contents: read
      pull-requests: write # to comment
      statuses: write # to set the commit status
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/signoff@571206c
