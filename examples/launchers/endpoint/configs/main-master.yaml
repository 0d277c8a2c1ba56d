# yaml-language-server: $schema=../../../../schemas/master.schema.json
# All but the server, the model and the load only label the results: make them say what you serve,
# and `tp` how many GPUs it has.
my-model-endpoint:
  # A running server. To have it started for you, write this in its place:
  #   serve: my-server --model "$MODEL" --port "$PORT"
  url: http://localhost:8000
  # The name that the server lists at /v1/models.
  model: Qwen/Qwen2.5-1.5B-Instruct
  model-prefix: my-model
  image: unknown
  framework: endpoint
  precision: bf16
  runner: gpu
  multinode: false
  scenarios:
    fixed-seq-len:
      # Tokens in and out. For an eval, `eval-lengths` in infx.yaml must name the same.
      - isl: 1024
        osl: 256
        search-space:
          - { tp: 1, conc-list: [1, 4, 16] }
