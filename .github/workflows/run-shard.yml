# One matrix of a sweep: at most 256 jobs, read from the artifact `sweep-plan`.
name: Run Shard

on:
  workflow_call:
    inputs:
      shard:
        description: The shard's id.
        type: string
        required: true
      ref:
        description: The commit to check out.
        type: string
        required: true
      fail-fast:
        description: Whether the first failure cancels the shard's other jobs.
        type: boolean
        default: false
      second-try:
        description: Whether its jobs have had their first try.
        type: boolean
        default: false
    outputs:
      superseded:
        description: It is `true` if a later push has taken the run's place.
        value: ${{ jobs.list.outputs.superseded }}
    secrets:
      HF_TOKEN:
        required: false
      JOB_SECRETS:
        required: false

permissions:
  contents: read

jobs:
  list:
    name: list ${{ inputs.shard }}
    # Without a condition of its own, a job may be skipped because its caller's canary was.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 75 # it waits out a spent rate limit
    permissions:
      actions: read # to find a later push, and the jobs that ask for a second try
    outputs:
      jobs: ${{ steps.shard.outputs.jobs }}
      copies: ${{ steps.shard.outputs.copies }}
      superseded: ${{ steps.shard.outputs.superseded }}
    steps:
      - id: shard
        uses: $/.github/actions/shard
        with:
          shard: ${{ inputs.shard }}
          token: ${{ github.token }}

  job:
    name: ${{ matrix.job.name }}
    needs: list
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.jobs != '' }}
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        job: ${{ fromJSON(needs.list.result == 'success' && needs.list.outputs.jobs || '[]') }}
    runs-on: ${{ fromJSON(format(matrix.job.runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ matrix.job.timeout-minutes }}
    # By this group a later commit's run waits for the job, or cancels it.
    concurrency: job-${{ github.run_id }}-${{ matrix.job.id }}
    steps:
      - if: matrix.job.free-runner
        uses: $/.github/actions/free-runner
        with:
          job: ${{ matrix.job.id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.ref }}
          submodules: true
          persist-credentials: false
      - id: job
        uses: $/.github/actions/run-job
        with:
          job: ${{ matrix.job.id }}
          download: ${{ matrix.job.download }}
          may-retry: ${{ !inputs.second-try }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          JOB_SECRETS: ${{ secrets.JOB_SECRETS }}
      - if: steps.job.outputs.eval-path != ''
        uses: $/.github/actions/check-evals
        with:
          path: ${{ steps.job.outputs.eval-path }}
          expected-concs: ${{ steps.job.outputs.eval-concs }}

  # A job that has passed before takes no GPU: its artifacts are copied into this run.
  copy:
    name: ${{ matrix.job.name }}
    needs: list
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.copies != '' }}
    strategy:
      fail-fast: false
      # When the hour's requests are spent, only these wait on a runner.
      max-parallel: 10
      matrix:
        job: ${{ fromJSON(needs.list.result == 'success' && needs.list.outputs.copies || '[]') }}
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      actions: read # to download from the earlier run
      contents: read
    steps:
      - if: matrix.job.eval
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - id: job
        uses: $/.github/actions/carry-job
        with:
          job: ${{ matrix.job.id }}
      - if: matrix.job.eval
        uses: $/.github/actions/check-evals
        with:
          path: ${{ steps.job.outputs.eval-path }}
          expected-concs: ${{ steps.job.outputs.eval-concs }}
