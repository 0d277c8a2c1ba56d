name: Carry one job over
description: >-
  Copies a carried job's artifacts from the run that measured it into this one, under their usual
  names. It needs `actions: read`, and no GPU or checkout.

inputs:
  job:
    description: The job's `id`, from the dispatch action's `carried`.
    required: true
  plan-artifact:
    description: The artifact that the dispatch action uploaded.
    default: sweep-plan
  token:
    description: Used to download the artifacts.
    default: ${{ github.token }}

outputs:
  eval-path:
    description: The folder that holds an eval's files; empty if there are none.
    value: ${{ steps.fetch.outputs.eval-path }}
  eval-concs:
    description: The concurrencies that the job had to evaluate, separated by spaces.
    value: ${{ steps.fetch.outputs.eval-concs }}

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - id: fetch
      shell: bash
      env:
        INFX_JOB: ${{ inputs.job }}
        INFX_JOBS_FILE: ${{ runner.temp }}/infx-plan/jobs.json
        INFX_OUTPUT: ${{ runner.temp }}/infx-carried
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" carry fetch --format table
    # A composite action cannot loop. A job that passed has at most ten artifacts.
    - if: steps.fetch.outputs.artifact-1-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-1-name }}
        path: ${{ steps.fetch.outputs.artifact-1-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-2-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-2-name }}
        path: ${{ steps.fetch.outputs.artifact-2-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-3-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-3-name }}
        path: ${{ steps.fetch.outputs.artifact-3-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-4-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-4-name }}
        path: ${{ steps.fetch.outputs.artifact-4-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-5-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-5-name }}
        path: ${{ steps.fetch.outputs.artifact-5-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-6-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-6-name }}
        path: ${{ steps.fetch.outputs.artifact-6-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-7-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-7-name }}
        path: ${{ steps.fetch.outputs.artifact-7-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-8-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-8-name }}
        path: ${{ steps.fetch.outputs.artifact-8-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-9-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-9-name }}
        path: ${{ steps.fetch.outputs.artifact-9-path }}
        if-no-files-found: error
        overwrite: true
    - if: steps.fetch.outputs.artifact-10-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.fetch.outputs.artifact-10-name }}
        path: ${{ steps.fetch.outputs.artifact-10-path }}
        if-no-files-found: error
        overwrite: true
