name: Bind the plan
description: >-
  Has the repository's own code, `dispatch.fingerprint`, bind the change's rows to their recipes, and
  uploads the fingerprints that it gives. It fails if that code refuses a row. It runs the pull
  request's code, so give it a job of its own with only `contents: read`, a checkout and no secret.

inputs:
  base-ref:
    description: The commit to compare with. By default it comes from the event.
  head-ref:
    description: The commit to plan. By default it comes from the event.
  all-evals:
    description: As for the plan action.
    default: "false"
  token:
    description: Used only to fetch history that the checkout lacks.
    default: ${{ github.token }}

outputs:
  artifact:
    description: For the plan action's `fingerprints-artifact`; empty if the rows keep our fingerprints.
    value: ${{ steps.bind.outputs.artifact }}
  downloads:
    description: Whether a planned eval asks for an artifact by `dispatch.download`, `true` or `false`.
    value: ${{ steps.bind.outputs.downloads }}

runs:
  using: composite
  steps:
    - id: bind
      shell: bash
      env:
        INFX_BASE_REF: ${{ inputs.base-ref }}
        INFX_HEAD_REF: ${{ inputs.head-ref }}
        INFX_ALL_EVALS: ${{ inputs.all-evals }}
        INFX_OUTPUT: ${{ runner.temp }}/fingerprints.json
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch bind --from-event --format table
    - if: steps.bind.outputs.artifact != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.bind.outputs.artifact }}
        path: ${{ runner.temp }}/fingerprints.json
        if-no-files-found: error
        overwrite: true
