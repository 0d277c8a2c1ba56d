name: Plan the sweep
description: >-
  Turns the changelog entries that a change adds into rows, and writes them to a file. It needs
  `contents: read` and a checkout; it fetches missing history itself.

inputs:
  base-ref:
    description: The commit to compare with. By default it comes from the event.
  head-ref:
    description: The commit to plan. By default it comes from the event.
  changelog-file:
    description: The changelog's path. By default it comes from the settings.
  trim-conc:
    description: Set to `true` to keep only the lowest concurrency of each shape.
    default: "false"
  all-evals:
    description: Set to `true` to evaluate every eligible point.
    default: "false"
  evals-only:
    description: Set to `true` to leave out throughput jobs.
    default: "false"
  fingerprints-artifact:
    description: The output of the bind action, whose fingerprints then replace ours.
  output:
    description: Where to write the plan.
    default: ${{ runner.temp }}/infx-plan.json
  token:
    description: Used only to fetch history that the checkout lacks.
    default: ${{ github.token }}

outputs:
  file:
    description: The file that holds the plan.
    value: ${{ inputs.output }}

runs:
  using: composite
  steps:
    - if: inputs.fingerprints-artifact != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.fingerprints-artifact }}
        path: ${{ runner.temp }}/infx-fingerprints
    - id: plan
      shell: bash
      env:
        INFX_BASE_REF: ${{ inputs.base-ref }}
        INFX_HEAD_REF: ${{ inputs.head-ref }}
        INFX_CHANGELOG_FILE: ${{ inputs.changelog-file }}
        INFX_TRIM_CONC: ${{ inputs.trim-conc }}
        INFX_ALL_EVALS: ${{ inputs.all-evals }}
        INFX_EVALS_ONLY: ${{ inputs.evals-only }}
        INFX_FINGERPRINTS: ${{ inputs.fingerprints-artifact && format('{0}/infx-fingerprints/fingerprints.json', runner.temp) || '' }}
        INFX_OUTPUT: ${{ inputs.output }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" plan --from-event --format table
