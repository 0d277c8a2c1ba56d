"""Rows, the JSON objects that describe one job each, and the questions asked of them."""

import json
from collections.abc import Collection, Mapping
from typing import Any

Row = dict[str, Any]

FIXED = "fixed-seq-len"
AGENTIC = "agentic-coding"
VIDEO = "video-generation"
SCENARIOS = (FIXED, AGENTIC, VIDEO)
DEFAULT_SCENARIOS = (FIXED, AGENTIC)
LENGTH_NAMES = {(1024, 1024): "1k1k", (8192, 1024): "8k1k"}

FINGERPRINT = "recipe-fingerprint"
EVAL_FIELDS = frozenset(
    {"run-eval", "eval-only", "eval-conc", "eval-all-concs", "eval-framework", "eval-suite"}
)
# These tell the points of one deployment apart; all other fields describe the deployment.
POINT_FIELDS = frozenset({"conc", "conc-list", "exp-name", FINGERPRINT})
_PARALLELISM = ("num-worker", "tp", "pp", "dcp-size", "pcp-size", "dwdp-size", "ep", "dp-attn")
_NOT_OF_A_SHAPE = POINT_FIELDS | EVAL_FIELDS

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def is_multinode(row: Row) -> bool:
    return "prefill" in row


def scenario(row: Row) -> str:
    name: str = row.get("scenario-type", FIXED)
    return name


def length_name(isl: int, osl: int) -> str:
    return LENGTH_NAMES.get((isl, osl), f"{isl}_{osl}")


def workload(row: Row) -> str:
    """`1k1k`, `8k1k`, `<isl>_<osl>`, `agentic` or `video`: the row's bucket in a plan."""
    if scenario(row) == FIXED:
        return length_name(row["isl"], row["osl"])
    return "agentic" if scenario(row) == AGENTIC else "video"


def concurrencies(row: Row) -> list[int]:
    value = row["conc-list"] if "conc-list" in row else row["conc"]
    return value if isinstance(value, list) else [value]


def with_concurrencies(row: Row, values: list[int]) -> Row:
    """A copy that runs only `values`; a row of one point takes one value."""
    key = "conc-list" if "conc-list" in row else "conc"
    return {**row, key: values if isinstance(row[key], list) else values[0]}


def eval_concurrencies(row: Row) -> list[int]:
    """The concurrencies at which an eval row is scored."""
    if "eval-conc" in row and not row.get("eval-all-concs"):
        return [row["eval-conc"]]
    return sorted(set(concurrencies(row)))


def worker_gpus(worker: Mapping[str, Any]) -> int:
    """The GPUs of one worker, or of a single-node row or item."""
    if stated := worker.get("gpus-per-worker") or worker.get("gpus"):
        return int(stated)
    sizes = worker["tp"] * worker.get("pp", 1) * worker.get("pcp-size", 1)
    return int(sizes * worker.get("dwdp-size", 1))


def gpu_count(row: Row) -> int:
    """The GPUs that the whole job holds."""
    if not is_multinode(row):
        return worker_gpus(row)
    return sum(row[role]["num-worker"] * worker_gpus(row[role]) for role in ("prefill", "decode"))


def parallelism(row: Row) -> tuple[tuple[Any, ...], ...]:
    """Equal for rows of one topology."""
    workers = [row["prefill"], row["decode"]] if is_multinode(row) else [row]
    return tuple(tuple(map(worker.get, _PARALLELISM)) for worker in workers)


def topology(row: Row) -> str:
    """A short name such as `TP8 EP8 DPA` or `2P TP4 + 1D TP8`, for people."""
    if not is_multinode(row):
        return _worker_name(row) if "tp" in row else f"{row['gpus']} GPU"
    prefill, decode = row["prefill"], row["decode"]
    if not decode["num-worker"]:
        return f"{prefill['num-worker']}x {_worker_name(prefill)}"
    return (
        f"{prefill['num-worker']}P {_worker_name(prefill)} + "
        f"{decode['num-worker']}D {_worker_name(decode)}"
    )


def _worker_name(worker: Mapping[str, Any]) -> str:
    sizes = {"PP": "pp", "DCP": "dcp-size", "PCP": "pcp-size", "DWDP": "dwdp-size", "EP": "ep"}
    parts = [f"{name}{worker[key]}" for name, key in sizes.items() if worker.get(key, 1) != 1]
    return " ".join([f"TP{worker['tp']}", *parts, *(["DPA"] if worker.get("dp-attn") else [])])


def without(row: Row, fields: Collection[str]) -> Row:
    rest = dict(row)
    for field in fields:
        rest.pop(field, None)
    return rest


def shape(row: Row) -> str:
    """Equal for rows that run the same deployment, whatever their concurrency or evals."""
    return _canonical(without(row, _NOT_OF_A_SHAPE))


def digest(value: Any) -> str:
    """The SHA-256 of compact, key-sorted, ASCII JSON."""
    import hashlib  # A classic sweep needs none, and it loads OpenSSL.

    return hashlib.sha256(_canonical(value).encode()).hexdigest()
