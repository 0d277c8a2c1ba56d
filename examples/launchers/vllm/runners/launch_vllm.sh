#!/usr/bin/env bash
# Starts vLLM in a container, and measures it with `vllm bench serve` or scores it with lm-eval.
# Each of a config's `params` is a flag of `vllm serve`. `infx dispatch env` prints all variables.
set -euo pipefail
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/container.sh"

[[ $DP_ATTENTION == false && $PCP_SIZE == 1 && $DCP_SIZE == 1 ]] ||
  fail "This launcher has no flags for dp-attn, pcp-size or dcp-size. Add them to $0."
flags=(--tensor-parallel-size "$TP" --pipeline-parallel-size "$PP_SIZE")
if ((EP_SIZE > 1)); then flags+=(--enable-expert-parallel); fi
# An eval's prompts are longer than a short benchmark's.
if evaluates && ((MAX_MODEL_LEN < 4096)); then MAX_MODEL_LEN=4096; fi
flags+=(--max-model-len "$MAX_MODEL_LEN")
add_params_to_flags --no-

start_server vllm serve "$MODEL" --host 0.0.0.0 --port 8000 "${flags[@]}"

if benchmarks; then
  # For this client, a range ratio of 0 means exactly these lengths.
  benchmark_inside vllm bench serve --backend vllm --host 127.0.0.1 --port 8000 --model "$MODEL" \
    --dataset-name random --random-input-len "$ISL" --random-output-len "$OSL" \
    --random-range-ratio 0 --ignore-eos \
    --max-concurrency "$CONC" --num-prompts "$requests" --num-warmups "$CONC" \
    --percentile-metrics ttft,tpot,itl,e2el --metric-percentiles 90,99 \
    --disable-tqdm --save-result --result-filename /tmp/result.json
fi
if evaluates; then evaluate; fi
