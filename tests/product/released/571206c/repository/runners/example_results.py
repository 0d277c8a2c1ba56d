"""Synthetic results in InferenceX's shapes, made from a launcher's variables alone.

benchmark  stands in for a benchmark client
process    turns one raw fixed-length result into a row; this is the post-processing
evaluate   stands in for lm-eval

Every file holds `"synthetic": true`. No number here says anything about real hardware.
"""

import json
import os
import sys
from datetime import datetime, timezone
from pathlib import Path

ENV = os.environ
MULTINODE = ENV.get("IS_MULTINODE") == "true"
STATS = {"mean": 1.02, "median": 1.0, "p90": 1.2, "p99": 1.5, "p99.9": 1.7, "std": 0.1}
AGENTIC_STATS = {"mean": 1.02, "p50": 1.0, "p75": 1.1, "p90": 1.2, "p95": 1.3, "std": 0.1}


def write(name, data):
    Path(name).write_text(json.dumps(data, indent=2) + "\n")


def number(name, default=1):
    return int(ENV.get(name) or default)


def gpus(role=""):
    if not role:
        return gpus("PREFILL") + gpus("DECODE") if MULTINODE else number("GPU_COUNT")
    sizes = number(f"{role}_TP") * number(f"{role}_PP_SIZE") * number(f"{role}_PCP_SIZE")
    return number(f"{role}_GPUS", sizes * number(f"{role}_NUM_WORKERS"))


def deployment():
    """The fields that say what ran. The collectors match them against the plan."""
    fields = {
        "hw": ENV["RUNNER_TYPE"],
        "infmax_model_prefix": ENV["MODEL_PREFIX"],
        "is_multinode": MULTINODE,
        "disagg": ENV["DISAGG"] == "true",
    }
    for name in ("image", "model", "framework", "precision", "spec_decoding", "recipe_fingerprint"):
        fields[name] = ENV[name.upper()]
    if ENV["KV_OFFLOADING"]:
        fields["kv_offloading"] = ENV["KV_OFFLOADING"]
    for role in ("PREFILL_", "DECODE_") if MULTINODE else ("",):
        sizes = {"tp": "TP", "pp": "PP_SIZE", "dcp_size": "DCP_SIZE", "pcp_size": "PCP_SIZE"}
        sizes |= {"ep": "EP", "num_workers": "NUM_WORKERS"} if role else {"ep": "EP_SIZE"}
        fields |= {role.lower() + key: number(role + name) for key, name in sizes.items()}
        attention = ENV.get(f"{role}DP_ATTN" if role else "DP_ATTENTION", "false")
        fields[f"{role.lower()}dp_attention"] = attention
    if MULTINODE:
        fields |= {"num_prefill_gpu": gpus("PREFILL"), "num_decode_gpu": gpus("DECODE")}
    return fields


def imagine(conc):
    """Seconds of latency and tokens a second: more users get more throughput, more slowly."""
    isl, osl = number("ISL") or 60_000, number("OSL") or 800
    tpot = (0.03 + 0.002 * conc**0.8) / gpus() ** 0.5
    ttft = isl / 20_000 * (1 + conc / 64)
    e2el = ttft + tpot * osl
    latency = {"ttft": ttft, "tpot": tpot, "itl": tpot, "e2el": e2el}
    return latency, {"input": conc * isl / e2el, "output": conc * osl / e2el}


def raw_result(conc):
    latency, rates = imagine(conc)
    result = {
        "max_concurrency": conc,
        "output_throughput": rates["output"],
        "total_token_throughput": sum(rates.values()),
    }
    for metric, seconds in latency.items():
        result |= {f"{stat}_{metric}_ms": seconds * 1000 * by for stat, by in STATS.items()}
    return result


def agentic_row(conc):
    latency, rates = imagine(conc)
    spread = {
        metric: {stat: seconds * by for stat, by in AGENTIC_STATS.items()}
        for metric, seconds in latency.items()
    }
    spread["intvty"] = {stat: 1 / seconds for stat, seconds in spread["tpot"].items()}
    rates["total"] = sum(rates.values())
    per_gpu = {f"{kind}_tput_tps": rate / gpus() for kind, rate in rates.items()}
    return deployment() | {
        "conc": conc,
        "scenario_type": ENV["SCENARIO_TYPE"],
        "kv_offload_backend": json.loads(ENV["KV_OFFLOAD_BACKEND_METADATA"] or "null"),
        "allocated_cpu_dram_gb": number("TOTAL_CPU_DRAM_GB", 0),
        "num_requests_total": 100 * conc,
        "num_requests_successful": 100 * conc,
        "request_metrics": {"latency": spread, "throughput": {"per_gpu": per_gpu}},
    }


def benchmark():
    make = raw_result if ENV["SCENARIO_TYPE"] == "fixed-seq-len" else agentic_row
    several = ENV.get("CONC_LIST")
    for conc in map(int, (several or ENV["CONC"]).split()):
        write(ENV["RESULT_FILENAME"] + (f"_conc{conc}" if several else "") + ".json", make(conc))


def process():
    raw = json.loads(Path(ENV["RESULT_FILENAME"] + ".json").read_text())
    total, output = raw["total_token_throughput"], raw["output_throughput"]
    reading, writing = (gpus("PREFILL"), gpus("DECODE") or gpus()) if MULTINODE else (gpus(),) * 2
    row = deployment() | {
        "conc": raw["max_concurrency"],
        "isl": number("ISL"),
        "osl": number("OSL"),
        "tput_per_gpu": total / gpus(),
        "output_tput_per_gpu": output / writing,
        "input_tput_per_gpu": (total - output) / (reading or gpus()),
    }
    row |= {key[:-3]: value / 1000 for key, value in raw.items() if key.endswith("_ms")}
    row |= {f"{stat}_intvty": 1 / row[f"{stat}_tpot"] for stat in STATS}
    write(f"agg_{ENV['RESULT_FILENAME']}.json", row)


def evaluate():
    concs = [int(conc) for conc in (ENV.get("EVAL_CONC") or ENV["CONC"]).split()]
    meta = deployment() | {"conc": concs[0], "isl": ENV["ISL"], "osl": ENV["OSL"]}
    if ENV["EVAL_SUITE"]:
        meta["eval_suite"] = ENV["EVAL_SUITE"]
    if len(concs) > 1:
        meta |= {"eval_concs": concs, "completed_eval_concs": concs, "failed_eval_concs": []}
    write("meta_env.json", meta)
    task, filters = ENV["EVAL_SUITE"] or "gsm8k", ("strict-match", "flexible-extract")
    scores = {f"exact_match,{name}": 0.95 for name in filters}
    scores |= {f"exact_match_stderr,{name}": 0.006 for name in filters}
    config = {
        "metric_list": [{"metric": "exact_match"}],
        "filter_list": [{"name": name} for name in filters],
    }
    result = {
        "lm_eval_version": "synthetic",
        "model_name": ENV["MODEL"],
        "results": {task: scores},
        "configs": {task: config},
        "n-samples": {task: {"original": 1319, "effective": 1319}},
    }
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H-%M-%S.%f")  # noqa: UP017 (Python 3.9)
    for conc in concs:
        write(f"results_{now}" + (f"_conc{conc}" if len(concs) > 1 else "") + ".json", result)


if __name__ == "__main__":
    steps = {"benchmark": benchmark, "process": process, "evaluate": evaluate}
    if len(sys.argv) != 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]]()
