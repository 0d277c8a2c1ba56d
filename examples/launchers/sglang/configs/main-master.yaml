# yaml-language-server: $schema=../../../../schemas/master.schema.json
my-model-sglang:
  # A model on Hugging Face, or an absolute path on the runner.
  model: Qwen/Qwen2.5-1.5B-Instruct
  # Flags of the server. A list runs the sweep once for each value.
  # params:
  #   chunked-prefill-size: [4096, 16384]
  model-prefix: my-model
  image: lmsysorg/sglang:v1.0.1
  framework: sglang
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
