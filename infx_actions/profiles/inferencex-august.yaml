# InferenceX as of August 2026. Every section is one of infx.yaml, whose values win.
recognised-by: [benchmarks/benchmark_lib.sh]

# Too dangerous to follow from a file's name. `init` writes it into infx.yaml when it replaces the
# workflow that has done the same.
taken-over:
  .github/workflows/benchmark-tmpl.yml: |
    # A single-node job removes EVERY Docker container of its machine, as benchmark-tmpl.yml did.
    dispatch:
      jobs:
        - when: { nodes: one }
          remove-containers: true

dispatch:
  names-are-labels: true
  timeout-minutes: 500
  cancel-slurm-jobs: ["{RUNNER_NAME}"]
  secrets:
    HF_TOKEN: INFERENCEX_OFFICIAL_RO_HF_TOKEN
    MODAL_TOKEN_ID: MODAL_TOKEN_ID
    MODAL_TOKEN_SECRET: MODAL_TOKEN_SECRET
  numeric-flags: [REQUIRE_POWER]
  variables:
    DURATION: "3600"
    EVAL_LIMIT: ""
    SWEBENCH_GEN_MODE: ""
    SWEBENCH_USE_MODAL: "true"
    PYTHONDONTWRITEBYTECODE: "1"
    PYTHONPYCACHEPREFIX: /tmp/inferencex-pycache
  not-inputs: ["*.md", "test_*.py", conftest.py, pytest.ini, "tests/*"]
  inputs:
    library: [benchmarks/benchmark_lib.sh]
  artifacts:
    eval:
      files:
        - meta_env.json
        - results*.json
        - sample*.jsonl
        - agent_preds.json
        - predictions.jsonl
        - swebench_report_*.json
        - "*.traj*"
  jobs:
    - when: { nodes: one }
      variables:
        HF_HUB_CACHE: /mnt/hf_hub_cache/
        RESULT_DIR: /workspace/results
        AIPERF_FAILED_REQUEST_THRESHOLD: "0.10"
        TOTAL_CPU_DRAM_GB: "0"
        GITHUB_STEP_SUMMARY: ""
      artifacts:
        logs:
          files: [server.log, results/*.log, results/*_config.json]
        gpu-metrics:
          name: gpu_metrics_{RESULT_FILENAME}
          files:
            - gpu_metrics.csv
            - gpu_metrics_energy_start.csv
            - gpu_metrics_energy_end.csv
            - gpu_metrics_identity.json

    - when: { nodes: one, eval: true }
      # benchmark_lib.sh resets EP and DP attention, and the Docker launchers pass on few names.
      lost-eval-labels:
        - ep
        - prefill_ep
        - decode_ep
        - dp_attention
        - prefill_dp_attention
        - decode_dp_attention
        - infmax_model_prefix
        - framework
        - precision
      artifacts:
        gpu-metrics:
          name: eval_gpu_metrics_{RESULT_FILENAME}

    - when: { nodes: one, scenario: fixed-seq-len, eval: false }
      artifacts:
        power-audit:
          name: power_audit_{RESULT_FILENAME}
          files:
            - "{RESULT_FILENAME}.json"
            - agg_{RESULT_FILENAME}.json
            - power_validation_{RESULT_FILENAME}.json
            - gpu_metrics.csv
            - gpu_metrics_energy_start.csv
            - gpu_metrics_energy_end.csv
            - gpu_metrics_identity.json

    - when: { nodes: one, scenario: agentic-coding }
      artifacts:
        result:
          after-failure: true
        raw:
          name: agentic_{RESULT_FILENAME}
          # The two that are left out reach gigabytes.
          files:
            - results/**
            - "!results/aiperf_artifacts/inputs.json"
            - "!results/aiperf_artifacts/profile_export_raw.jsonl"

    - when: { nodes: one, scenario: agentic-coding, eval: false }
      verify-if-exists: utils/agentic/validation/validate_agentic_result.py
      verify:
        - python3
        - -m
        - utils.agentic.validation.validate_agentic_result
        - results/aiperf_artifacts
        - --failed-request-threshold
        - "{AIPERF_FAILED_REQUEST_THRESHOLD}"

    - when: { nodes: several }
      timeout-minutes: 480
      variables:
        POWER_PRODUCER_SHA: ""
      post-process-variables:
        POWER_PRODUCER_SHA: power-producer-sha.txt
      artifacts:
        # The dashboard unpacks the archive under no other name.
        logs:
          name: multinode_server_logs_{RESULT_FILENAME}
          files: [multinode_server_logs.tar.gz]

    - when: { nodes: several, scenario: fixed-seq-len }
      variables:
        TOTAL_CPU_DRAM_GB: "600"

    - when: { nodes: several, scenario: fixed-seq-len, eval: false }
      artifacts:
        power-audit:
          name: power_audit_{RESULT_FILENAME}
          files:
            - "{RESULT_FILENAME}_*.json"
            - agg_{RESULT_FILENAME}_*.json
            - power_validation_{RESULT_FILENAME}_*.json
            - LOGS/power/**
            - LOGS/*/results_*.json

    - when: { nodes: several, scenario: agentic-coding }
      timeout-minutes: 780
      artifacts:
        raw:
          name: agentic_{RESULT_FILENAME}
          files:
            - LOGS/agentic/**
            - "!LOGS/agentic/**/aiperf_artifacts/inputs.json"
            - "!LOGS/agentic/**/aiperf_artifacts/profile_export_raw.jsonl"

    # llm-d's container gets none of these.
    - when: { framework: llmd-vllm, eval: true }
      lost-eval-labels:
        - ep
        - prefill_ep
        - decode_ep
        - dp_attention
        - prefill_dp_attention
        - decode_dp_attention
        - prefill_num_workers
        - decode_num_workers
        - isl
        - osl

    - when: { nodes: several, scenario: agentic-coding, eval: true }
      derived-variables:
        CONC: "{EVAL_CONC}"

    # What jobs read. Launchers, recipes and the helpers that a script names need no rule.
    - when: { nodes: one }
      script:
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}.sh
      launcher-holds: [benchmarks/single_node/, "${PRECISION}_{gpu}"]

    - when: { nodes: one, spec-decoding: mtp }
      script:
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}_mtp.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_mtp.sh
      launcher-holds: [benchmarks/single_node/, "${PRECISION}_{gpu}", _mtp]

    # Launchers have given these scripts the name of their method.
    - when: { nodes: one, spec-decoding: draft_model }
      script:
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}_dspark.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}_eagle3.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_dspark.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_eagle3.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}_mtp.sh
        - benchmarks/single_node/{SCENARIO_SUBDIR}{MODEL_PREFIX}_{PRECISION}_{gpu}_mtp.sh

    - when: { nodes: several, recipe: false }
      script:
        - benchmarks/multi_node/{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}.sh
        - benchmarks/multi_node/{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}-disagg.sh
      launcher-holds: [multi_node, "${PRECISION}_{gpu}_"]

    - when: { nodes: several, recipe: false, scenario: agentic-coding }
      script:
        - benchmarks/multi_node/agentic/{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}.sh
        - benchmarks/multi_node/{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}.sh
        - benchmarks/multi_node/{MODEL_PREFIX}_{PRECISION}_{gpu}_{FRAMEWORK}-disagg.sh

    - when: { recipe: true }
      launcher-holds: [CONFIG_FILE]

    - when: { recipe: true, scenario: fixed-seq-len, eval: false }
      inputs:
        library: []

    - when: { scenario: fixed-seq-len, eval: false }
      inputs:
        client: [utils/bench_serving, utils/process_result.py, utils/aggregate_power*]

    - when: { scenario: agentic-coding }
      inputs:
        client: [utils/aiperf, utils/agentic, utils/agentic-benchmark, utils/generate_aiperf_plots.py]

    - when: { scenario: agentic-coding, eval: false }
      inputs:
        power: [utils/aggregate_power*]

    - when: { eval: true }
      inputs:
        evals: [utils/evals]

measurement:
  evals-reset-layout: true

init:
  command: infx-actions
  replaces:
    - run-sweep.yml
    - e2e-tests.yml
    - benchmark-tmpl.yml
    - benchmark-multinode-tmpl.yml
    - collect-results.yml
    - collect-evals.yml
    - trusted-external-sweep.yml
    - codeowner-signoff-verify.yml
    - pr-recipe-reminder.yml
    - recover-reused-ingest.yml
