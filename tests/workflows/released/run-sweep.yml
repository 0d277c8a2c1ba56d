# Checks the changelog of every pull request, and sweeps when a label or a merge asks for it.
# Make `sweep-result` the required check. A `paths` filter would leave that check pending for ever.
name: Run Sweep

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, ready_for_review, synchronize, labeled, unlabeled]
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

# A newer run of a pull request cancels the older, unless an unrelated label started it. GitHub
# decides this before any step runs, so the labels of the settings are repeated here.
concurrency:
  group: >-
    sweep-${{ github.event.pull_request.number || github.sha }}-${{
    (github.event_name == 'workflow_dispatch' || github.event.label.name &&
    !contains(fromJSON('["sweep-enabled", "full-sweep-enabled", "non-canary-full-sweep-enabled",
    "full-sweep-fail-fast", "full-sweep-fail-fast-no-canary", "all-evals", "evals-only",
    "agentx-fast"]'), github.event.label.name)) && github.run_id || 'active' }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  check-changelog:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      sweep: ${{ steps.gate.outputs.sweep }}
      ignored: ${{ steps.gate.outputs.ignored }}
      pr-number: ${{ steps.gate.outputs.pr-number }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - id: gate
        uses: infx/gate@v1
      - if: ${{ !cancelled() && steps.gate.outputs.validate == 'true' }}
        uses: infx/validate-changelog@v1
      - if: ${{ !cancelled() && steps.gate.outputs.lint == 'true' }}
        uses: infx/lint@v1
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          pr-number: ${{ steps.gate.outputs.pr-number }}

  # It runs whenever `setup` might: a skipped job would skip all that follow it.
  reuse-sweep-gate:
    needs: check-changelog
    if: needs.check-changelog.outputs.ignored != 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to read runs and their artifacts
      contents: read
      pull-requests: write # to keep the answer to a request current
    outputs:
      reused-run-id: ${{ steps.reuse.outputs.reused-run-id }}
      blocks-merge: ${{ steps.reuse.outputs.blocks-merge }}
      pr-number: ${{ steps.reuse.outputs.reuse-source-pr-number }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          persist-credentials: false
      - id: reuse
        uses: infx/reuse@v1
        with:
          sweep: ${{ needs.check-changelog.outputs.sweep }}

  setup:
    needs: [check-changelog, reuse-sweep-gate]
    if: needs.check-changelog.outputs.sweep == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      canary: ${{ steps.dispatch.outputs.canary }}
      benchmarks: ${{ steps.dispatch.outputs.benchmarks }}
      evals: ${{ steps.dispatch.outputs.evals }}
      jobs: ${{ steps.dispatch.outputs.jobs }}
      eval-jobs: ${{ steps.dispatch.outputs.eval-jobs }}
      fail-fast: ${{ steps.dispatch.outputs.fail-fast }}
      checkout-sha: ${{ steps.dispatch.outputs.checkout-sha }}
      ingest: ${{ steps.dispatch.outputs.ingest }}
      reused-run-id: ${{ steps.dispatch.outputs.reused-run-id }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ github.event.inputs.ref }}
          fetch-depth: 0
          persist-credentials: false
      # The decision holds prose, which outputs must not, so it is made again here, as a file.
      - id: gate
        uses: infx/gate@v1
      - id: plan
        if: ${{ !github.event.inputs.matrix-arguments }}
        uses: infx/plan@v1
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          trim-conc: ${{ steps.gate.outputs.trim-conc }}
          all-evals: ${{ steps.gate.outputs.all-evals }}
          evals-only: ${{ steps.gate.outputs.evals-only }}
      - id: dispatch
        uses: infx/dispatch@v1
        with:
          plan: ${{ steps.plan.outputs.file }}
          decision: ${{ steps.gate.outputs.file }}
          reused-run-id: ${{ needs.reuse-sweep-gate.outputs.reused-run-id }}

  canary:
    name: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.canary || '{}').name || 'canary' }}
    needs: setup
    if: needs.setup.outputs.canary != ''
    runs-on: ${{ fromJSON(format(fromJSON(needs.setup.outputs.canary).runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ fromJSON(needs.setup.outputs.canary).timeout-minutes }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ needs.setup.outputs.checkout-sha }}
          persist-credentials: false
      - uses: infx/run-job@v1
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

  collect-results:
    needs: [setup, canary, benchmarks, evals]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # to count the run's jobs
      contents: read
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: infx/collect-results@v1

  collect-evals:
    needs: [setup, evals]
    if: ${{ !cancelled() && needs.setup.outputs.eval-jobs > 0 }}
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - uses: infx/collect-evals@v1

  compare-results:
    needs: [setup, collect-results, collect-evals]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: infx/report@v1

  trigger-ingest:
    needs: [reuse-sweep-gate, setup, collect-results, collect-evals]
    if: ${{ !cancelled() && needs.setup.outputs.ingest == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # to read the aggregates
      contents: read
      pull-requests: read # to check a reused run
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - if: needs.setup.outputs.reused-run-id == ''
        uses: infx/ingest@v1
        with:
          token: ${{ secrets.INGEST_TOKEN }}
      - if: needs.setup.outputs.reused-run-id != ''
        uses: infx/reuse-ingest@v1
        with:
          pr-number: ${{ needs.reuse-sweep-gate.outputs.pr-number }}
          run-id: ${{ needs.setup.outputs.reused-run-id }}
          token: ${{ secrets.INGEST_TOKEN }}

  comment-unofficial-run-visualizer:
    needs: [check-changelog, setup, collect-results, collect-evals]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 && needs.check-changelog.outputs.pr-number }}
    runs-on: ubuntu-latest
    concurrency: unofficial-run-visualizer-${{ needs.check-changelog.outputs.pr-number }}
    permissions:
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          persist-credentials: false
      - uses: infx/links@v1
        with:
          pr-number: ${{ needs.check-changelog.outputs.pr-number }}

  # A check replaces earlier ones of its name, so a run for an unrelated label takes another.
  sweep-result:
    name: ${{ needs.check-changelog.outputs.ignored == 'true' && 'unrelated-event' || 'sweep-result' }}
    needs:
      [check-changelog, reuse-sweep-gate, setup, canary, benchmarks, evals, collect-results,
       collect-evals, trigger-ingest]
    if: always()
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - uses: infx/sweep-result@v1
        with:
          needs: ${{ toJSON(needs) }}
