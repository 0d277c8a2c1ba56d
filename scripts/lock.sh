#!/usr/bin/env bash
# Writes the hash-locked requirements that the actions install. Needs uv.
# Pass --upgrade to move to newer releases.
# scripts/start.py reads the "via" comments, to install only what a command needs.
set -euo pipefail
cd "$(dirname "$0")/.."
compile=(uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header)
"${compile[@]}" "$@" pyproject.toml -o requirements/actions.txt
"${compile[@]}" "$@" pyproject.toml --extra report -c requirements/actions.txt -o requirements/report.txt
