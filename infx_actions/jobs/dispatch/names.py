"""The names of matrices, jobs and results."""

import re
from collections.abc import Mapping
from typing import Any

from infx_actions.planning.params import params_key
from infx_actions.planning.rows import (
    FIXED,
    Row,
    concurrencies,
    eval_concurrencies,
    is_multinode,
    scenario,
    topology,
    workload,
)

FILE_NAME_BYTES = 255
# The rest of a file name is left for what launchers and post-processing put around it.
RESULT_NAME_BYTES = 120
JOB_NAME_CHARACTERS = 160
_PARAMS_CHARACTERS = 80


def is_eval(row: Row) -> bool:
    return bool(row.get("eval-only"))


def matrix_name(row: Row) -> str:
    """InferenceX's prefix for the row's job."""
    fixed = scenario(row) == FIXED
    nodes = "multi-node" if is_multinode(row) else "single-node" if fixed else ""
    if not is_eval(row):
        return f"{nodes} {workload(row)}".strip()
    words = [nodes if is_multinode(row) else "", "" if fixed else workload(row), "eval"]
    return " ".join(filter(None, words))


def canary_name(row: Row) -> str:
    return "multi-node canary" if is_multinode(row) else "canary"


def job_name(row: Row, priority: str) -> str:
    return f"p{priority} | {job_title(row)}"[:JOB_NAME_CHARACTERS]


def job_title(row: Row) -> str:
    points = eval_concurrencies(row) if is_eval(row) else concurrencies(row)
    words = [
        *(row[key] for key in ("model-prefix", "precision", "runner", "framework")),
        workload(row),
        topology(row),
        row["spec-decoding"],
        row.get("kv-offloading", ""),
    ]
    params = " ".join("=".join(map(_plain, pair)) for pair in params_key(row))
    parts = [
        _plain(" ".join(word for word in words if word not in ("", "none"))),
        params[:_PARAMS_CHARACTERS],
        f"c{_joined(points)}",
        _plain(row.get("eval-suite") or "eval") if is_eval(row) else "",
    ]
    return " ".join(filter(None, parts))


def _plain(text: str) -> str:
    return re.sub(r"[^\w .:+-]|::+", "-", text, flags=re.ASCII)


def result_name(row: Row, runner_name: str, job_id: str, attempt: int = 1) -> str:
    """InferenceX's RESULT_FILENAME. The id ends it, so cutting never makes two names equal."""
    if is_multinode(row):
        shape = "_".join(
            f"{role}-{_sizes(row[role], 'dp')}-nw{row[role]['num-worker']}"
            for role in ("prefill", "decode")
        )
    else:
        shape = _sizes(row, "dpa") if "tp" in row else f"g{row['gpus']}"
    described = (
        f"{row['exp-name']}_{row['precision']}_{row['framework']}_{shape}_"
        f"disagg-{_flag(row.get('disagg'))}_spec-{row['spec-decoding']}_"
        f"conc{_joined(concurrencies(row))}"
    )
    if params := params_key(row):
        # The long form would leave the params no room.
        engine = f"{row['precision']}_{row['framework']}_{topology(row).lower()}"
        values = "-".join(f"{name}-{value}" for name, value in params).replace("_", "-")
        described = f"{row['exp-name']}_{engine}_conc{_joined(concurrencies(row))}_{values}"
    rerun = f"_attempt{attempt}" if attempt > 1 else ""
    ending = f"_{file_safe(runner_name)[:40]}{rerun}_{job_id}"
    return file_safe(described).lstrip(".-")[: RESULT_NAME_BYTES - len(ending)] + ending


def _sizes(worker: Mapping[str, Any], attention: str) -> str:
    keys = {"tp": "tp", "pp": "pp", "dcp": "dcp-size", "pcp": "pcp-size"}
    if worker.get("dwdp-size", 1) > 1:
        keys["dwdp"] = "dwdp-size"
    keys["ep"] = "ep"
    sizes = "-".join(f"{name}{worker.get(key, 1)}" for name, key in keys.items())
    return f"{sizes}-{attention}{_flag(worker.get('dp-attn'))}"


def _flag(value: object) -> str:
    return "true" if value else "false"


def _joined(values: list[int]) -> str:
    return "x".join(map(str, values))


def file_safe(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "-", text)
