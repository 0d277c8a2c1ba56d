# This project's own checks. `infx init` does not copy this workflow.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create -q -y -p "$RUNNER_TEMP/micromamba" \
            --override-channels -c conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/micromamba/bin/micromamba" /usr/local/bin/micromamba
      - name: Allow the network namespace that act runs in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # This commit's actions on the example fleet, with the runner's own Python.
  actions:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: true # as in every job that runs a launcher
          persist-credentials: false
      - uses: ./
      - uses: ./.github/actions/lint
      - uses: ./.github/actions/plan
      - id: example
        run: |
          rows=$(python3 -I scripts/action.py matrix full-sweep --no-evals)
          row=$(python3 -c 'import json, sys; print(json.dumps(json.load(sys.stdin)[0]))' <<<"$rows")
          echo "row=$row" >>"$GITHUB_OUTPUT"
      - uses: ./.github/actions/run-job
        with:
          row: ${{ steps.example.outputs.row }}
