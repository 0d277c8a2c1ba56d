# shellcheck shell=bash
# What a launcher does around its client. The launcher sets BASE_URL, and defines `server_died`.

fail() {
  echo "error: $*" >&2
  exit 1
}

need() {
  command -v "$1" >/dev/null || fail "There is no \`$1\` on this runner's PATH. $2"
}

benchmarks() { [[ $EVAL_ONLY != true ]]; }
evaluates() { [[ $RUN_EVAL == true || $EVAL_ONLY == true ]]; }

# The key goes through stdin, where other users of the machine cannot see it.
ask_server() {
  curl --silent --show-error --fail --max-time 10 --header @- "$BASE_URL$1" \
    <<<"${OPENAI_API_KEY:+Authorization: Bearer $OPENAI_API_KEY}"
}
server_answers() { ask_server "$1" &>/dev/null; }

# wait_for_server PATH SECONDS
wait_for_server() {
  local deadline=$((SECONDS + $2)) reply
  echo "Waiting for $BASE_URL$1"
  until reply=$(ask_server "$1" 2>&1); do
    if server_died; then fail "The server died before it was ready. See server.log."; fi
    ((SECONDS < deadline)) ||
      fail "$BASE_URL$1 did not answer with success within $2 seconds. $reply"
    sleep 1
  done
  # shellcheck disable=SC2034 # For the launcher.
  server_was_ready=true
}

# Clients count a dead server's requests as failed, and often end as if all were well.
run_client() {
  local status=0
  "$@" || status=$?
  if server_died; then fail "The server at $BASE_URL died during the run."; fi
  return "$status"
}

# Leaves results_<time>.json and the samples. The job adds meta_env.json.
evaluate() {
  local server="model=$MODEL,base_url=$BASE_URL/v1/chat/completions,num_concurrent=$CONC"
  # A model that reasons at length needs more, and then a longer context.
  server+=,max_gen_toks=1024
  run_client lm_eval --model local-chat-completions --model_args "$server" --apply_chat_template \
    --tasks "${EVAL_SUITE:-${EVAL_TASKS:-gsm8k}}" ${EVAL_LIMIT:+--limit "$EVAL_LIMIT"} \
    --output_path results.json --log_samples
}

[[ $SCENARIO_TYPE == fixed-seq-len && $IS_MULTINODE == false ]] ||
  fail "This launcher runs only fixed-length jobs on one node."
need curl "Install it."
if evaluates; then need lm_eval "Install it: pipx install 'lm-eval[api]'"; fi

# shellcheck disable=SC2034 # For the launcher.
requests=$((CONC * ${PARAM_REQUESTS_PER_USER:-10})) server_was_ready=false
