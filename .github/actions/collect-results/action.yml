name: Collect results
description: >-
  Gathers the run's `bmk_*` artifacts into `agg_bmk.json`, and uploads it as `results_bmk` if it has
  rows, with `run-stats`, `changelog-metadata`, and any manifest or `job_events` that the settings ask
  for. It fails, after the uploads, on a damaged file or
  a planned point without a result. Run it after all benchmark and eval jobs, failed ones too. It
  needs `actions: read` for the run's jobs, and `contents: read` and a checkout for the runners file.

inputs:
  plan-artifact:
    description: The artifact that holds `plan.json`. Set it to empty text to work without a plan.
    default: sweep-plan
  token:
    description: Used to list the run's jobs and artifacts.
    default: ${{ github.token }}

outputs:
  rows:
    description: How many rows the aggregate has.
    value: ${{ steps.collect.outputs.rows }}
  missing:
    description: How many planned points have no usable result.
    value: ${{ steps.collect.outputs.missing }}

runs:
  using: composite
  steps:
    - if: inputs.plan-artifact != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.plan-artifact }}
        path: ${{ runner.temp }}/infx-plan
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: bmk_*
        # Not in the checkout, where a pull request could commit rows of its own.
        path: ${{ runner.temp }}/bmk_results
    # download-artifact lists only 1,000 of a run's artifacts.
    - shell: bash
      env:
        INFX_RUN_ID: ${{ github.run_id }}
        INFX_OUTPUT: ${{ runner.temp }}/bmk_results
        INFX_PATTERN: bmk_*
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" artifacts --format table
    - id: collect
      shell: bash
      env:
        INFX_PLAN: ${{ inputs.plan-artifact && format('{0}/infx-plan/plan.json', runner.temp) || '' }}
        INFX_RUN_ID: ${{ github.run_id }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FOLDER: ${{ runner.temp }}/bmk_results
      run: |
        mkdir -p "$FOLDER"
        python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" results collect "$FOLDER" bmk --format table
    - if: always() && steps.collect.outputs.file != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: results_bmk
        path: ${{ steps.collect.outputs.file }}
        overwrite: true
    - if: always() && steps.collect.outputs.run-stats-file != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: run-stats
        path: ${{ steps.collect.outputs.run-stats-file }}
        overwrite: true
    - if: always() && steps.collect.outputs.changelog-metadata-file != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: changelog-metadata
        path: ${{ steps.collect.outputs.changelog-metadata-file }}
        overwrite: true
    - if: always() && steps.collect.outputs.manifest != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.collect.outputs.manifest }}
        path: ${{ steps.collect.outputs.sweep-manifest-file }}
        overwrite: true
    - if: always() && steps.collect.outputs.video-manifest != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.collect.outputs.video-manifest }}
        path: ${{ steps.collect.outputs.sweep-manifest-file }}
        overwrite: true
    # The jobs' records only explain a run, so these three steps never fail it.
    - if: always() && steps.collect.outputs.job-events != ''
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.collect.outputs.job-events }}
        path: ${{ runner.temp }}/job_events
    - if: always() && steps.collect.outputs.job-events != ''
      continue-on-error: true
      shell: bash
      env:
        INFX_OUTPUT: ${{ runner.temp }}/events.jsonl
        FOLDER: ${{ runner.temp }}/job_events
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" dispatch events "$FOLDER" --format table
    - if: always() && steps.collect.outputs.job-events != ''
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: job_events
        path: ${{ runner.temp }}/events.jsonl
        if-no-files-found: ignore
        overwrite: true
