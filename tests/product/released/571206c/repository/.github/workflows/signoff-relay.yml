# A review runs the pull request's copy of a workflow, with a read-only token if it is from a fork.
# So this one only ends, which starts signoff.yml. That takes nothing from it, and asks GitHub.
name: Sign-off Relay

on:
  pull_request_review:
    types: [submitted, edited, dismissed]
  pull_request_review_comment:
    types: [created, edited, deleted]

permissions: {}

jobs:
  relay:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The Sign-off workflow reads this review."
