"""The variables that a launcher receives from its row."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import shorten
from infx_actions.planning.job import Job
from infx_actions.planning.params import param_variable
from infx_actions.planning.workers import ROLES, Worker

# Linux refuses a longer `NAME=value`.
VARIABLE_BYTES = 128 * 1024 - 1

# Each of these fields is exported under its own name: `model-prefix` as MODEL_PREFIX.
_FIELDS = """
    exp-name recipe-fingerprint image model model-prefix framework precision isl osl max-model-len
    spec-decoding kv-p2p-transfer kv-offloading total-cpu-dram-gb decode-cpu-dram-gb duration
    srt-recipe eval-srt-recipe node-count eval-framework eval-suite
"""
_FLAGS = ("disagg", "run-eval", "eval-only", "power", "cpu-power", "require-power")
# Names that steer the shell, the loader, an interpreter or the runner.
_RESERVED = re.compile(
    r"PATH|HOME|ENV|IFS|PS4|CI|CDPATH|SHELL|SHELLOPTS|GLOBIGNORE|PROMPT_COMMAND|NODE_OPTIONS"
    r"|PYTHON(PATH|HOME|STARTUP)|PERL5(OPT|LIB)|BASH\w*|(LD|GIT|GH|GITHUB|RUNNER|ACTIONS|INFX)_\w*"
)


def row_variables(job: Job, result: str, runner_name: str, agentx_fast: bool) -> dict[str, str]:
    workload = job.workload
    values = {_upper(field): job.row.get(field) for field in _FIELDS.split()}
    values |= {_upper(flag): bool(job.row.get(flag)) for flag in _FLAGS}
    if not workload.has_lengths:
        values |= dict.fromkeys(("ISL", "OSL", "MAX_MODEL_LEN"), 0)
    values |= {
        "RUNNER_NAME": runner_name,
        "RUNNER_TYPE": job.runner,
        "RESULT_FILENAME": result,
        "ROUTER_METADATA": job.row.get("router"),
        "RANDOM_RANGE_RATIO": 0.8,
        "SCENARIO_TYPE": workload.scenario,
        "SCENARIO_SUBDIR": f"{workload.script_folder}/",
        "IS_AGENTIC": int(workload.is_timed),
        "IS_MULTINODE": job.is_multinode,
        "KV_OFFLOAD_BACKEND": job.kv_offload_backend,
        "KV_OFFLOAD_BACKEND_METADATA": job.row.get("kv-offload-backend"),
        "AIPERF_EXPERIMENTAL_FAST": int(agentx_fast and workload.is_timed and not job.is_eval),
    }
    values |= _multi_node(job) if job.is_multinode else _single_node(job)
    values |= {param_variable(name): value for name, value in job.params.items()}
    return {name: _text(value) for name, value in values.items()}


def extra_variables(job: Job, extra_fields: Collection[str]) -> dict[str, str]:
    """Those of `matrix.extra-fields`, which are empty where the row lacks the field."""
    return {_upper(field): _text(job.row.get(field)) for field in extra_fields}


def is_reserved(name: str) -> bool:
    return bool(_RESERVED.fullmatch(name))


def _single_node(job: Job) -> dict[str, Any]:
    values = {"CONC": job.concurrencies[0], "GPU_COUNT": job.gpu_count}
    if not job.workload.makes_tokens:
        video = {"VIDEO_SPEC": job.video_spec, "VIDEO_SET": job.video_set}
        return values | video | {"CONC_LIST": job.concurrencies}
    [worker] = job.workers
    return values | _sizes(worker) | {"EP_SIZE": worker.ep, "DP_ATTENTION": worker.dp_attention}


def _multi_node(job: Job) -> dict[str, Any]:
    values: dict[str, Any] = {
        "CONC_LIST": job.concurrencies,
        "CONC": None if job.workload.whole_item_on_several_nodes else job.concurrencies[0],
        "EVAL_CONC": job.eval_concurrencies if job.evaluates else None,
    }
    for worker in job.workers:
        own = _sizes(worker) | {
            "NUM_WORKERS": worker.replicas,
            "EP": worker.ep,
            "DWDP_SIZE": worker.dwdp_size,
            "DP_ATTN": worker.dp_attention,
            "HARDWARE": worker.hardware,
            # Empty unless the config states it.
            "GPUS_PER_WORKER": job.row[worker.role].get("gpus-per-worker"),
        }
        values |= {f"{worker.role.upper()}_{name}": value for name, value in own.items()}
    return values


def _sizes(worker: Worker) -> dict[str, Any]:
    return {
        "TP": worker.tp,
        "PP_SIZE": worker.pp,
        "DCP_SIZE": worker.dcp_size,
        "PCP_SIZE": worker.pcp_size,
    }


def additional_settings(job: Job) -> list[str]:
    return [text for worker in job.workers for text in worker.settings]


def additional_variables(job: Job) -> dict[str, str]:
    """The variables of `additional-settings`. Check the job with `variable_findings` first."""
    added = (text.partition("=") for text in additional_settings(job))
    return {name: value for name, _, value in added}


def row_placeholders(job: Job) -> dict[str, str]:
    """Facts of a row that only some launchers take, for `derived-variables` to name."""
    settings = {role: job.row.get(role, {}).get("additional-settings") for role in ROLES}
    return {
        "top-conc": str(max(job.concurrencies)),
        **{f"{role}-settings": json.dumps(value) for role, value in settings.items()},
    }


def variable_findings(job: Job, allowed: Collection[str]) -> Iterator[Finding]:
    """What would stop the row's variables from being exported as they are written."""

    def finding(message: str, level: Level = "error") -> Finding:
        where = f"In a row of `{shorten(job.exp_name)}` on `{shorten(job.runner)}`"
        return Finding("launcher-variable", level, "", 0, f"{where}, {message}")

    own, seen = row_variables(job, "", "", False), dict[str, str]()
    for text in additional_settings(job):
        name, equals, value = text.partition("=")
        taken = is_reserved(name) or own.get(name, value) != value
        if not (equals and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)):
            yield finding(f"`additional-settings` holds `{shorten(text)}`. Write `NAME=value`.")
        elif taken and name not in allowed:
            yield finding(
                f"`additional-settings` sets `{name}`, which belongs to the shell, the runner or "
                "the row. Remove it, or list it under `dispatch.allowed-overrides` in the settings."
            )
        elif seen.get(name, value) != value:
            yield finding(f"`{name}` is given two values and the last wins. Keep one.", "warning")
        seen[name] = value
    if len(params := job.params) > len(set(map(param_variable, params))):
        yield finding("two `params` would be the same variable. Rename one.")
    for name, value in (own | seen).items():
        if re.search("[\0\ud800-\udfff]", value):
            yield finding(f"`{shorten(name)}` holds a NUL or broken Unicode. Remove it.")
        elif len(f"{name}={value}".encode(errors="replace")) > VARIABLE_BYTES:
            yield finding(f"`{shorten(name)}` is over 128 KiB. Put the value in a file.")


def _upper(field: str) -> str:
    return field.upper().replace("-", "_")


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list):
        return " ".join(map(str, value))
    return json.dumps(value, separators=(",", ":"))
