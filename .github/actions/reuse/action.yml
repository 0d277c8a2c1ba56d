name: Reuse a sweep
description: >-
  Resolves `/reuse-sweep-run` on an `issue_comment`, `pull_request` or `push` event, compares the
  run with the plan being merged, and answers the comment. It fails if a request cannot be met. It
  needs `actions: read` for runs and artifacts, `pull-requests: write` to answer, and
  `contents: read` and a checkout of the base branch. It reads a pull request's files only as data.

inputs:
  sweep:
    description: The gate's output of that name, which says whether this event would sweep.
    default: "true"
  dry-run:
    description: Set to `true` to print the answer and post nothing.
    default: "false"
  token:
    description: Used for the API, and to fetch commits that the checkout lacks.
    default: ${{ github.token }}

outputs:
  requested:
    description: Whether someone with write permission asks for reuse, `true` or `false`.
    value: ${{ steps.reuse.outputs.requested }}
  usable:
    description: Whether a run meets that request, `true` or `false`.
    value: ${{ steps.reuse.outputs.usable }}
  reused-run-id:
    description: The run that replaces this event's sweep, for the dispatch action; else empty.
    value: ${{ steps.reuse.outputs.reused-run-id }}
  reuse-enabled:
    description: Whether this is a merge that reuses a run, `true` or `false`.
    value: ${{ steps.reuse.outputs.reuse-enabled }}
  skip-pr-sweep:
    description: Whether the pull request's sweep is to be skipped, `true` or `false`.
    value: ${{ steps.reuse.outputs.skip-pr-sweep }}
  reuse-source-run-id:
    description: The usable run. Like the next four, it is empty if there is none.
    value: ${{ steps.reuse.outputs.reuse-source-run-id }}
  reuse-source-run-attempt:
    description: Its latest attempt.
    value: ${{ steps.reuse.outputs.reuse-source-run-attempt }}
  reuse-source-run-url:
    description: Its address.
    value: ${{ steps.reuse.outputs.reuse-source-run-url }}
  reuse-source-pr-number:
    description: The pull request that reuses it.
    value: ${{ steps.reuse.outputs.reuse-source-pr-number }}
  reuse-source-head-sha:
    description: The commit that it swept.
    value: ${{ steps.reuse.outputs.reuse-source-head-sha }}
  reuse-reason:
    description: Why, for people. It is prose, so keep it out of a job's outputs.
    value: ${{ steps.reuse.outputs.reuse-reason }}

runs:
  using: composite
  steps:
    - id: reuse
      shell: bash
      env:
        INFX_SWEEP: ${{ inputs.sweep }}
        INFX_DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action.py" reuse event --format table
