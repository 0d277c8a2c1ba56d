name: Ingest
description: >-
  Tells the dashboard's repository to ingest a run's results. It fails, and sends nothing, unless
  that run is whole, passed and possible; with no repository configured it does nothing.
  Run it on the main branch, after the collectors. It needs `actions: read` for the run's artifacts,
  and `contents: read` and a checkout for the settings.

inputs:
  token:
    description: A token that may write the contents of the repository that ingests.
    required: true
  repository:
    description: The `owner/name` that ingests. By default it comes from the settings.
  source-run-id:
    description: The run that holds the results, when a sweep is reused. By default, this run.
  plan-artifact:
    description: The artifact that holds `plan.json`. Set it to empty text to work without a plan.
    default: sweep-plan
  dry-run:
    description: Set to `true` to print the events and send nothing.
    default: "false"

outputs:
  sent:
    description: Whether an event was sent, `true` or `false`.
    value: ${{ steps.ingest.outputs.sent }}

runs:
  using: composite
  steps:
    - if: inputs.plan-artifact != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    # A pattern, unlike a name, may match nothing: a sweep can lack either aggregate.
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: results_bmk
        path: ${{ runner.temp }}/infx-ingest
        run-id: ${{ inputs.source-run-id || github.run_id }}
        github-token: ${{ inputs.source-run-id && github.token || '' }}
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: eval_results_all
        path: ${{ runner.temp }}/infx-ingest
        run-id: ${{ inputs.source-run-id || github.run_id }}
        github-token: ${{ inputs.source-run-id && github.token || '' }}
    # download-artifact lists only 1,000 of a run's artifacts.
    - shell: bash
      env:
        INFX_RUN_ID: ${{ inputs.source-run-id || github.run_id }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-ingest
        INFX_PATTERN: results_bmk eval_results_all
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" artifacts --format table
    - id: aggregate
      shell: bash
      env:
        FOLDER: ${{ runner.temp }}/infx-ingest
      run: if [ -f "$FOLDER/agg_bmk.json" ]; then echo found=true >> "$GITHUB_OUTPUT"; fi
    # InferenceX's own workflow makes no aggregate for an agentic-only sweep.
    - if: steps.aggregate.outputs.found != 'true'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: bmk_agentic_*
        path: ${{ runner.temp }}/infx-ingest/agentic
        run-id: ${{ inputs.source-run-id || github.run_id }}
        github-token: ${{ inputs.source-run-id && github.token || '' }}
    - if: steps.aggregate.outputs.found != 'true'
      shell: bash
      env:
        INFX_RUN_ID: ${{ inputs.source-run-id || github.run_id }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-ingest/agentic
        INFX_PATTERN: bmk_agentic_*
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" artifacts --format table
    - id: ingest
      shell: bash
      env:
        INFX_PLAN: ${{ inputs.plan-artifact && format('{0}/infx-plan/plan.json', runner.temp) || '' }}
        INFX_REPOSITORY: ${{ inputs.repository }}
        INFX_SOURCE_RUN_ID: ${{ inputs.source-run-id }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
        SOURCE_RUN_TOKEN: ${{ github.token }}
        FOLDER: ${{ runner.temp }}/infx-ingest
      run: |
        mkdir -p "$FOLDER"
        python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" results ingest "$FOLDER" --format table
