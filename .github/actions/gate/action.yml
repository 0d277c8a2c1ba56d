name: Sweep gate
description: >-
  Decides from the event and its labels whether to sweep, and says why. It fails on two primary
  labels. It needs `contents: read`, and a checkout for the settings.

inputs:
  reused-run-id:
    description: An earlier run that replaces this sweep, so that no job runs.
  output:
    description: Where to write the decision as JSON.
    default: ${{ runner.temp }}/infx-decision.json
  token:
    description: Used only to read the head commit's message when the checkout lacks that commit.
    default: ${{ github.token }}

outputs:
  sweep:
    description: Whether to sweep. Like every flag here it is `true` or `false`.
    value: ${{ steps.gate.outputs.sweep }}
  validate:
    description: Whether to check the changelog.
    value: ${{ steps.gate.outputs.validate }}
  lint:
    description: Whether to check the submission rules.
    value: ${{ steps.gate.outputs.lint }}
  ignored:
    description: Whether the event says nothing about the sweep, as with an unrelated label.
    value: ${{ steps.gate.outputs.ignored }}
  canary:
    description: Whether one job runs first.
    value: ${{ steps.gate.outputs.canary }}
  fail-fast:
    description: Whether a matrix stops at its first failure.
    value: ${{ steps.gate.outputs.fail-fast }}
  trim-conc:
    description: Whether only the lowest concurrency of each shape runs.
    value: ${{ steps.gate.outputs.trim-conc }}
  all-evals:
    description: Whether every eligible point is evaluated.
    value: ${{ steps.gate.outputs.all-evals }}
  evals-only:
    description: Whether throughput jobs are left out.
    value: ${{ steps.gate.outputs.evals-only }}
  agentx-fast:
    description: Whether agentic throughput jobs are shortened.
    value: ${{ steps.gate.outputs.agentx-fast }}
  pr-number:
    description: The pull request, if the run is for one.
    value: ${{ steps.gate.outputs.pr-number }}
  reused-run-id:
    description: The run that replaces this sweep, if one does.
    value: ${{ steps.gate.outputs.reused-run-id }}
  file:
    description: The file that holds the decision.
    value: ${{ inputs.output }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      env:
        INFX_REUSED_RUN_ID: ${{ inputs.reused-run-id }}
        INFX_OUTPUT: ${{ inputs.output }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" gate --format table
