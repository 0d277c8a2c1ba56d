# The jobs of a sweep. A repository's run-sweep.yml and e2e-tests.yml call this, and the gate reads
# their event. `$/` is this file's own repository and commit, whoever calls it.
name: Sweep

on:
  workflow_call:
    inputs:
      fingerprints-artifact:
        description: The output of bind.yml, if the repository's own code gives the fingerprints.
        type: string
        default: ""
    secrets:
      HF_TOKEN:
        required: false
      JOB_SECRETS:
        description: The other secrets that `dispatch.secrets` names, as one line of JSON.
        required: false
      INGEST_TOKEN:
        required: false

permissions:
  contents: read

jobs:
  # It reads the pull request's files as data, runs none of them, and can write nothing.
  setup:
    runs-on: ubuntu-latest
    timeout-minutes: 90 # it waits out a spent rate limit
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
      copies: ${{ steps.dispatch.outputs.copies }}
      handover: ${{ steps.handover.outputs.groups }}
      awaited-jobs: ${{ steps.dispatch.outputs.awaited-jobs }}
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
        uses: $/.github/actions/gate
      - if: ${{ !cancelled() && steps.gate.outputs.validate == 'true' }}
        uses: $/.github/actions/check-changelog
      - if: ${{ !cancelled() && steps.gate.outputs.lint == 'true' }}
        uses: $/.github/actions/lint
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          pr-number: ${{ steps.gate.outputs.pr-number }}
      - id: reuse
        if: steps.gate.outputs.ignored != 'true'
        # With no sweep to stop, an unmet request is left to the status, which a comment can renew.
        continue-on-error: ${{ steps.gate.outputs.sweep != 'true' }}
        uses: $/.github/actions/reuse
        with:
          sweep: ${{ steps.gate.outputs.sweep }}
          dry-run: true
      - id: plan
        if: >-
          steps.gate.outputs.sweep == 'true' &&
          !(github.event.inputs.matrix-arguments || github.event.inputs.generate-cli-command)
        uses: $/.github/actions/plan
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          trim-conc: ${{ steps.gate.outputs.trim-conc }}
          all-evals: ${{ steps.gate.outputs.all-evals }}
          evals-only: ${{ steps.gate.outputs.evals-only }}
          fingerprints-artifact: ${{ inputs.fingerprints-artifact }}
      - id: carry
        if: steps.gate.outputs.sweep == 'true' && steps.gate.outputs.pr-number && !steps.reuse.outputs.reused-run-id
        continue-on-error: true # then every job runs
        uses: $/.github/actions/carry-over
        with:
          plan: ${{ steps.plan.outputs.file }}
          decision: ${{ steps.gate.outputs.file }}
          await-jobs: true
      - id: dispatch
        if: steps.gate.outputs.sweep == 'true'
        uses: $/.github/actions/dispatch
        with:
          plan: ${{ steps.plan.outputs.file }}
          decision: ${{ steps.gate.outputs.file }}
          reused-run-id: ${{ steps.reuse.outputs.reused-run-id }}
          carry-over: ${{ steps.carry.outputs.file }}
      - id: handover
        if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.gate.outputs.ignored != 'true' }}
        continue-on-error: true # then an earlier run ends the jobs that it has, and starts no more
        uses: $/.github/actions/handover
        with:
          pr-number: ${{ github.event.pull_request.number }}
          jobs-file: ${{ steps.dispatch.outputs.file }}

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
        uses: $/.github/actions/reuse
        with:
          sweep: ${{ needs.setup.outputs.sweep }}

  canary:
    name: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.canary || '{}').name || 'canary' }}
    needs: setup
    if: needs.setup.outputs.canary != ''
    runs-on: ${{ fromJSON(format(fromJSON(needs.setup.outputs.canary).runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ fromJSON(needs.setup.outputs.canary).timeout-minutes }}
    concurrency: job-${{ github.run_id }}-${{ fromJSON(needs.setup.outputs.canary).id }}
    outputs:
      retry: ${{ steps.job.outputs.retry }}
    steps:
      - if: fromJSON(needs.setup.outputs.canary).free-runner
        uses: $/.github/actions/free-runner
        with:
          job: ${{ fromJSON(needs.setup.outputs.canary).id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.setup.outputs.checkout-sha }}
          submodules: true
          persist-credentials: false
      - id: job
        uses: $/.github/actions/run-job
        with:
          job: ${{ fromJSON(needs.setup.outputs.canary).id }}
          may-retry: true
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  canary-retry:
    needs: [setup, canary]
    if: needs.canary.outputs.retry == 'true'
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: canary-retry
      ref: ${{ needs.setup.outputs.checkout-sha }}
      second-try: true
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  benchmarks:
    name: ${{ matrix.shard.name }}
    needs: [setup, canary, canary-retry]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.benchmarks != '' &&
      (needs.canary.result == 'success' || needs.setup.outputs.canary == '') &&
      (needs.canary.outputs.retry != 'true' || needs.canary-retry.result == 'success')
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.benchmarks || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
      fail-fast: ${{ needs.setup.outputs.fail-fast == 'true' }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  # Evals start when throughput has ended, whatever its result.
  evals:
    name: ${{ matrix.shard.name }}
    needs: [setup, canary, canary-retry, benchmarks]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.evals != '' &&
      (needs.canary.result == 'success' || needs.setup.outputs.canary == '') &&
      (needs.canary.outputs.retry != 'true' || needs.canary-retry.result == 'success')
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.evals || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
      fail-fast: ${{ needs.setup.outputs.fail-fast == 'true' }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  # The jobs that have passed before. One shard at a time, as each copy costs requests.
  carried:
    name: ${{ matrix.shard.name }}
    needs: setup
    if: needs.setup.outputs.copies != ''
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        shard: ${{ fromJSON(needs.setup.result == 'success' && needs.setup.outputs.copies || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}

  # Each row enters the concurrency group of an earlier commit's job or run, to await or cancel it.
  handover:
    name: ${{ matrix.entry.name }}
    needs: setup
    if: ${{ !cancelled() && needs.setup.outputs.handover != '' }}
    strategy:
      fail-fast: false
      matrix:
        entry: ${{ fromJSON(needs.setup.outputs.handover || '[]') }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    concurrency:
      group: ${{ matrix.entry.group }}
      cancel-in-progress: ${{ matrix.entry.cancel }}
    permissions: {}
    steps:
      - run: echo "It has ended."

  # It replaces the plan's artifact, so it waits for every job that reads that.
  take-over:
    needs: [setup, canary, canary-retry, benchmarks, evals, carried, handover]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.awaited-jobs > 0 &&
      (needs.canary.result == 'success' || needs.setup.outputs.canary == '') &&
      (needs.canary.outputs.retry != 'true' || needs.canary-retry.result == 'success')
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it waits out a spent rate limit
    permissions:
      actions: read # to see how the awaited jobs ended
      contents: read
    outputs:
      shards: ${{ steps.take.outputs.shards }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.setup.outputs.checkout-sha }}
          persist-credentials: false
      - id: take
        uses: $/.github/actions/take-over

  # Copies the awaited jobs that passed, and runs the others.
  late:
    name: ${{ matrix.shard.name }}
    needs: [setup, take-over]
    if: ${{ !cancelled() && needs.take-over.result == 'success' }}
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.take-over.result == 'success' && needs.take-over.outputs.shards || '[]') }}
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: ${{ matrix.shard.id }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
      fail-fast: ${{ needs.setup.outputs.fail-fast == 'true' }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  # The second tries, if any job asked for one. It also finds out whether a push has replaced the run.
  retry:
    needs: [setup, canary, canary-retry, benchmarks, evals, carried, take-over, late]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 }}
    uses: ./.github/workflows/run-shard.yml
    permissions: { actions: read, contents: read }
    with:
      shard: retry
      ref: ${{ needs.setup.outputs.checkout-sha }}
      second-try: true
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  collect-results:
    needs: [setup, canary, benchmarks, evals, carried, late, retry]
    if: ${{ !cancelled() && needs.setup.outputs.jobs > 0 && needs.retry.outputs.superseded != 'true' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # to count the run's jobs, and list more than 1,000 artifacts
      contents: read
      pull-requests: read # to see who lifted a budget
    outputs:
      suspects: ${{ steps.suspects.outputs.jobs }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: collect
        uses: $/.github/actions/collect-results
      - id: suspects
        if: steps.collect.outputs.rows > 0
        continue-on-error: true # then a suspicion stays one
        uses: $/.github/actions/suspects
      - if: ${{ !cancelled() && needs.setup.outputs.eval-jobs > 0 }}
        uses: $/.github/actions/collect-evals
      - if: ${{ !cancelled() }}
        uses: $/.github/actions/report

  measure-again:
    needs: [setup, collect-results]
    if: >-
      !cancelled() && needs.collect-results.result != 'skipped' &&
      needs.collect-results.outputs.suspects != ''
    uses: ./.github/workflows/measure-again.yml
    permissions:
      actions: read # to list more than 1,000 artifacts
      contents: read
    with:
      jobs: ${{ needs.collect-results.outputs.suspects }}
      ref: ${{ needs.setup.outputs.checkout-sha }}
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}
      JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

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
        uses: $/.github/actions/ingest
        with:
          token: ${{ secrets.INGEST_TOKEN }}
      - if: needs.setup.outputs.reused-run-id != ''
        uses: $/.github/actions/reuse-ingest
        with:
          pr-number: ${{ needs.setup.outputs.reusing-pr-number }}
          run-id: ${{ needs.setup.outputs.reused-run-id }}
          token: ${{ secrets.INGEST_TOKEN }}

  # It can write, so it checks out only the base branch and reads the run's results as data.
  comment:
    needs: [setup, retry, collect-results, measure-again]
    if: >-
      !cancelled() && needs.setup.result == 'success' && needs.setup.outputs.sweep == 'true' &&
      needs.setup.outputs.pr-number && !needs.setup.outputs.reused-run-id &&
      needs.retry.outputs.superseded != 'true'
    runs-on: ubuntu-latest
    concurrency: sweep-comment-${{ needs.setup.outputs.pr-number }}
    permissions:
      actions: read # to read the aggregates
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          persist-credentials: false
      - uses: $/.github/actions/links
        with:
          pr-number: ${{ needs.setup.outputs.pr-number }}
