# Checks every pull request, and sweeps when a label or a merge asks for it. Add no `paths` filter:
# it would leave the status `sweep-result` pending for ever.
name: Run Sweep
# sweep-status.yml reads a run's event from this title. Leave its form alone.
run-name: >-
  ${{ github.event.pull_request && format('#{0}{1} {2} {3} | labels: {4}',
  github.event.pull_request.number, github.event.pull_request.draft && ' draft' || '',
  github.event.changes.base && 'retargeted' || github.event.action, github.event.label.name,
  join(github.event.pull_request.labels.*.name, ', ')) || '' }}

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, ready_for_review, synchronize, labeled, unlabeled, edited]
  push:
    branches: [main]
  merge_group:
  # schedule: [{ cron: "17 2 * * *" }]

# A commit's newer run cancels the older, unless an unrelated label or edit started it.
concurrency:
  group: >-
    sweep-${{ github.event.pull_request.number }}-${{ github.event.pull_request.head.sha || github.sha }}-${{
    (github.event_name == 'schedule' || github.event.action == 'edited' && !github.event.changes.base ||
    github.event.label.name && !contains(fromJSON('["sweep-enabled", "full-sweep-enabled",
    "non-canary-full-sweep-enabled", "full-sweep-fail-fast", "full-sweep-fail-fast-no-canary", "all-evals",
    "evals-only", "agentx-fast", "fresh-sweep", "budget-approved"]'), github.event.label.name)) && github.run_id || 'active' }}
  cancel-in-progress: ${{ github.run_attempt == 1 }}

permissions: {}

jobs:
  sweep:
    if: github.event.action != 'edited' || github.event.changes.base
    uses: ./.github/workflows/sweep.yml
    # The most that any of its jobs asks for. One that runs a change's code can only read contents.
    permissions: { actions: read, contents: read, pull-requests: write }
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      INGEST_TOKEN: ${{ secrets.INGEST_TOKEN }}
