name: Check evals
description: >-
  Fails an eval job whose scores are below their thresholds, invalid or incomplete. Run it after
  the launcher, and upload the eval's files whatever it says. It needs `contents: read` and a
  checkout, for the thresholds file.

inputs:
  path:
    description: The folder where the launcher left `meta_env.json` and `results*.json`.
    default: .
  thresholds:
    description: The thresholds file. By default it comes from the settings.
  expected-concs:
    description: The concurrencies that must have a score, separated by spaces.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        INFX_THRESHOLDS: ${{ inputs.thresholds }}
        INFX_EXPECTED_CONCS: ${{ inputs.expected-concs }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" evals check --format table -- "$FOLDER"
