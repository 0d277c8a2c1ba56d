"""The variables that a launcher receives from its row."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import shorten
from infx_actions.planning.params import PARAMS, param_variable
from infx_actions.planning.rows import (
    AGENTIC,
    FIXED,
    VIDEO,
    Row,
    concurrencies,
    eval_concurrencies,
    gpu_count,
    is_multinode,
    scenario,
)

# Linux refuses a longer `NAME=value`.
VARIABLE_BYTES = 128 * 1024 - 1
ROLES = ("prefill", "decode")

# Each of these fields is exported under its own name: `model-prefix` as MODEL_PREFIX.
_FIELDS = """
    exp-name recipe-fingerprint image model model-prefix framework precision isl osl max-model-len
    spec-decoding kv-p2p-transfer kv-offloading total-cpu-dram-gb decode-cpu-dram-gb duration
    srt-recipe eval-srt-recipe node-count eval-framework eval-suite
"""
_FLAGS = ("disagg", "run-eval", "eval-only", "power", "cpu-power", "require-power")
_SIZES = {"TP": "tp", "PP_SIZE": "pp", "DCP_SIZE": "dcp-size", "PCP_SIZE": "pcp-size"}
_SUBFOLDERS = {FIXED: "fixed_seq_len/", AGENTIC: "agentic/", VIDEO: "video/"}
# Names that steer the shell, the loader, an interpreter or the runner.
_RESERVED = re.compile(
    r"PATH|HOME|ENV|IFS|PS4|CI|CDPATH|SHELL|SHELLOPTS|GLOBIGNORE|PROMPT_COMMAND|NODE_OPTIONS"
    r"|PYTHON(PATH|HOME|STARTUP)|PERL5(OPT|LIB)|BASH\w*|(LD|GIT|GH|GITHUB|RUNNER|ACTIONS|INFX)_\w*"
)


def row_variables(row: Row, result: str, runner_name: str, agentx_fast: bool) -> dict[str, str]:
    kind = scenario(row)
    backend = row.get("kv-offload-backend")
    values = {_upper(field): row.get(field) for field in _FIELDS.split()}
    values |= {_upper(flag): bool(row.get(flag)) for flag in _FLAGS}
    if kind != FIXED:
        values |= dict.fromkeys(("ISL", "OSL", "MAX_MODEL_LEN"), 0)
    values |= {
        "RUNNER_NAME": runner_name,
        "RUNNER_TYPE": row["runner"],
        "RESULT_FILENAME": result,
        "ROUTER_METADATA": row.get("router"),
        "RANDOM_RANGE_RATIO": 0.8,
        "SCENARIO_TYPE": kind,
        "SCENARIO_SUBDIR": _SUBFOLDERS[kind],
        "IS_AGENTIC": int(kind == AGENTIC),
        "IS_MULTINODE": is_multinode(row),
        "KV_OFFLOAD_BACKEND": backend and backend["name"],
        "KV_OFFLOAD_BACKEND_METADATA": backend,
        "AIPERF_EXPERIMENTAL_FAST": int(
            agentx_fast and kind == AGENTIC and not values["EVAL_ONLY"]
        ),
    }
    values |= _multi_node(row) if is_multinode(row) else _single_node(row)
    values |= {param_variable(name): value for name, value in row.get(PARAMS, {}).items()}
    return {name: _text(value) for name, value in values.items()}


def extra_variables(row: Row, extra_fields: Collection[str]) -> dict[str, str]:
    """Those of `matrix.extra-fields`, which are empty where the row lacks the field."""
    return {_upper(field): _text(row.get(field)) for field in extra_fields}


def is_reserved(name: str) -> bool:
    return bool(_RESERVED.fullmatch(name))


def _single_node(row: Row) -> dict[str, Any]:
    values = {"CONC": concurrencies(row)[0], "GPU_COUNT": gpu_count(row)}
    if "tp" not in row:
        video = {"VIDEO_SPEC": row.get("spec"), "VIDEO_SET": row.get("set")}
        return values | video | {"CONC_LIST": concurrencies(row)}
    values |= {name: row.get(key, 1) for name, key in (_SIZES | {"EP_SIZE": "ep"}).items()}
    return values | {"DP_ATTENTION": bool(row.get("dp-attn"))}


def _multi_node(row: Row) -> dict[str, Any]:
    evaluated = row.get("run-eval") or row.get("eval-only")
    values = {
        "CONC_LIST": concurrencies(row),
        "CONC": concurrencies(row)[0] if scenario(row) == AGENTIC else None,
        "EVAL_CONC": eval_concurrencies(row) if evaluated else None,
    }
    sizes = _SIZES | {"NUM_WORKERS": "num-worker", "EP": "ep", "DWDP_SIZE": "dwdp-size"}
    for role in ROLES:
        worker = row[role]
        own = {name: worker.get(key, 1) for name, key in sizes.items()}
        own |= {_upper(key): worker.get(key) for key in ("dp-attn", "hardware", "gpus-per-worker")}
        values |= {f"{role.upper()}_{name}": value for name, value in own.items()}
    return values


def additional_settings(row: Row) -> list[str]:
    return [text for role in ROLES for text in row.get(role, {}).get("additional-settings", ())]


def additional_variables(row: Row) -> dict[str, str]:
    """Check the row with `variable_findings` first."""
    added = (text.partition("=") for text in additional_settings(row))
    return {name: value for name, _, value in added}


def row_placeholders(row: Row) -> dict[str, str]:
    """Facts of a row that only some launchers take, for `derived-variables` to name."""
    settings = {role: row.get(role, {}).get("additional-settings") for role in ROLES}
    return {
        "top-conc": str(max(concurrencies(row))),
        **{f"{role}-settings": json.dumps(value) for role, value in settings.items()},
    }


def variable_findings(row: Row, allowed: Collection[str]) -> Iterator[Finding]:
    """What would stop the row's variables from being exported as they are written."""

    def finding(message: str, level: Level = "error") -> Finding:
        where = f"In a row of `{shorten(row['exp-name'])}` on `{shorten(row['runner'])}`"
        return Finding("launcher-variable", level, "", 0, f"{where}, {message}")

    own, seen = row_variables(row, "", "", False), dict[str, str]()
    for text in additional_settings(row):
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
    if len(params := row.get(PARAMS, {})) > len(set(map(param_variable, params))):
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
