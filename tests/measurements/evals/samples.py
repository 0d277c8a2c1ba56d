"""Small eval artifacts, benchmark rows and plans, as launchers and the planner write them."""

import json

from infx_actions.core.settings import Settings
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble

LIMITS = measurement_settings(Settings())
OLD, NEW = "results_2026-01-01T10-00-00.000001.json", "results_2026-01-02T09-00-00.5.json"
STRICT, FLEXIBLE = "exact_match,strict-match", "exact_match,flexible-extract"
THRESHOLDS = "default:\n  gsm8k: 0.9\nmodels:\n  wren:\n    gsm8k: 0.94\n"


def metadata(**changes):
    return {
        "is_multinode": False,
        "infmax_model_prefix": "wren",
        "model": "example/Wren",
        "hw": "h200",
        "framework": "vllm",
        "precision": "fp8",
        "spec_decoding": "none",
        "isl": "8192",
        "osl": "1024",
        "tp": 8,
        "ep": 1,
        "dp_attention": False,
        "conc": 64,
        **changes,
    }


def result(strict=0.95, flexible=0.96, *, task="gsm8k", samples=1319, scores=None, **extra):
    """An lm-eval result that declares the metrics and filters of its scores."""
    scores = scores or {STRICT: strict, FLEXIBLE: flexible}
    metrics, filters = zip(*(key.split(",") for key in scores), strict=True)
    config = {
        "metric_list": [{"metric": name} for name in dict.fromkeys(metrics)],
        "filter_list": [{"name": name} for name in dict.fromkeys(filters)],
    }
    errors = {key.replace(",", "_stderr,"): 0.0088 for key in scores}
    return {
        "results": {task: {"alias": task, **scores, **errors}},
        "configs": {task: config},
        "n-samples": {task: {"original": 1319, "effective": samples}},
        "lm_eval_version": "0.4.13",
        **extra,
    }


def truncated(value):
    return json.dumps(value).encode()[:-40]


def write(root, files):
    """Bytes and text are written as they are, and anything else as JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def strict_json(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(path.read_bytes(), parse_constant=refuse)


def planned(**changes):
    """A single-node plan row; `a_b` is `a-b`, and None removes a field."""
    row = {
        "image": "example/engine:1",
        "model": "example/Wren",
        "model-prefix": "wren",
        "precision": "fp8",
        "framework": "vllm",
        "runner": "h200",
        "spec-decoding": "none",
        "exp-name": "wren_8k1k",
        "isl": 8192,
        "osl": 1024,
        "tp": 8,
        "ep": 1,
        "dp-attn": False,
        "conc": 64,
    } | {key.replace("_", "-"): value for key, value in changes.items()}
    return {key: value for key, value in row.items() if value is not None}


def planned_agentic(**changes):
    return planned(isl=None, osl=None, scenario_type="agentic-coding", **changes)


def plan(throughput=(), evals=()):
    changelog = {"base_ref": "main", "head_ref": "topic", "entries": [{"config-keys": ["wren"]}]}
    return assemble([*map(Job, throughput), *(Job(row).as_eval() for row in evals)], changelog)


def benchmark(conc=64, tput=1000.0, e2el=10.0, **changes):
    row = metadata(conc=conc, isl=8192, osl=1024, dp_attention="false", image="example/engine:1")
    return row | {"tput_per_gpu": tput, "median_e2el": e2el, "median_ttft": 0.5, **changes}


def nested_agentic(conc=64, tput=1000.0, e2el=10.0, **changes):
    row = {key: value for key, value in metadata(conc=conc).items() if key not in ("isl", "osl")}
    metrics = {
        "latency": {"e2el": {"p50": e2el / 2, "p90": e2el}},
        "throughput": {"per_gpu": {"total_tput_tps": tput}},
    }
    return row | {"scenario_type": "agentic-coding", "request_metrics": metrics, **changes}


def measurements(*rows):
    return [Measurement.parse(row, "", LIMITS) for row in rows]


def eval_scores(*rows):
    return [EvalScore.parse(row, LIMITS) for row in rows]
