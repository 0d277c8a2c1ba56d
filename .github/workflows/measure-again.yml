# Measures a sweep's suspected jobs again, each on one runner, and then renews the report.
name: Measure Again

on:
  workflow_call:
    inputs:
      jobs:
        description: The output `jobs` of the suspects action.
        type: string
        required: true
      ref:
        description: The commit to check out.
        type: string
        required: true
    secrets:
      HF_TOKEN:
        required: false
      JOB_SECRETS:
        required: false

permissions:
  contents: read

jobs:
  job:
    name: ${{ matrix.job.name }}
    # Without a condition of its own, it may be skipped because a job before its caller was.
    if: ${{ !cancelled() }}
    # The sweep has passed. A suspicion that stays unsettled is for the status to judge.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(inputs.jobs || '[]') }}
    runs-on: ${{ fromJSON(format(matrix.job.runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ matrix.job.timeout-minutes }}
    steps:
      - if: matrix.job.free-runner
        uses: $/.github/actions/free-runner
        with:
          job: ${{ matrix.job.id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.ref }}
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: $/.github/actions/measure-again
        with:
          job: ${{ matrix.job.id }}
          base: ${{ matrix.job.base }}
          rounds: ${{ matrix.job.rounds }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          JOB_SECRETS: ${{ secrets.JOB_SECRETS }}

  report:
    needs: job
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # to list more than 1,000 artifacts
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: $/.github/actions/report
