# yaml-language-server: $schema=../../../../schemas/master.schema.json
my-model-vllm:
  # A model on Hugging Face, or an absolute path on the runner.
  model: Qwen/Qwen2.5-1.5B-Instruct
  # Flags of the server. A list runs the sweep once for each value.
  # params:
  #   max-num-seqs: [64, 256]
  model-prefix: my-model
  image: vllm/vllm-openai:v0.20.0
  framework: vllm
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
