# shellcheck shell=bash
# A server in a container of its own, which is removed however the launcher ends.
need docker "Install Docker and the NVIDIA Container Toolkit."

# start_server PROGRAM ARGUMENT...: it must listen on 0.0.0.0:8000. Sets BASE_URL.
start_server() {
  local cache=${HF_HOME:-$HOME/.cache/huggingface}
  mkdir -p "$cache"
  # Runners that share a machine each set GPUS, such as '"device=0,1"'.
  local options=(--gpus "${GPUS:-all}" --ipc host --publish 127.0.0.1::8000 --env HF_TOKEN)
  options+=(--volume "$cache:/root/.cache/huggingface")
  if [[ $MODEL == /* ]]; then options+=(--volume "$MODEL:$MODEL:ro"); fi

  container=$(docker create "${options[@]}" --entrypoint "$1" "$IMAGE" "${@:2}")
  trap stop_server EXIT
  docker start "$container" >/dev/null
  BASE_URL=http://$(docker port "$container" 8000/tcp) ||
    fail "The server died before it was ready. See server.log."
  wait_for_server /health "${STARTUP_SECONDS:-1800}"
}

stop_server() {
  # A cancel sends a second signal, which must not cut this short.
  trap '' INT TERM HUP
  docker logs "$container" >server.log 2>&1 || true
  docker rm --force "$container" >/dev/null
}

server_died() {
  [[ $(docker inspect --format '{{.State.Running}}' "$container") != true ]]
}

# benchmark_inside COMMAND...: a client from the server's image, which writes /tmp/result.json.
benchmark_inside() {
  run_client docker exec "$container" "$@"
  docker cp "$container:/tmp/result.json" "$RESULT_FILENAME.json"
}

# Adds the job's params to `flags`: `max-num-seqs: 64` as `--max-num-seqs 64`, and `true` as the
# flag alone. `false` is the flag after the prefix $1, or nothing if that is empty.
add_params_to_flags() {
  local variable name
  for variable in "${!PARAM_@}"; do
    [[ $variable != PARAM_REQUESTS_PER_USER ]] || continue
    name=$(tr 'A-Z_' 'a-z-' <<<"${variable#PARAM_}")
    case ${!variable} in
      true) flags+=("--$name") ;;
      false) if [[ $1 ]]; then flags+=("$1$name"); fi ;;
      *) flags+=("--$name" "${!variable}") ;;
    esac
  done
}
