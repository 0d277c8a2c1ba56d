"""One vocabulary for what a plan row asks for and what a result row says that it ran.

A result states only some traits, and fewer the older it is. It is compared on those it states.
"""

from collections.abc import Callable, Mapping
from typing import Any

from infx_actions.core.document import dig
from infx_actions.evals.values import flag, text, whole
from infx_actions.matrix.rows import AGENTIC, FIXED, Row, is_multinode, scenario, workload

Traits = dict[str, Any]

_WORKER_SIZES = ("tp", "ep", "pp", "dcp_size", "pcp_size")
_OLD_OFFLOAD = {"on": "dram", "off": "none"}


def base_gpu(hardware: str) -> str:
    """`cluster:MI355X-amds` is `mi355x`."""
    return hardware.lower().rpartition(":")[2].partition("-")[0]


def planned_traits(row: Row, conc: int) -> Traits:
    traits = {
        "prefix": row["model-prefix"].lower(),
        "model": row["model"],
        "gpu": base_gpu(row["runner"]),
        "framework": row["framework"].lower(),
        "precision": row["precision"].lower(),
        "spec": row["spec-decoding"].lower(),
        "image": row["image"].replace("#", "/"),
        "scenario": scenario(row),
        "isl": row.get("isl"),
        "osl": row.get("osl"),
        "conc": conc,
        "multinode": is_multinode(row),
        "disagg": row.get("disagg", False),
        "offload": row.get("kv-offloading", "none"),
        "backend": dig(row, "kv-offload-backend", "name"),
    }
    workers = {"prefill_": row["prefill"], "decode_": row["decode"]} if is_multinode(row) else {}
    for role, worker in (workers or {"": row}).items():
        traits |= {role + size: worker.get(size.replace("_", "-"), 1) for size in _WORKER_SIZES}
        traits[f"{role}dp_attention"] = worker.get("dp-attn", False)
        traits[f"{role}num_workers"] = worker.get("num-worker")
    return traits


def result_traits(row: Mapping[str, Any]) -> Traits:
    """What a benchmark row or an eval row states."""
    prefix = _word(row.get("infmax_model_prefix") or row.get("model_prefix"))
    multinode = bool(flag(row.get("is_multinode", "prefill_tp" in row)))
    backend = text(row.get("kv_offload_backend")) or text(dig(row, "kv_offload_backend", "name"))
    traits = {
        "prefix": prefix,
        # Harnesses record a served name or a local path, so the prefix is the better witness.
        "model": None if prefix else text(row.get("model")),
        "gpu": base_gpu(_word(row.get("hw")) or "") or None,
        "framework": _word(row.get("framework")),
        "precision": _word(row.get("precision")),
        "spec": _word(row.get("spec_decoding")) or {"on": "mtp"}.get(text(row.get("mtp"))),
        "image": text(row.get("image")).replace("#", "/") or None,
        "scenario": result_scenario(row),
        "isl": whole(row.get("isl")) or None,
        "osl": whole(row.get("osl")) or None,
        "conc": whole(row.get("conc", row.get("users"))) or 0,
        "multinode": multinode,
        "disagg": flag(row.get("disagg")),
        "offload": _word(row.get("kv_offloading"))
        or _OLD_OFFLOAD.get(text(row.get("offload_mode"))),
        "backend": None if backend in ("", "none") else backend,
    }
    if traits["scenario"] != FIXED:
        traits["isl"] = traits["osl"] = None
    readers: dict[str, Callable[[object], Any]] = dict.fromkeys(_WORKER_SIZES, whole)
    for role in ("prefill_", "decode_") if multinode else ("",):
        workers = traits[f"{role}num_workers"] = whole(row.get(f"{role}num_workers"))
        # The sizes of a role without workers are whatever the launcher filled in.
        for key, read in (readers | {"dp_attention": flag}).items() if workers != 0 else ():
            traits[role + key] = read(row.get(role + key))
    return {key: value for key, value in traits.items() if value is not None}


def result_scenario(row: Mapping[str, Any]) -> str:
    if stated := text(row.get("scenario_type")):
        return stated
    # An eval row has no scenario; the launcher of an agentic job gets lengths of 0.
    agentic = whole(row.get("isl")) == 0 if "task" in row else "request_metrics" in row
    return AGENTIC if agentic else FIXED


def workload_name(traits: Traits) -> str:
    if traits["scenario"] != FIXED:
        return "agentic" if traits["scenario"] == AGENTIC else str(traits["scenario"])
    if not (traits.get("isl") and traits.get("osl")):
        return "fixed-length"
    return workload({"isl": traits["isl"], "osl": traits["osl"]})


def layout_name(traits: Traits) -> str:
    """Such as `TP8 EP8 DPA` or `2P TP4 + 1D TP8`, then the KV offload."""

    def worker(role: str) -> str:
        sizes = [
            f"{size.partition('_')[0].upper()}{traits[role + size]}"
            for size in _WORKER_SIZES
            if traits.get(role + size) and (size == "tp" or traits[role + size] != 1)
        ]
        return " ".join(sizes + ["DPA"] * bool(traits.get(f"{role}dp_attention")))

    prefill, decode = traits.get("prefill_num_workers", 1), traits.get("decode_num_workers", 1)
    if not traits["multinode"]:
        name = worker("")
    elif decode:
        name = f"{prefill}P {worker('prefill_')} + {decode}D {worker('decode_')}"
    else:
        name = f"{prefill}x {worker('prefill_')}"
    offload = [traits.get("offload", "none"), traits.get("backend")]
    return name if offload[0] == "none" else f"{name} KV {'-'.join(filter(None, offload))}"


def describe(traits: Traits) -> str:
    """A point in a few words."""
    words = [
        traits.get("prefix") or traits.get("model"),
        *(traits.get(key) for key in ("precision", "gpu", "framework")),
        traits.get("spec") if traits.get("spec") != "none" else None,
        workload_name(traits),
        layout_name(traits),
        f"conc {traits['conc']}",
    ]
    return " ".join(filter(None, words))


def _word(value: object) -> str | None:
    word = text(value).lower()
    return None if word in ("", "unknown") else word
