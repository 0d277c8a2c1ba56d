small:
  image: vllm/vllm-openai:v0.20.0
  model: example/Wren-70B-FP8
  model-prefix: wren
  precision: fp8
  framework: vllm
  runner: h200
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - { tp: 2, conc-list: [4, 16] }
