smollm2-llamacpp:
  serve: >-
    exec "$DEMO_TOOLS/llama.cpp/bin/llama-server" --model "$DEMO_TOOLS/model/model.gguf"
    --alias "$MODEL" --port "$PORT" --threads 1 --parallel 8 --ctx-size 2048
    --ubatch-size "$PARAM_UBATCH_SIZE"
  # ubatch-size is the most tokens that llama.cpp works on at once.
  params: { ubatch-size: 1, requests-per-user: 1 }
  model: SmolLM2-135M-Instruct
  model-prefix: smollm2
  image: llama.cpp:b9222
  framework: llamacpp
  precision: int8
  runner: cpu
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: 64
        osl: 8
        search-space:
          - { tp: 1, conc-list: [2, 4, 8] }
