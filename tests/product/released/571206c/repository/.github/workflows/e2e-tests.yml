# A sweep that is started by hand, or by sweep-fork.yml for a fork's approved commit.
name: End-to-End Tests
run-name: e2e Test - ${{ inputs.test-name || inputs.matrix-arguments || inputs.generate-cli-command || inputs.changelog-head-ref }}

on:
  workflow_dispatch:
    inputs:
      matrix-arguments:
        description: Arguments of `infx matrix`, such as `test-config --config-keys KEY --conc 4`
        type: string
      generate-cli-command:
        description: Another name for the matrix arguments
        type: string
      test-name:
        description: A title for the run
        type: string
      ref:
        description: The commit or branch to check out, if not the one chosen above
        type: string
      changelog-base-ref:
        description: In place of matrix arguments, sweep the changelog entries added since this commit
        type: string
      changelog-head-ref:
        description: The commit that holds those entries; for a branch, write origin/NAME
        type: string
      canary:
        description: Run one cheap job first
        type: boolean
        default: false
      fail-fast:
        description: Cancel a matrix at its first failure
        type: boolean
        default: false
      agentx-fast:
        description: Shorten agentic throughput jobs
        type: boolean
        default: false
      trim-conc:
        description: With a changelog, run only the lowest concurrency of each shape
        type: boolean
        default: false
      all-evals:
        description: With a changelog, evaluate every eligible point
        type: boolean
        default: false
      evals-only:
        description: With a changelog, leave out throughput jobs
        type: boolean
        default: false
      duration-override:
        description: Seconds for each agentic job, in place of its config's duration
        type: string
      require-power:
        description: Fail a job whose power data is invalid
        type: boolean
        default: false
      power-producer-sha:
        description: The commit that is expected to produce the power data
        type: string
      eval-limit:
        description: Evaluate only this many samples
        type: string
      swebench-gen-mode:
        description: How to generate for SWE-bench, `agentic` or `single-shot`
        type: string
      pr-labels-json:
        description: A pull request's labels as a JSON list, for its canary and priorities
        type: string

permissions: {}

jobs:
  sweep:
    uses: ./.github/workflows/run-sweep.yml
    # The most that any job of run-sweep.yml asks for; each gets only what it names there.
    permissions:
      actions: read
      contents: read
      pull-requests: write
    secrets:
      HF_TOKEN: ${{ secrets.HF_TOKEN }}

  # A run that a workflow's token started sends no `workflow_run` event, so it asks for its status.
  renew-status:
    needs: sweep
    if: always() && startsWith(inputs.test-name, 'External PR ')
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write # to start sweep-status.yml
    steps:
      # A failure here says nothing about the sweep.
      - continue-on-error: true
        env:
          TOKEN: ${{ github.token }}
          BODY: '{"ref": ${{ toJSON(github.ref_name) }}, "inputs": {"run-id": "${{ github.run_id }}"}}'
        run: >-
          curl --silent --show-error --fail-with-body --retry 5 --data "$BODY"
          --header "Authorization: Bearer $TOKEN" --header "Content-Type: application/json"
          "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/sweep-status.yml/dispatches"
