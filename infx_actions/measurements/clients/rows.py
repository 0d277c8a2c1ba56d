"""A result row: the labels of the job, and the figures of the client."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.measurements.clients.summary import ClientSummary
from infx_actions.measurements.points.latencies import row_latency
from infx_actions.measurements.points.values import number, without_unknowns
from infx_actions.planning.job import Job
from infx_actions.planning.workers import Worker

_SIZES = ("tp", "ep", "pp", "dcp_size", "pcp_size")
# A result states these only if its job has them.
_OPTIONAL = ("router", "kv-p2p-transfer", "kv-offloading", "kv-offload-backend", "params")


class RoleGpus(NamedTuple):
    """Where one set of GPUs does all the work, it counts as prefill."""

    prefill: int
    decode: int

    @classmethod
    def planned(cls, job: Job) -> "RoleGpus":
        prefill, *decode = (worker.all_gpus for worker in job.workers)
        return cls(prefill, sum(decode))


def job_labels(job: Job) -> dict[str, Any]:
    """What ran, under the names that result rows and an eval's metadata share."""
    labels = {
        "hw": job.runner,
        "image": job.image,
        "model": job.model,
        "infmax_model_prefix": job.model_prefix,
        "framework": job.framework,
        "precision": job.precision,
        "spec_decoding": job.spec_decoding,
        "disagg": job.disagg,
        "recipe_fingerprint": job.fingerprint,
        "isl": job.isl,
        "osl": job.osl,
        "is_multinode": job.is_multinode,
    }
    labels |= {field.replace("-", "_"): job.row[field] for field in _OPTIONAL if job.row.get(field)}
    if not job.is_multinode:
        return labels | _worker_labels(job.workers[0])
    for worker in job.workers:
        own = _worker_labels(worker) | {"num_workers": worker.replicas}
        if worker.hardware:
            own["hw"] = worker.hardware
        labels |= {f"{worker.role}_{name}": value for name, value in own.items()}
    return labels


def _worker_labels(worker: Worker) -> dict[str, Any]:
    labels: dict[str, Any] = {size: getattr(worker, size) for size in _SIZES}
    if worker.dwdp_size > 1:
        labels["dwdp_size"] = worker.dwdp_size
    # Text, as in InferenceX's rows.
    return labels | {"dp_attention": "true" if worker.dp_attention else "false"}


def result_row(job: Job, run: ClientSummary, gpus: RoleGpus) -> dict[str, Any]:
    result = job_labels(job) | {"conc": run.asked.conc}
    if job.is_multinode:
        result |= {"num_prefill_gpu": gpus.prefill, "num_decode_gpu": gpus.decode}
    all_gpus = gpus.prefill + gpus.decode
    result |= {
        "tput_per_gpu": (run.total_throughput or 0) / all_gpus,
        "output_tput_per_gpu": (run.output_throughput or 0) / (gpus.decode or all_gpus),
        "input_tput_per_gpu": (run.input_throughput or 0) / (gpus.prefill or all_gpus),
    }
    return without_unknowns(result | run.work.row_keys() | _latency_keys(run))


def _latency_keys(run: ClientSummary) -> dict[str, float | None]:
    written = {
        f"{statistic}_{metric}": seconds
        for metric, spread in run.latencies.items()
        for statistic, seconds in spread.items()
    }
    keys: dict[str, float | None] = dict(written)
    for statistic in run.latencies["tpot"]:
        if statistic != "std":
            pace = row_latency(written, statistic, "tpot", run.work.mean_output)
            keys |= {f"{statistic}_tpot": pace, f"{statistic}_intvty": pace and number(1 / pace)}
    return keys


def doubts(run: ClientSummary) -> Iterator[str]:
    """What makes the row less useful than its labels promise, though it is a measurement."""
    if not run.work.succeeded:
        return
    if run.work.failed is None:
        yield (
            "does not say how many requests failed, so failures go unnoticed. Give "
            "`sglang.bench_serving` the flag `--output-details`."
        )
    if "median" not in run.latencies["e2el"]:
        yield (
            "has no end-to-end latency, which curves are drawn by. Give `vllm bench serve` the "
            "flag `--percentile-metrics ttft,tpot,itl,e2el`."
        )
