"""What a recipe states about a deployment, and where that contradicts a row."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.matrix.recipes.tree import Variant
from infx_actions.matrix.rows import Row, concurrencies, is_multinode, worker_gpus

# Each engine's names for a size, with `_` written as `-`.
_SIZE_ARGUMENTS = {
    "tp": ("tensor-parallel-size", "tp-size", "tp"),
    "pp": ("pipeline-parallel-size", "pp-size"),
    "dcp-size": ("decode-context-parallel-size", "dcp-size"),
    "ep": ("expert-parallel-size", "ep-size", "moe-expert-parallel-size"),
}
_POINT_VARIABLES = {
    "CONC": "conc",
    "KV_OFFLOADING": "kv-offloading",
    "TOTAL_CPU_DRAM_GB": "total-cpu-dram-gb",
}


class Conflict(NamedTuple):
    what: str
    in_recipe: object
    in_config: object


class _Role(NamedTuple):
    arguments: dict[str, Any]
    workers: Any
    gpus: Any


def identity_conflicts(recipe: dict[str, Any], row: Row) -> Iterator[Conflict]:
    """Images and models. A bare name is an alias that only the launcher can resolve."""
    for keys in (("model", "container"), ("identity", "container", "image")):
        image = dig(recipe, *keys)
        if _is_name(image) and not _same_image(image, row["image"]):
            yield Conflict(".".join(keys), image, row["image"])
    # The frontend may run another program, but not another build of the same image.
    image = dig(recipe, "frontend", "container_image")
    same_program = _is_name(image) and _parts(image)[0] == _parts(row["image"])[0]
    if same_program and not _same_image(image, row["image"]):
        yield Conflict("frontend.container_image", image, row["image"])
    for keys in (("model", "path"), ("identity", "model", "repo")):
        model = dig(recipe, *keys)
        if _is_name(model) and model.removeprefix("hf:").lower() != row["model"].lower():
            yield Conflict(".".join(keys), model, row["model"])


def deployment_conflicts(recipe: dict[str, Any], row: Row) -> Iterator[Conflict]:
    """Parallelism, and on one node the point that the recipe was written for."""
    if not is_multinode(row):
        for variable, field in _POINT_VARIABLES.items():
            stated = dig(recipe, "benchmark", "env", variable)
            if stated is not None and field in row and str(stated) != str(row[field]):
                yield Conflict(variable, stated, row[field])
        workers = {"agg": row} if "tp" in row else {}
    elif row["decode"]["num-worker"]:
        workers = {"prefill": row["prefill"], "decode": row["decode"]}
    else:
        workers = {"agg": row["prefill"]}
    for name, worker in workers.items():
        for what, stated, wanted in _role_conflicts(_role(recipe, name), worker):
            yield Conflict(what if name == "agg" else f"{name} {what}", stated, wanted)


def unlisted_concurrencies(recipe: dict[str, Any], row: Row) -> list[int]:
    """The row's concurrencies that a recipe with a list of its own would not run."""
    stated = re.findall(r"[0-9]+", str(dig(recipe, "benchmark", "concurrencies") or ""))
    return [value for value in concurrencies(row) if stated and str(value) not in stated]


def variants_for(variants: list[Variant], row: Row) -> list[Variant]:
    """Of the variants that a reference selects, those that fit a row."""
    if len(variants) < 2 or is_multinode(row):
        return variants
    fitting = [v for v in variants if not any(deployment_conflicts(v.data, row))]
    # Recipes often leave these two unsaid, so they only break ties.
    for trait, wanted in (
        (_uses_dp, row["dp-attn"]),
        (_speculates, row["spec-decoding"] != "none"),
    ):
        fitting = [v for v in fitting if trait(_role(v.data, "agg").arguments) == wanted] or fitting
    return fitting


def _role_conflicts(role: _Role, worker: Row) -> Iterator[Conflict]:
    replicas = _number(role.arguments, "data-parallel-size") or 1
    for field, names in _SIZE_ARGUMENTS.items():
        stated, wanted = _number(role.arguments, *names), worker.get(field, 1)
        if not stated or stated == wanted:
            continue
        # vLLM writes TP8 with DP attention as 8 replicas of TP1; SGLang counts PCP ranks in TP.
        if field != "tp" or wanted not in (stated * replicas, stated / worker.get("pcp-size", 1)):
            yield Conflict(field, stated, wanted)
    counted = worker.get("num-worker")
    if type(role.workers) is int and counted not in (None, role.workers, role.workers * replicas):
        yield Conflict("num-worker", role.workers, counted)
    if type(role.gpus) is int and "num-worker" not in worker and role.gpus != worker_gpus(worker):
        yield Conflict("GPUs", role.gpus, worker_gpus(worker))


def _role(recipe: dict[str, Any], name: str) -> _Role:
    """A role from `roles` (schema 2), or from `backend` and `resources` (before it)."""
    role = dig(recipe, "roles", name)
    engine = f"{dig(recipe, 'backend', 'type') or 'sglang'}_config"
    older = dig(recipe, "backend", engine, "aggregated" if name == "agg" else name)
    written = dig(role, "args") or older
    arguments = written if isinstance(written, dict) else {}
    return _Role(
        {key.lstrip("-").replace("_", "-"): value for key, value in arguments.items()},
        dig(role, "workers") or dig(recipe, "resources", f"{name}_workers"),
        dig(role, "gpus"),
    )


def _number(arguments: dict[str, Any], *names: str) -> int | None:
    texts = (str(arguments.get(name)) for name in names)
    return next((int(text) for text in texts if text.isdecimal() and len(text) < 10), None)


def _uses_dp(arguments: dict[str, Any]) -> bool:
    switched = arguments.get("enable-dp-attention") or arguments.get("enable-attention-dp")
    return bool(switched) or (_number(arguments, "data-parallel-size", "dp-size") or 1) > 1


def _speculates(arguments: dict[str, Any]) -> bool:
    return any("speculative" in name and value for name, value in arguments.items())


def _is_name(value: Any) -> bool:
    if not isinstance(value, str) or value.startswith(("/", "$", "@", ".")):
        return False
    return ("/" in value or "#" in value) and not value.endswith(".sqsh")


def _parts(image: str) -> tuple[str, str, str]:
    """(repository, tag, digest). Enroot writes the first `/` as `#`."""
    name, _, digest = image.replace("#", "/").removeprefix("docker.io/").partition("@")
    repository, _, tag = name.rpartition(":") if ":" in name.rpartition("/")[2] else (name, "", "")
    return repository, tag, digest


def _same_image(first: str, second: str) -> bool:
    pairs = list(zip(_parts(first), _parts(second), strict=True))
    if all(pairs[2]):
        return pairs[2][0] == pairs[2][1]
    return all(one == other for one, other in pairs[:2])
