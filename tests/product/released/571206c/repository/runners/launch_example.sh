#!/usr/bin/env bash
# An example launcher. It needs no GPU, and every number that it writes is synthetic.
#
# A real one starts a server from $IMAGE and $MODEL, runs a client against it, and leaves in this
# folder:
#   $RESULT_FILENAME.json              for a throughput job on one node
#   ${RESULT_FILENAME}_*.json          for one on several nodes, a file for each concurrency
#   meta_env.json and results*.json    for an eval job
# `infx dispatch env` prints every variable that it receives.
set -euo pipefail
results=$(dirname "$0")/example_results.py

echo "SYNTHETIC run of $MODEL on $RUNNER_TYPE: nothing is measured." | tee server.log

if [[ $EVAL_ONLY != true ]]; then
  python3 "$results" benchmark
fi
if [[ $RUN_EVAL == true || $EVAL_ONLY == true ]]; then
  python3 "$results" evaluate
fi
