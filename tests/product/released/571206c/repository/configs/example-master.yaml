# yaml-language-server: $schema=../.github/infx-schemas/master.schema.json
# An example fleet with one config for each shape of row. The model is made up.

# One node, fixed lengths: a job for each concurrency.
wren-fp8-h200-vllm:
  image: vllm/vllm-openai:v0.20.0
  model: example/Wren-70B-FP8
  model-prefix: wren
  precision: fp8
  framework: vllm
  runner: h200
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: 1024
        osl: 1024
        search-space:
          - { tp: 4, conc-list: [4, 16] }
      - isl: 8192
        osl: 1024
        search-space:
          - { tp: 8, conc-start: 4, conc-end: 48 }

# One node, agentic traces. The second item offloads its KV cache to DRAM.
wren-fp8-h200-sglang-agentic:
  image: lmsysorg/sglang:v0.5.12
  model: example/Wren-70B-FP8
  model-prefix: wren
  precision: fp8
  framework: sglang
  runner: cluster:h200-example
  multinode: false
  scenarios:
    agentic-coding:
      - dram-utilization: 0.8
        search-space:
          - { tp: 4, kv-offloading: none, conc-list: [1, 4, 8] }
          - tp: 4
            kv-offloading: dram
            kv-offload-backend: { name: hicache }
            conc-list: [16, 32]

# Prefill and decode on separate nodes, fixed lengths: one job runs the whole list.
wren-fp4-gb200-dynamo-vllm:
  image: vllm/vllm-openai:v0.20.0
  model: example/Wren-70B-FP4
  model-prefix: wren
  precision: fp4
  framework: dynamo-vllm
  runner: gb200
  multinode: true
  disagg: true
  router: { name: dynamo-router, version: "1.2.0" }
  kv-p2p-transfer: nixl
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - conc-list: [16, 32, 64, 128, 256]
            prefill:
              num-worker: 2
              tp: 4
              ep: 1
              dp-attn: false
              additional-settings: [PREFILL_NODES=2]
            decode: { num-worker: 1, tp: 8, ep: 8, dp-attn: true }

# Several nodes, agentic traces: a job for each concurrency.
wren-fp4-gb200-dynamo-sglang-agentic:
  image: lmsysorg/sglang:v0.5.12
  model: example/Wren-70B-FP4
  model-prefix: wren
  precision: fp4
  framework: dynamo-sglang
  runner: cluster:gb200-example
  multinode: true
  disagg: true
  kv-p2p-transfer: mooncake
  scenarios:
    agentic-coding:
      - dram-utilization: 0.75
        search-space:
          - conc-list: [8, 32]
            kv-offloading: dram
            kv-offload-backend: { name: hicache }
            prefill: { num-worker: 1, tp: 4, ep: 4, dp-attn: false }
            decode: { num-worker: 2, tp: 4, ep: 1, dp-attn: false }
