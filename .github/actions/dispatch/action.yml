name: Dispatch the sweep
description: >-
  Chooses the canary, gives each row a priority and a runner, and cuts the rest into shards that fit
  GitHub. It uploads `plan.json`, `decision.json` and `jobs.json` as one artifact, and fails if a pull
  request's sweep is over the budget. It needs `contents: read` and a checkout of the commit to sweep,
  and with a budget `pull-requests: read`.

inputs:
  plan:
    description: The file that the plan action wrote. Leave it empty to use `matrix-arguments`.
  matrix-arguments:
    description: >-
      In place of a plan, the arguments of `infx matrix`. By default they come from the decision.
  decision:
    description: The file that the gate action wrote. Without it, a full sweep with a canary.
  criteria:
    description: >-
      Any of `patchwork` and `checklist-complete`, separated by spaces. They alter priorities.
  reused-run-id:
    description: An earlier run that replaces this sweep, so that no job runs.
  carry-over:
    description: >-
      The file that the carry-over action wrote. Give it only in a workflow that runs the carry-job
      action for each of `carried`.
  plan-artifact:
    description: The name to upload under.
    default: sweep-plan
  token:
    description: Used to find out who added the budget's label.
    default: ${{ github.token }}

outputs:
  canary:
    description: >-
      The canary as JSON with `id`, `name`, `runs-on`, `timeout-minutes` and `free-runner`; empty if
      there is none.
    value: ${{ steps.dispatch.outputs.canary }}
  benchmarks:
    description: The throughput shards as a JSON list of `id` and `name`; empty if there are none.
    value: ${{ steps.dispatch.outputs.benchmarks }}
  evals:
    description: The eval shards, likewise.
    value: ${{ steps.dispatch.outputs.evals }}
  copies:
    description: The shards of the carried jobs, likewise.
    value: ${{ steps.dispatch.outputs.copies }}
  carried:
    description: >-
      The carried jobs themselves, as a JSON list of `id`, `name` and `eval`; empty if there are
      none. They may be more than one matrix holds.
    value: ${{ steps.dispatch.outputs.carried }}
  jobs:
    description: How many jobs will leave a result, with the canary, carried and awaited ones.
    value: ${{ steps.dispatch.outputs.jobs }}
  awaited-jobs:
    description: How many of those an earlier commit's run is still at.
    value: ${{ steps.dispatch.outputs.awaited-jobs }}
  eval-jobs:
    description: How many of all are evals.
    value: ${{ steps.dispatch.outputs.eval-jobs }}
  file:
    description: The file `jobs.json`.
    value: ${{ steps.dispatch.outputs.file }}
  fail-fast:
    description: Whether a shard stops at its first failure, `true` or `false`.
    value: ${{ steps.dispatch.outputs.fail-fast }}
  checkout-sha:
    description: The commit that every job must check out.
    value: ${{ steps.dispatch.outputs.checkout-sha }}
  ingest:
    description: Whether this is a push whose results are to be ingested, `true` or `false`.
    value: ${{ steps.dispatch.outputs.ingest }}
  reused-run-id:
    description: The run that replaces this sweep, if one does.
    value: ${{ steps.dispatch.outputs.reused-run-id }}

runs:
  using: composite
  steps:
    - id: dispatch
      shell: bash
      env:
        INFX_PLAN: ${{ inputs.plan }}
        INFX_MATRIX_ARGUMENTS: ${{ inputs.matrix-arguments }}
        INFX_DECISION: ${{ inputs.decision }}
        INFX_CRITERIA: ${{ inputs.criteria }}
        INFX_REUSED_RUN_ID: ${{ inputs.reused-run-id }}
        INFX_CARRY_OVER: ${{ inputs.carry-over }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-dispatch
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch jobs --format table
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-dispatch
        if-no-files-found: error
        overwrite: true
    # By this artifact the status tells a sweep that waits from one that failed.
    - if: always() && steps.dispatch.outputs.over-budget != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.dispatch.outputs.over-budget }}
        path: ${{ runner.temp }}/infx-dispatch/decision.json
        overwrite: true
