name: List a shard
description: >-
  Reads one shard from the plan's artifact and gives its jobs as a matrix. It needs no checkout.
  With `token` it needs `actions: read`, and fails if a later push has taken the run's place.

inputs:
  shard:
    description: The shard's `id`, from the dispatch action; or `retry` or `canary-retry`, which need `token`.
    required: true
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan
  token:
    description: Used to find a later push, and the jobs that ask for a second try.

outputs:
  jobs:
    description: >-
      A JSON list of 1 to 256 jobs, each with `id`, `name`, `runs-on`, `timeout-minutes` and
      `free-runner`. `runs-on` is JSON text in which `{0}` stands for the run's attempt.
      Empty if it has none that takes GPUs.
    value: ${{ steps.shard.outputs.jobs }}
  copies:
    description: For a shard of copies, a JSON list of `id`, `name` and `eval`; else empty.
    value: ${{ steps.shard.outputs.copies }}
  superseded:
    description: It is `true` if a later push has taken the run's place.
    value: ${{ steps.shard.outputs.superseded }}

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - id: shard
      shell: bash
      env:
        INFX_SHARD: ${{ inputs.shard }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        INFX_RUN_ID: ${{ inputs.token && github.run_id || '' }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch shard --format table
