#!/usr/bin/env bash
# Starts SGLang in a container, and measures it with its own client or scores it with lm-eval.
# Each of a config's `params` is a flag of the server. `infx dispatch env` prints all variables.
set -euo pipefail
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/container.sh"

[[ $PCP_SIZE == 1 && $DCP_SIZE == 1 ]] ||
  fail "This launcher has no flags for pcp-size or dcp-size. Add them to $0."
flags=(--tensor-parallel-size "$TP" --pipeline-parallel-size "$PP_SIZE")
flags+=(--expert-parallel-size "$EP_SIZE")
if [[ $DP_ATTENTION == true ]]; then flags+=(--enable-dp-attention --data-parallel-size "$TP"); fi
# An eval's prompts are longer than a short benchmark's.
if evaluates && ((MAX_MODEL_LEN < 4096)); then MAX_MODEL_LEN=4096; fi
flags+=(--context-length "$MAX_MODEL_LEN")
add_params_to_flags ''

start_server python3 -m sglang.launch_server --model-path "$MODEL" --host 0.0.0.0 --port 8000 \
  "${flags[@]}"

if benchmarks; then
  # For this client, a range ratio of 1 means exactly these lengths. Only --output-details tells
  # how many requests failed.
  benchmark_inside python3 -m sglang.bench_serving --backend sglang --host 127.0.0.1 --port 8000 \
    --model "$MODEL" --dataset-name random-ids --tokenize-prompt \
    --random-input-len "$ISL" --random-output-len "$OSL" --random-range-ratio 1 \
    --max-concurrency "$CONC" --num-prompts "$requests" --warmup-requests "$CONC" \
    --disable-tqdm --output-details --output-file /tmp/result.json
fi
if evaluates; then evaluate; fi
