# Checks the changelog of every pull request, and sweeps when a label or a merge asks for it.
# sweep-status.yml turns its result into the required status, which a `paths` filter would leave
# pending for ever.
name: Run Sweep

# GitHub keeps no run's event, so sweep-status.yml reads it from this title. Leave its form alone.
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
  # e2e-tests.yml calls this for manual runs and approved forks. The gate reads that run's inputs.
  workflow_call:
    secrets:
      HF_TOKEN:
        required: false
      INGEST_TOKEN:
        required: false

# A newer run of a pull request cancels the older, unless an unrelated label or edit started it.
# GitHub decides this before any step runs, so the labels of the settings are repeated here.
concurrency:
  group: >-
    sweep-${{ github.event.pull_request.number || github.sha }}-${{
    (github.event_name == 'workflow_dispatch' ||
    github.event.action == 'edited' && !github.event.changes.base || github.event.label.name &&
    !contains(fromJSON('["sweep-enabled", "full-sweep-enabled", "non-canary-full-sweep-enabled",
    "full-sweep-fail-fast", "full-sweep-fail-fast-no-canary", "all-evals", "evals-only",
    "agentx-fast", "fresh-sweep", "budget-approved"]'), github.event.label.name)) &&
    github.run_id || 'active' }}
  # An old run that is tried again waits its turn.
  cancel-in-progress: ${{ github.run_attempt == 1 }}

permissions:
  contents: read

jobs:
  # It reads the pull request's files as data, runs none of them, and can write nothing.
  setup:
    if: github.event.action != 'edited' || github.event.changes.base
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to find a run to reuse, and jobs to carry over
      contents: read
      pull-requests: read # to find a request for that, and who approved a budget
    outputs:
      sweep: ${{ steps.gate.outputs.sweep }}
      pr-number: ${{ steps.gate.outputs.pr-number }}
      reuse-requested: ${{ steps.reuse.outputs.requested }}
      reusing-pr-number: ${{ steps.reuse.outputs.reuse-source-pr-number }}
      canary: ${{ steps.dispatch.outputs.canary }}
      benchmarks: ${{ steps.dispatch.outputs.benchmarks }}
      evals: ${{ steps.dispatch.outputs.evals }}
      carried: ${{ steps.dispatch.outputs.carried }}
      jobs: ${{ steps.dispatch.outputs.jobs }}
      eval-jobs: ${{ steps.dispatch.outputs.eval-jobs }}
      fail-fast: ${{ steps.dispatch.outputs.fail-fast }}
      checkout-sha: ${{ steps.dispatch.outputs.checkout-sha }}
      ingest: ${{ steps.dispatch.outputs.ingest }}
      reused-run-id: ${{ steps.dispatch.outputs.reused-run-id }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.inputs.ref }}
          fetch-depth: 0
          persist-credentials: false
      - id: gate
        uses: team/infx_actions/.github/actions/gate@571206c
      - if: ${{ !cancelled() && steps.gate.outputs.validate == 'true' }}
        uses: team/infx_actions@571206c
      - if: ${{ !cancelled() && steps.gate.outputs.lint == 'true' }}
        uses: team/infx_actions/.github/actions/lint@571206c
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          pr-number: ${{ steps.gate.outputs.pr-number }}
      - id: reuse
        if: steps.gate.outputs.ignored != 'true'
        # With no sweep to stop, an unmet request is left to the status, which a comment can renew.
        continue-on-error: ${{ steps.gate.outputs.sweep != 'true' }}
        uses: team/infx_actions/.github/actions/reuse@571206c
        with:
          sweep: ${{ steps.gate.outputs.sweep }}
          dry-run: true
      - id: plan
        if: >-
          steps.gate.outputs.sweep == 'true' &&
          !(github.event.inputs.matrix-arguments || github.event.inputs.generate-cli-command)
        uses: team/infx_actions/.github/actions/plan@571206c
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          trim-conc: ${{ steps.gate.outputs.trim-conc }}
          all-evals: ${{ steps.gate.outputs.all-evals }}
          evals-only: ${{ steps.gate.outputs.evals-only }}
      - id: carry
        if: steps.gate.outputs.sweep == 'true' && steps.gate.outputs.pr-number && !steps.reuse.outputs.reused-run-id
        continue-on-error: true # then every job runs
        uses: team/infx_actions/.github/actions/carry-over@571206c
        with:
          plan: ${{ steps.plan.outputs.file }}
          decision: ${{ steps.gate.outputs.file }}
      - id: dispatch
        if: steps.gate.outputs.sweep == 'true'
        uses: team/infx_actions/.github/actions/dispatch@571206c
        with:
          plan: ${{ steps.plan.outputs.file }}
          decision: ${{ steps.gate.outputs.file }}
          reused-run-id: ${{ steps.reuse.outputs.reused-run-id }}
          carry-over: ${{ steps.carry.outputs.file }}

  # Keeps the answer to a request for reuse current. Nothing waits for it.
  answer-reuse:
    needs: setup
    if: ${{ !cancelled() && needs.setup.outputs.reuse-requested == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to read runs and their artifacts
      contents: read
      pull-requests: write # to react and reply
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          persist-credentials: false
      - continue-on-error: true
        uses: team/infx_actions/.github/actions/reuse@571206c
        with:
          sweep: ${{ needs.setup.outputs.sweep }}

  canary:
    name: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.canary || '{}').name || 'canary' }}
    needs: setup
    if: needs.setup.outputs.canary != ''
    runs-on: ${{ fromJSON(format(fromJSON(needs.setup.outputs.canary).runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ fromJSON(needs.setup.outputs.canary).timeout-minutes }}
    steps:
      - if: fromJSON(needs.setup.outputs.canary).free-runner
        uses: team/infx_actions/.github/actions/free-runner@571206c
        with:
          job: ${{ fromJSON(needs.setup.outputs.canary).id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.setup.outputs.checkout-sha }}
          submodules: true
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/run-job@571206c
        with:
          job: ${{ fromJSON(needs.setup.outputs.canary).id }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}

  benchmarks:
    name: ${{ matrix.shard.name }}
    needs: [setup, canary]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.benchmarks != '' &&
      (needs.canary.result == 'success' || needs.setup.outputs.canary == '')
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.benchmarks || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
      fail-fast: ${{ needs.setup.outputs.fail-fast == 'true' }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}

  # Evals start when throughput has ended, whatever its result.
  evals:
    name: ${{ matrix.shard.name }}
    needs: [setup, canary, benchmarks]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.evals != '' &&
      (needs.canary.result == 'success' || needs.setup.outputs.canary == '')
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.evals || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
      fail-fast: ${{ needs.setup.outputs.fail-fast == 'true' }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}

  # A job that has passed before takes no GPU: its artifacts are copied into this run.
  carried:
    name: ${{ matrix.job.name }}
    needs: setup
    if: needs.setup.outputs.carried != ''
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.carried || '[]') }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # to download from the earlier run
      contents: read
    steps:
      - if: matrix.job.eval
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.setup.outputs.checkout-sha }}
          persist-credentials: false
      - id: job
        uses: team/infx_actions/.github/actions/carry-job@571206c
        with:
          job: ${{ matrix.job.id }}
      - if: matrix.job.eval
        uses: team/infx_actions/.github/actions/check-evals@571206c
        with:
          path: ${{ steps.job.outputs.eval-path }}
          expected-concs: ${{ steps.job.outputs.eval-concs }}

  collect-results:
    needs: [setup, canary, benchmarks, evals, carried]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # to count the run's jobs, and list more than 1,000 artifacts
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/collect-results@571206c
      - if: ${{ !cancelled() && needs.setup.outputs.eval-jobs > 0 }}
        uses: team/infx_actions/.github/actions/collect-evals@571206c
      - if: ${{ !cancelled() }}
        uses: team/infx_actions/.github/actions/report@571206c

  trigger-ingest:
    needs: [setup, collect-results]
    if: ${{ !cancelled() && needs.setup.outputs.ingest == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # to read the aggregates
      contents: read
      pull-requests: read # to check a reused run
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: needs.setup.outputs.reused-run-id == ''
        uses: team/infx_actions/.github/actions/ingest@571206c
        with:
          token: ${{ secrets.INGEST_TOKEN }}
      - if: needs.setup.outputs.reused-run-id != ''
        uses: team/infx_actions/.github/actions/reuse-ingest@571206c
        with:
          pr-number: ${{ needs.setup.outputs.reusing-pr-number }}
          run-id: ${{ needs.setup.outputs.reused-run-id }}
          token: ${{ secrets.INGEST_TOKEN }}

  # It can write, so it checks out only the base branch and reads the run's results as data.
  comment-on-run:
    needs: [setup, collect-results]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 && needs.setup.outputs.pr-number }}
    runs-on: ubuntu-latest
    concurrency: on-run-${{ needs.setup.outputs.pr-number }}
    permissions:
      actions: read # to read the aggregates
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          persist-credentials: false
      - uses: team/infx_actions/.github/actions/links@571206c
        with:
          pr-number: ${{ needs.setup.outputs.pr-number }}
