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

permissions:
  contents: read

jobs:
  job:
    name: ${{ matrix.job.name }}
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
        uses: infx/free-runner@v1
        with:
          job: ${{ matrix.job.id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.ref }}
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: infx/measure-again@v1
        with:
          job: ${{ matrix.job.id }}
          base: ${{ matrix.job.base }}
          rounds: ${{ matrix.job.rounds }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}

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
      - uses: infx/report@v1
