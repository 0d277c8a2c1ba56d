#!/usr/bin/env bash
# Measures a running OpenAI-compatible server with aiperf, or scores it with lm-eval.
# It takes the params `base-url`, `tokenizer` and `requests-per-user`. `infx dispatch env` prints
# all variables.
set -euo pipefail
source "$(dirname "$0")/common.sh"
if benchmarks; then need aiperf "Install it: pipx install aiperf"; fi

BASE_URL=${PARAM_BASE_URL:-${BASE_URL:?Set it under dispatch.variables in infx.yaml.}}
BASE_URL=${BASE_URL%/}
BASE_URL=${BASE_URL%/v1}

# Until it has answered once, it may still be starting.
server_died() { $server_was_ready && ! server_answers /v1/models; }
wait_for_server /v1/models "${STARTUP_SECONDS:-60}"

# Some servers answer to any name, and the results would carry one that was not measured.
models=$(ask_server /v1/models | grep -o '"id" *: *"[^"]*"' | cut -d '"' -f 4 | tr -d "\\\\") || true
if [[ $models ]] && ! grep -qxF -- "$MODEL" <<<"$models"; then
  fail "The server has no model \`$MODEL\`. Set the config's \`model\` to one of: ${models//$'\n'/, }"
fi

if benchmarks; then
  tokenizer=${PARAM_TOKENIZER:-${TOKENIZER:-$MODEL}}
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # Every request gets a new prompt, so that no prefix cache flatters the server. `ignore_eos`
  # makes each answer OSL tokens long; remove it if the server refuses it.
  run_client aiperf profile --url "$BASE_URL" ${OPENAI_API_KEY:+--api-key "$OPENAI_API_KEY"} \
    --model "$MODEL" --tokenizer "$tokenizer" --endpoint-type chat --streaming \
    --isl "$ISL" --osl "$OSL" --extra-inputs ignore_eos:true \
    --use-legacy-max-tokens --use-server-token-count \
    --concurrency "$CONC" --request-count "$requests" --warmup-request-count "$CONC" \
    --num-dataset-entries $((requests + CONC)) \
    --no-gpu-telemetry --no-server-metrics --ui none --artifact-dir "$scratch" ||
    fail "aiperf failed. If it could not load the tokenizer \`$tokenizer\`, set TOKENIZER in" \
      "infx.yaml to the model's name on Hugging Face."
  mv "$scratch/profile_export_aiperf.json" "$RESULT_FILENAME.json"
fi
if evaluates; then evaluate; fi
