"""A result row: the labels of the job, and the figures of the client."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.measurements.clients.summary import ClientSummary
from infx_actions.measurements.points.deployment import ROLES
from infx_actions.measurements.points.values import number
from infx_actions.planning.rows import FINGERPRINT, Row, is_multinode, worker_gpus

_SIZES = {"tp": "tp", "ep": "ep", "pp": "pp", "dcp_size": "dcp-size", "pcp_size": "pcp-size"}
# A result states these only if its job has them.
_OPTIONAL = ("router", "kv-p2p-transfer", "kv-offloading", "kv-offload-backend", "params")
# Chat templates and drawn lengths move a mean, but by less than this factor.
_LENGTH_FACTOR = 2


class RoleGpus(NamedTuple):
    """Where one set of GPUs does all the work, it counts as prefill."""

    prefill: int
    decode: int

    @classmethod
    def planned(cls, row: Row) -> "RoleGpus":
        if not is_multinode(row):
            return cls(worker_gpus(row), 0)
        return cls(*(row[role]["num-worker"] * worker_gpus(row[role]) for role in ROLES))


def job_labels(row: Row) -> dict[str, Any]:
    """What ran, under the names that result rows and an eval's metadata share."""
    labels = {
        "hw": row["runner"],
        "image": row["image"],
        "model": row["model"],
        "infmax_model_prefix": row["model-prefix"],
        "framework": row["framework"],
        "precision": row["precision"],
        "spec_decoding": row["spec-decoding"],
        "disagg": row.get("disagg", False),
        "recipe_fingerprint": row.get(FINGERPRINT, ""),
        "isl": row.get("isl", 0),
        "osl": row.get("osl", 0),
        "is_multinode": is_multinode(row),
    }
    labels |= {field.replace("-", "_"): row[field] for field in _OPTIONAL if row.get(field)}
    if not is_multinode(row):
        return labels | _worker_labels(row)
    for role in ROLES:
        own = _worker_labels(row[role]) | {"num_workers": row[role]["num-worker"]}
        if hardware := row[role].get("hardware"):
            own["hw"] = hardware
        labels |= {f"{role}_{name}": value for name, value in own.items()}
    return labels


def _worker_labels(worker: Row) -> dict[str, Any]:
    labels = {label: worker.get(field, 1) for label, field in _SIZES.items()}
    if "dwdp-size" in worker:
        labels["dwdp_size"] = worker["dwdp-size"]
    # Text, as in InferenceX's rows.
    return labels | {"dp_attention": "true" if worker.get("dp-attn") else "false"}


def result_row(row: Row, run: ClientSummary, gpus: RoleGpus) -> dict[str, Any]:
    result = job_labels(row) | {"conc": run.conc, "client": run.client}
    if is_multinode(row):
        result |= {"num_prefill_gpu": gpus.prefill, "num_decode_gpu": gpus.decode}
    total, output = run.total_throughput or 0, run.output_throughput or 0
    all_gpus = gpus.prefill + gpus.decode
    result |= {
        "tput_per_gpu": total / all_gpus,
        "output_tput_per_gpu": output / (gpus.decode or all_gpus),
        "input_tput_per_gpu": number((total - output) / (gpus.prefill or all_gpus)),
        "benchmark_outcome": _stated({"completed": run.succeeded, "failed": run.failed}),
        "total_input_tokens": run.input_tokens,
        "total_output_tokens": run.output_tokens,
    }
    for metric, spread in run.latencies.items():
        result |= {f"{statistic}_{metric}": seconds for statistic, seconds in spread.items()}
    for statistic, seconds in run.latencies["tpot"].items():
        if statistic != "std":
            result[f"{statistic}_intvty"] = 1 / seconds
    return _stated(result)


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def doubts(row: Row, run: ClientSummary) -> Iterator[str]:
    """What makes the row less useful than its labels promise, though it is a measurement."""
    if not run.succeeded:
        return
    if run.failed is None:
        yield (
            "does not say how many requests failed, so failures go unnoticed. Give "
            "`sglang.bench_serving` the flag `--output-details`."
        )
    if "median" not in run.latencies["e2el"]:
        yield (
            "has no end-to-end latency, which curves are drawn by. Give `vllm bench serve` the "
            "flag `--percentile-metrics ttft,tpot,itl,e2el`."
        )
    for label, tokens in (("isl", run.input_tokens), ("osl", run.output_tokens)):
        mean = (tokens or 0) / run.succeeded
        if mean and not row[label] / _LENGTH_FACTOR <= mean <= row[label] * _LENGTH_FACTOR:
            yield (
                f"has {mean:,.0f} tokens a request where the job's `{label}` is {row[label]:,}. "
                "Give the client the job's lengths, and make the server ignore end-of-sequence."
            )
