# InferenceX as of November 2026. Every section is one of infx.yaml, whose values win.
recognised-by: [infx/launch]

matrix:
  split-evals-by-environment: true
  # Those that every version of the binder refuses. `dispatch.fingerprint` knows the rest.
  bound-recipe-keys:
    - model.path
    - model.container
    - model.precision
    - identity.model.repo
    - identity.container.image
    - benchmark.concurrencies
    - telemetry.enabled
    - telemetry.dcgm_exporter.port

gate:
  sweep-drafts: true

rules:
  # `reuse prepare` moves such an entry before the merge.
  not-at-end: warning

reuse:
  without-request: fail
  merge-workflow: merge-ingest.yml

dispatch:
  names-are-labels: true
  node-label: true
  skip-queue-label: false
  fingerprint: ["{INFERENCEX_LAUNCH_PYTHON}", -m, infx.matrix.fingerprint]
  fingerprint-if-exists: infx/matrix/fingerprint.py
  tooling: [infx, configs, pyproject.toml]
  job-events: "*job_event_*"
  manifest: klaud-sweep-manifest
  video-manifest: video-sweep-manifest
  timeout-minutes: 500
  interpreters:
    INFERENCEX_LAUNCH_PYTHON: { python: "3.12", requirements: pyproject.toml }
    INFERENCEX_RESULTS_PYTHON: { python: "3.12" }
  source: [benchmarks/runtime_settings.sh]
  launcher: ["{INFERENCEX_LAUNCH_PYTHON}", -m, infx.launch, run]
  post-process: ["{INFERENCEX_RESULTS_PYTHON}", -m, infx.results.fixed_sequence]
  post-process-after-failure: true
  post-process-variables:
    POWER_PRODUCER_SHA: power-producer-sha.txt
  cancel-slurm-jobs: ["{RUNNER_NAME}", "inferencex-{RUNNER_NAME}"]
  cleanup: ["{INFERENCEX_LAUNCH_PYTHON}", -m, infx.launch, cleanup]
  secrets:
    HF_TOKEN: INFERENCEX_OFFICIAL_RO_HF_TOKEN
  # The launcher reads `true` in these as off, with no error.
  numeric-flags: [POWER, CPU_POWER, REQUIRE_POWER]
  variables:
    THINKING_MODE: thinking_on
    PORT: "8888"
    INFMAX_CONTAINER_WORKSPACE: /workspace
    ENROOT_IMPORT_TIME_LIMIT: "120"
    SALLOC_TIME_LIMIT: "480"
    PYTHONDONTWRITEBYTECODE: "1"
    PYTHONPYCACHEPREFIX: /tmp/inferencex-pycache
    DURATION: "3600"
    TOTAL_CPU_DRAM_GB: "0"
    EVAL_FRAMEWORK: lm-eval
    EVAL_LIMIT: ""
    AL_GATE: "false"
  derived-variables:
    GITHUB_WORKSPACE: "{folder}"
    INFERENCEX_E2E_ROOT: "{folder}"
    PYTHONPATH: "{folder}"
    BENCHMARK_REF: "{checkout-sha}"
    PR_NUMBER: "{pr-number}"
    TEST_NAME: "{test-name}"
    JOB_CHECK_RUN_ID: "{check-run-id}"
    SCENARIO_SUBDIR: ""
  not-inputs: ["*.md", "test_*.py", conftest.py, pytest.ini, "tests/*"]
  # The launcher is a program, so all of its package counts but what serves one kind of job.
  inputs:
    launcher:
      - infx
      - "!infx/bench_serving"
      - "!infx/evals"
      - "!infx/results/agentic"
      - "!infx/results/video*"
      # These count only if the launcher imports them.
      - "!infx/cli.py"
      - "!infx/matrix"
      - "!infx/workflows"
    scripts: [benchmarks, runners, configs, utils, "!configs/ci-priority.yaml", "!utils/aiperf"]
    packages: [pyproject.toml, uv.lock]
  artifacts:
    job-event:
      name: job_event_{RESULT_FILENAME}
      files: [job_event.json]
  jobs:
    - when: { nodes: one }
      variables:
        HF_HUB_CACHE: /mnt/hf_hub_cache/
        RESULT_DIR: /workspace/results
        # October's launcher refuses to start without it.
        GPU_MONITOR_INTERVAL: "1"
        AIPERF_FAILED_REQUEST_THRESHOLD: "0.10"
        GITHUB_STEP_SUMMARY: ""
      artifacts:
        logs:
          files:
            - server.log
            - results/*.log
            - results/*_config.json
            - srt-single-node-logs.tar.gz
            - srt-video-logs.tar.gz
            - srt-single-node-submission.json
            - srt-slurm-sha.txt
            - srt-setup.log
            - srt-bind.log

    - when: { nodes: one, runner: "cluster:mi355x-amds" }
      before-checkout: [sudo, chown, -R, "{owner}", "{folder}"]

    - when: { nodes: one, eval: false }
      artifacts:
        power-audit:
          name: power_audit_{RESULT_FILENAME}
          files:
            - "{RESULT_FILENAME}.json"
            - agg_{RESULT_FILENAME}.json
            - power_validation_{RESULT_FILENAME}.json
            - results/agentic_power_timezone_offset.txt
            - LOGS/power/**
            - LOGS/agentic/**/agentic_power_concurrency_*.json
            - LOGS/{RESULT_FILENAME}.json
            - LOGS/h3/**/benchmark_concurrency_*.json
            - LOGS/h3/server/*.json
            - power-producer-sha.txt
            - exporter-image.sha256

    - when: { nodes: one, eval: true }
      artifacts:
        logs:
          name: eval_server_logs_{RESULT_FILENAME}_{EVAL_FRAMEWORK}_{EVAL_SUITE}

    - when: { scenario: agentic-coding }
      artifacts:
        result:
          after-failure: true
        raw:
          name: agentic_{RESULT_FILENAME}

    - when: { nodes: one, scenario: agentic-coding }
      artifacts:
        # The two that are left out reach gigabytes.
        raw:
          files:
            - results/**
            - "!results/aiperf_artifacts/inputs.json"
            - "!results/aiperf_artifacts/profile_export_raw.jsonl"

    - when: { nodes: one, scenario: agentic-coding, eval: false }
      verify-if-exists: infx/results/agentic/validate_agentic_result.py
      verify:
        - "{INFERENCEX_RESULTS_PYTHON}"
        - -m
        - infx.results.agentic.validate_agentic_result
        - results/aiperf_artifacts
        - --failed-request-threshold
        - "{AIPERF_FAILED_REQUEST_THRESHOLD}"

    - when:
        nodes: one
        scenario: agentic-coding
        eval: false
        runner: cluster:h200-dgxc
        model-prefix: dsv41flash
        framework: sglang
        min-conc: 64
      timeout-minutes: 1470

    # A video job leaves a bundle and no row.
    - when: { scenario: video-generation }
      timeout-minutes: 90
      required-files: ["{RESULT_FILENAME}.json", h3-results]
      variables:
        SALLOC_TIME_LIMIT: "75"
      derived-variables:
        H3_SPEC: "{VIDEO_SPEC}"
        H3_SET: "{VIDEO_SET}"
        VIDEO_GPUS: "{GPU_COUNT}"
        VIDEO_CONC_LIST: "{CONC_LIST}"
        VIDEO_ARTIFACT_NAME: h3-results-{run-id}-{attempt}-{RECIPE_FINGERPRINT}
        GITHUB_HEAD_SHA: "{head-sha}"
        CONC: ""
      artifacts:
        result:
          name: ""
        raw:
          name: "{VIDEO_ARTIFACT_NAME}"
          files: [h3-results]

    - when: { nodes: several }
      timeout-minutes: 480
      source: [benchmarks/runtime_settings.sh, benchmarks/multi_node/runtime_settings.sh]
      post-process-all: ["{INFERENCEX_RESULTS_PYTHON}", -m, infx.results.fixed_sequence, --all]
      variables:
        POWER_PRODUCER_SHA: ""
      derived-variables:
        PREFILL_ADDITIONAL_SETTINGS: "{prefill-settings}"
        DECODE_ADDITIONAL_SETTINGS: "{decode-settings}"
        DECODE_DWDP_SIZE: ""
      artifacts:
        # The dashboard unpacks the archive under no other prefix.
        logs:
          name: multinode_server_logs_{RESULT_FILENAME}
          files: [multinode_server_logs.tar.gz, srt-setup.log, srt-bind.log]

    - when: { nodes: several, eval: false }
      derived-variables:
        EVAL_CONC: "{top-conc}"
      artifacts:
        power-audit:
          name: power_audit_{RESULT_FILENAME}
          files:
            - "{RESULT_FILENAME}_*.json"
            - agg_{RESULT_FILENAME}_*.json
            - power_validation_{RESULT_FILENAME}_*.json
            - result_processing_{RESULT_FILENAME}.json
            - LOGS/power/**
            - LOGS/*/results_*.json
            - LOGS/agentic/**/agentic_power_concurrency_*.json
            - LOGS/agentic/**/agentic_power_timezone_offset.txt
            - LOGS/agentic/**/power_validation.json

    - when: { nodes: several, eval: true }
      artifacts:
        logs:
          name: multinode_server_logs_{RESULT_FILENAME}_{EVAL_FRAMEWORK}_{EVAL_SUITE}

    - when: { nodes: several, scenario: agentic-coding }
      timeout-minutes: 780
      artifacts:
        raw:
          files:
            - LOGS/agentic/**
            - "!LOGS/agentic/**/aiperf_artifacts/inputs.json"
            - "!LOGS/agentic/**/aiperf_artifacts/profile_export_raw.jsonl"

    - when: { nodes: several, scenario: agentic-coding, eval: true }
      derived-variables:
        CONC: "{EVAL_CONC}"
        CONC_LIST: "{EVAL_CONC}"

    - when: { eval: true }
      derived-variables:
        REQUIRE_POWER: "0"
      artifacts:
        job-event:
          name: job_event_{RESULT_FILENAME}_{EVAL_FRAMEWORK}_{EVAL_SUITE}
        eval:
          name: eval_{RESULT_FILENAME}_{EVAL_FRAMEWORK}_{EVAL_SUITE}_{attempt}
          files:
            - meta_env.json
            - results*.json
            - sample*.jsonl
            - "*_report.json"
            - "*_results.jsonl"
            - "*_artifacts.tar.gz"
            - al_gate_*.json

    # Where it finds these prompts, the launcher measures real acceptance before the eval.
    - when: { scenario: agentic-coding, eval: true }
      download: al_gate_dataset
      variables:
        AL_GATE_DATASET: al_gate_dataset

    # What only some kinds of job read.
    - when: { scenario: fixed-seq-len }
      inputs:
        client: [infx/bench_serving]

    - when: { scenario: agentic-coding }
      inputs:
        client: [utils/aiperf, infx/results/agentic, golden_al_distribution]

    - when: { scenario: video-generation }
      inputs:
        client: [infx/results/video*]

    - when: { eval: true }
      inputs:
        evals: [infx/evals]

init:
  command: infx-actions
  download-workflow: al-gate-prompts.yml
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
    - merge-ingest.yml
    - reuse-sweep-comment.yml

measurement:
  video-bundle-prefix: h3-results-

evals:
  thresholds: infx/evals/thresholds.yaml

lint:
  optional-rules: [stream-interval, dynamo-metrics, pinned-orchestration]

signoff:
  optional-checks: [16, 17, 18]
