"""One run in each format: 8 of 10 requests, and 1,000 tokens a second, of which 200 are new."""


def vllm(**changes):
    record = {"endpoint_type": "openai", "model_id": "/weights/other", "max_concurrency": 4}
    record |= {"num_prompts": 10, "completed": 8, "failed": 2, "request_rate": "inf"}
    record |= {"total_input_tokens": 65536, "total_output_tokens": 8192}
    record |= {"output_throughput": 200.0, "total_token_throughput": 1000.0}
    record |= {"median_ttft_ms": 500.0, "median_tpot_ms": 20.0, "std_tpot_ms": 1.0}
    return record | {"median_e2el_ms": 21000.0, "p99_e2el_ms": 30000.0} | changes


def inferencex():
    return {key: value for key, value in vllm().items() if key not in ("endpoint_type", "failed")}


def sglang(**changes):
    record = {"backend": "sglang", "request_rate": float("inf"), "max_concurrency": 4}
    record |= {"completed": 8, "concurrency": 3.7, "errors": [""] * 9 + ["refused"]}
    record |= {"total_input_tokens": 65536, "total_output_tokens": 8192}
    record |= {"input_throughput": 800.0, "output_throughput": 200.0}
    record |= {"median_ttft_ms": 500.0, "median_tpot_ms": 20.0}
    return record | {"median_e2e_latency_ms": 21000.0, "p99_e2e_latency_ms": 30000.0} | changes


def aiperf(**changes):
    phases = [{"kind": "warmup", "concurrency": 1}, {"kind": "profiling", "concurrency": 4}]
    values = {"request_count": 8.0, "error_request_count": 2.0}
    values |= {"total_isl": 65536.0, "total_osl": 8192.0}
    values |= {"output_token_throughput": 200.0, "total_token_throughput": 1000.0}
    record = {name: {"avg": value} for name, value in values.items()} | {
        "input_config": {"phases": phases},
        "time_to_first_token": {"unit": "ms", "p50": 500.0},
        "inter_token_latency": {"unit": "ms", "p50": 20.0},
        "request_latency": {"unit": "sec", "p50": 21.0, "p99": 30.0},
    }
    return record | changes


def early_aiperf():
    record = aiperf(input_config={"loadgen": {"concurrency": 4}})
    del record["total_token_throughput"]
    return record | {"request_throughput": {"avg": 0.1}, "input_sequence_length": {"avg": 8000}}


def guidellm(*concs, errored=2):
    figures = {
        "prompt_token_count": {"total_sum": 65536.0},
        "output_token_count": {"total_sum": 8192.0},
        "tokens_per_second": {"mean": 1000.0, "median": 1.0},
        "output_tokens_per_second": {"mean": 200.0},
        "time_to_first_token_ms": {"median": 500.0},
        "inter_token_latency_ms": {"median": 20.0},
        "time_per_output_token_ms": {"median": 20.5},
        "request_latency": {"median": 21.0, "percentiles": {"p99": 30.0}},
    }
    metrics = {name: {"successful": value} for name, value in figures.items()}
    metrics["request_totals"] = {"successful": 8, "errored": errored, "incomplete": 3}
    strategies = ({"type_": "concurrent", "streams": conc} for conc in concs or [4])
    return {"benchmarks": [{"config": {"strategy": s}, "metrics": metrics} for s in strategies]}


def early_guidellm():
    [run] = guidellm()["benchmarks"]
    totals = run["metrics"].pop("request_totals")
    return {"benchmarks": [{"args": run.pop("config"), "request_totals": totals} | run]}
