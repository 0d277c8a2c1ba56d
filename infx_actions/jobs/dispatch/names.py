"""The names of matrices, jobs and results."""

import re

from infx_actions.planning.job import Job
from infx_actions.planning.workers import Worker

FILE_NAME_BYTES = 255
# The rest of a file name is left for what launchers and post-processing put around it.
RESULT_NAME_BYTES = 120
JOB_NAME_CHARACTERS = 160
_PARAMS_CHARACTERS = 80
# It ends the title of a job that searches up to its concurrency.
SEARCH_WORD = "search"


def matrix_name(job: Job) -> str:
    """InferenceX's prefix for the row's job."""
    fixed = job.workload.has_lengths
    nodes = "multi-node" if job.is_multinode else "single-node" if fixed else ""
    if not job.is_eval:
        return f"{nodes} {job.workload_name}".strip()
    words = [nodes if job.is_multinode else "", "" if fixed else job.workload_name, "eval"]
    return " ".join(filter(None, words))


def canary_name(job: Job) -> str:
    return "multi-node canary" if job.is_multinode else "canary"


def job_name(job: Job, priority: str) -> str:
    return f"p{priority} | {job_title(job)}"[:JOB_NAME_CHARACTERS]


def job_title(job: Job) -> str:
    points = job.eval_concurrencies if job.is_eval else job.concurrencies
    words = [
        *(job.model_prefix, job.precision, job.runner, job.framework),
        job.workload_name,
        job.topology,
        job.spec_decoding,
        job.kv_offloading,
    ]
    params = " ".join("=".join(map(_plain, pair)) for pair in job.params_key)
    parts = [
        _plain(" ".join(word for word in words if word not in ("", "none", "unknown"))),
        params[:_PARAMS_CHARACTERS],
        f"c{_joined(points)}",
        SEARCH_WORD if job.search else "",
        _plain(job.eval_suite or "eval") if job.is_eval else "",
    ]
    return " ".join(filter(None, parts))


def _plain(text: str) -> str:
    return re.sub(r"[^\w .:+-]|::+", "-", text, flags=re.ASCII)


def result_name(job: Job, runner_name: str, job_id: str, attempt: int = 1) -> str:
    """InferenceX's RESULT_FILENAME. The id ends it, so cutting never makes two names equal."""
    if job.is_multinode:
        shape = "_".join(f"{w.role}-{_sizes(w, 'dp')}-nw{w.replicas}" for w in job.workers)
    else:
        shape = _sizes(job.workers[0], "dpa") if job.workload.makes_tokens else f"g{job.gpu_count}"
    described = (
        f"{job.exp_name}_{job.precision}_{job.framework}_{shape}_"
        f"disagg-{_flag(job.disagg)}_spec-{job.spec_decoding}_"
        f"conc{_joined(job.concurrencies)}"
    )
    if params := job.params_key:
        # The long form would leave the params no room.
        engine = f"{job.precision}_{job.framework}_{job.topology.lower()}"
        values = "-".join(f"{name}-{value}" for name, value in params).replace("_", "-")
        described = f"{job.exp_name}_{engine}_conc{_joined(job.concurrencies)}_{values}"
    rerun = f"_attempt{attempt}" if attempt > 1 else ""
    ending = f"_{file_safe(runner_name)[:40]}{rerun}_{job_id}"
    return file_safe(described).lstrip(".-")[: RESULT_NAME_BYTES - len(ending)] + ending


def _sizes(worker: Worker, attention: str) -> str:
    sizes = (
        f"{name.removesuffix('-size')}{size}"
        for name, size in worker.sizes.items()
        if name != "dwdp-size" or size > 1
    )
    return "-".join([*sizes, f"{attention}{_flag(worker.dp_attention)}"])


def _flag(value: object) -> str:
    return "true" if value else "false"


def _joined(values: list[int]) -> str:
    return "x".join(map(str, values))


def file_safe(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "-", text)
