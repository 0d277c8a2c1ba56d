name: Ingest a merged pull request
description: >-
  Tells the dashboard's repository to ingest the sweep of a merged pull request, after uploading the
  merge's `changelog-metadata` to this run. It fails, and sends nothing, if that sweep cannot be
  used. It needs `actions: read`, `pull-requests: read`, and `contents: read` and a checkout.

inputs:
  pr-number:
    description: The merged pull request.
    required: true
  run-id:
    description: >-
      The id or URL of the run that holds the results. By default, the run that the request names,
      else the newest complete sweep of the merge or of the pull request. In a workflow that a
      person started, to name a run is to accept it as it is.
  token:
    description: A token that may write the contents of the repository that ingests.
    required: true
  repository:
    description: The `owner/name` that ingests. By default it comes from the settings.
  dry-run:
    description: Set to `true` to print the events and send nothing.
    default: "false"

outputs:
  sent:
    description: Whether an event was sent, `true` or `false`.
    value: ${{ steps.ingest.outputs.sent }}
  source-run-id:
    description: The run whose results were chosen.
    value: ${{ steps.fetch.outputs.reuse-source-run-id }}

runs:
  using: composite
  steps:
    - id: fetch
      shell: bash
      env:
        INFX_PR_NUMBER: ${{ inputs.pr-number }}
        INFX_RUN_ID: ${{ inputs.run-id }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-reuse
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" reuse fetch --format table
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: changelog-metadata
        path: ${{ runner.temp }}/infx-reuse/changelog_metadata.json
        if-no-files-found: error
        overwrite: true
    - id: ingest
      shell: bash
      env:
        INFX_PLAN: ${{ runner.temp }}/infx-reuse/plan.json
        INFX_REPOSITORY: ${{ inputs.repository }}
        INFX_SOURCE_RUN_ID: ${{ steps.fetch.outputs.reuse-source-run-id }}
        INFX_ACCEPT_RUN: ${{ steps.fetch.outputs.accepted-run-id }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
        SOURCE_RUN_TOKEN: ${{ github.token }}
        ROWS: ${{ runner.temp }}/infx-reuse/rows.json
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" results ingest "$ROWS" --format table
