# Runs the repository's own code on a change's rows, before sweep.yml plans it. That code is the
# pull request's, so it has a job of its own, with no secret and a token that only reads.
name: Bind

on:
  workflow_call:
    outputs:
      artifact:
        description: For `fingerprints-artifact` of sweep.yml.
        value: ${{ jobs.bind.outputs.artifact }}
      downloads:
        description: Whether a planned eval asks for an artifact by `dispatch.download`.
        value: ${{ jobs.bind.outputs.downloads }}

permissions:
  contents: read

jobs:
  bind:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      artifact: ${{ steps.bind.outputs.artifact }}
      downloads: ${{ steps.bind.outputs.downloads }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.inputs.ref }}
          fetch-depth: 0
          persist-credentials: false
      - id: gate
        continue-on-error: true # the sweep's own gate says why
        uses: $/.github/actions/gate
      - if: steps.gate.outputs.sweep == 'true'
        continue-on-error: true # then the runner's own Python has to do
        run: command -v uv || pipx install uv
      - id: bind
        if: >-
          steps.gate.outputs.sweep == 'true' &&
          !(github.event.inputs.matrix-arguments || github.event.inputs.generate-cli-command)
        uses: $/.github/actions/bind
        with:
          base-ref: ${{ github.event.inputs.changelog-base-ref }}
          head-ref: ${{ github.event.inputs.changelog-head-ref }}
          all-evals: ${{ steps.gate.outputs.all-evals }}
