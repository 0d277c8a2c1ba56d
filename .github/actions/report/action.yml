name: Report
description: >-
  Says whether a sweep was complete, accurate and better than a baseline, in a step summary and in
  `report.html`, which it uploads as `sweep-report`. Run it after both collectors, even if they
  failed. It needs `contents: read` and a checkout, for the thresholds file; and `actions: read`
  only for a run of more than 1,000 artifacts.

inputs:
  plan-artifact:
    description: The artifact that holds `plan.json`. Set it to empty text to work without a plan.
    default: sweep-plan
  baseline:
    description: A file or folder of earlier results to compare with. By default it comes from the settings.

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
        path: ${{ runner.temp }}/infx-report
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: eval_results_all
        path: ${{ runner.temp }}/infx-report
    - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: again_*
        path: ${{ runner.temp }}/infx-report
    # download-artifact lists only 1,000 of a run's artifacts.
    - shell: bash
      env:
        INFX_RUN_ID: ${{ github.run_id }}
        INFX_OUTPUT: ${{ runner.temp }}/infx-report
        INFX_PATTERN: results_bmk eval_results_all again_*
        GITHUB_TOKEN: ${{ github.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" artifacts --format table
    - id: report
      shell: bash
      env:
        INFX_PLAN: ${{ inputs.plan-artifact && format('{0}/infx-plan/plan.json', runner.temp) || '' }}
        INFX_BASELINE: ${{ inputs.baseline }}
        GITHUB_TOKEN: ${{ github.token }}
        FOLDER: ${{ runner.temp }}/infx-report
      run: |
        mkdir -p "$FOLDER"
        python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" --extra report results report "$FOLDER" --format table
    - if: always() && steps.report.outputs.file != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: sweep-report
        path: ${{ steps.report.outputs.file }}
        overwrite: true
