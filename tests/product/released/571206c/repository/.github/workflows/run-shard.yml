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
    secrets:
      HF_TOKEN:
        required: false

permissions:
  contents: read

jobs:
  list:
    name: list ${{ inputs.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions: {}
    outputs:
      jobs: ${{ steps.shard.outputs.jobs }}
    steps:
      - id: shard
        uses: team/infx_actions/.github/actions/shard@571206c
        with:
          shard: ${{ inputs.shard }}

  job:
    name: ${{ matrix.job.name }}
    needs: list
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        job: ${{ fromJSON(needs.list.result == 'success' && needs.list.outputs.jobs || '[]') }}
    runs-on: ${{ fromJSON(format(matrix.job.runs-on, github.run_attempt)) }}
    timeout-minutes: ${{ matrix.job.timeout-minutes }}
    steps:
      - if: matrix.job.free-runner
        uses: team/infx_actions/.github/actions/free-runner@571206c
        with:
          job: ${{ matrix.job.id }}
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.ref }}
          submodules: true
          persist-credentials: false
      - id: job
        uses: team/infx_actions/.github/actions/run-job@571206c
        with:
          job: ${{ matrix.job.id }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - if: steps.job.outputs.eval-path != ''
        uses: team/infx_actions/.github/actions/check-evals@571206c
        with:
          path: ${{ steps.job.outputs.eval-path }}
          expected-concs: ${{ steps.job.outputs.eval-concs }}
