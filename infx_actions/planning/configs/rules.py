"""The rules that relate one field of a config to another, which a schema explains badly.

Each yields (the path below the item or config, the cause and remedy).
"""

import math
import posixpath
from collections.abc import Iterator
from typing import Any

from infx_actions.core.document import KeyPath
from infx_actions.planning.configs.formats import ROLES, Format
from infx_actions.planning.configs.model import WrittenItem
from infx_actions.planning.configs.runners import CLUSTER
from infx_actions.planning.settings import MatrixSettings
from infx_actions.planning.workloads import FIXED, WORKLOADS

Faults = Iterator[tuple[KeyPath, str]]

_PATH_REMEDY = "Write a relative path with no `.`, `..`, `:`, doubled or trailing `/`."


def is_plain_path(path: str) -> bool:
    odd = path.startswith("/") or ":" in path or {".", ".."} & set(path.split("/"))
    return not odd and posixpath.normpath(path) == path


def config_faults(
    key: str, config: dict[str, Any], format: Format, settings: MatrixSettings
) -> Faults:
    if "*" in key:
        yield (), "A config key may not hold `*`, which is the wildcard. Rename it."
    for field in ("disagg", "kv-p2p-transfer"):
        if config.get(field) and not config["multinode"]:
            yield (field,), f"`{field}` needs `multinode: true`. Set that, or remove it."
    for scenario in settings.cluster_scenarios:
        if scenario in config["scenarios"] and not config["runner"].startswith(CLUSTER):
            yield ("runner",), f"`{scenario}` must run on one cluster. Use a `cluster:` label."
    folder = config.get("srt-recipe-dir")
    if folder is None and format.has_recipe_dir:
        yield (), f"In {format.name} a config needs `srt-recipe-dir`. Add it."
    elif folder and not format.has_recipe_dir:
        yield ("srt-recipe-dir",), f"`srt-recipe-dir` is not part of {format.name}. Remove it."
    elif folder and not is_plain_path(folder):
        yield ("srt-recipe-dir",), f"`srt-recipe-dir` cannot be `{folder}`. {_PATH_REMEDY}"


def item_faults(written: WrittenItem) -> Faults:
    yield from _concurrency(written)
    yield from _placement(written)
    yield from _offloading(written)
    yield from _later_keys(written)
    if written.format.has_recipes:
        yield from _recipes(written)
        yield from _power(written)
    if written.config["multinode"]:
        yield from _roles(written)
        for role in ROLES:
            if role in written.item:
                yield from _worker(written, (role,), written.item[role])
    elif WORKLOADS[written.scenario].makes_tokens:
        yield from _worker(written, (), written.item)


def _concurrency(written: WrittenItem) -> Faults:
    item = written.item
    ends = [key for key in ("conc-start", "conc-end") if key in item]
    if "conc-search" in item:
        for key in [key for key in ("conc-list", *ends) if key in item][:1]:
            yield (key,), f"`conc-search` and `{key}` exclude each other. Keep one form."
    elif "conc-list" in item:
        if ends:
            yield (ends[0],), f"`conc-list` and `{ends[0]}` exclude each other. Keep one form."
        elif _repeats(item["conc-list"]) and not written.format.concurrencies_may_repeat:
            yield ("conc-list",), "`conc-list` repeats a value. Keep each once."
    elif len(ends) < 2:
        yield (), "The item has no concurrencies. Give `conc-list`, or `conc-start` and `conc-end`."
    elif item["conc-start"] > item["conc-end"]:
        yield ("conc-start",), "`conc-start` is above `conc-end`. Swap them."


def _repeats(values: list[int]) -> bool:
    return len(set(values)) < len(values)


def _placement(written: WrittenItem) -> Faults:
    config, item = written.config, written.item
    for field in ("router", "kv-p2p-transfer"):
        if field in config and field in item:
            yield (field,), f"`{field}` stands on the config and on this item. Keep one."
    if config.get("disagg") and config["multinode"] and "kv-p2p-transfer" not in config | item:
        yield (), "`disagg: true` needs `kv-p2p-transfer`. Add it to the config or to every item."


def _offloading(written: WrittenItem) -> Faults:
    item = written.item
    offloads = item.get("kv-offloading") == "dram"
    if offloads and "kv-offload-backend" not in item:
        yield ("kv-offloading",), "`kv-offloading: dram` needs `kv-offload-backend`. Add it."
    if item.get("kv-offloading", "none") == "none" and "kv-offload-backend" in item:
        message = "`kv-offload-backend` needs `kv-offloading: dram`. Set that, or remove it."
        yield ("kv-offload-backend",), message
    if not written.format.dram_fields:
        if "dram-utilization" in written.block:
            yield (), "With `gpus-per-worker` the launcher sizes DRAM. Remove `dram-utilization`."
    elif offloads and "dram-utilization" not in written.block:
        yield ("kv-offloading",), "DRAM offload needs `dram-utilization`. Add it to the block."
    if offloads and written.format.has_recipe_dir and "hardware" in item.get("prefill", ()):
        yield ("prefill", "hardware"), "DRAM offload cannot be sized with `hardware`. Remove one."


def _later_keys(written: WrittenItem) -> Faults:
    remedy = "Remove it, or move the config to a recipe format (see docs/inferencex/recipes.md)."
    parts = [((role,), written.item[role]) for role in ROLES if role in written.item]
    for path, part in [((), written.block), ((), written.item), *parts]:
        for key in sorted(written.format.later_keys.intersection(part)):
            yield (*path, key), f"`{key}` is not part of {written.format.name}. {remedy}"


def _recipes(written: WrittenItem) -> Faults:
    item = written.item
    if written.format.has_recipe_dir and "srt-recipe" not in item:
        yield (), "The item lacks `srt-recipe`. Name a file below `srt-recipe-dir`."
    if not written.format.has_recipe_dir and written.config["multinode"] and "srt-recipe" in item:
        yield ("srt-recipe",), "A multi-node `srt-recipe` needs `srt-recipe-dir`. Add it above."
    for field in ("srt-recipe", "eval-srt-recipe"):
        if field in item and not is_plain_path(item[field].partition(":")[0]):
            yield (field,), f"`{field}` cannot be `{item[field]}`. {_PATH_REMEDY}"


def _power(written: WrittenItem) -> Faults:
    item, block, multinode = written.item, written.block, written.config["multinode"]
    if item.get("power") and not multinode:
        yield ("power",), "`power: true` is for multi-node items. Remove it."
    if item.get("cpu-power") and not item.get("power") and (multinode or written.scenario != FIXED):
        yield ("cpu-power",), "Here `cpu-power` needs `power: true` on several nodes. Remove it."
    if "require-power" in block and written.format.has_recipe_dir and not multinode:
        yield (), "A single-node block cannot have `require-power`. Remove it."
    elif block.get("require-power") and (block["isl"], block["osl"]) != (8192, 1024):
        yield (), "`require-power` is for 8192/1024 only. Remove it from the block."


def _roles(written: WrittenItem) -> Faults:
    item, format = written.item, written.format
    disagg = written.config.get("disagg", False)
    if not disagg and (format.aggregated_keys or "worker" in item):
        allowed = ("worker", "num-nodes")
        needed = format.aggregated_keys or allowed
    else:
        needed = allowed = ("prefill", "decode")
    mode = f"With `disagg: {str(disagg).lower()}` in {format.name}"
    for key in (*ROLES, "num-nodes"):
        if key in needed and key not in item:
            yield (), f"{mode} an item needs `{key}`. Add it."
        elif key in item and key not in allowed:
            yield (key,), f"{mode} an item cannot have `{key}`. Give `{'` and `'.join(needed)}`."
    if "prefill" in item and "decode" in item:
        if ("hardware" in item["prefill"]) != ("hardware" in item["decode"]):
            yield (), "Only one worker has `hardware`. Give it to both or neither."
        if not (item["prefill"]["num-worker"] or item["decode"]["num-worker"]):
            yield ("prefill", "num-worker"), "No worker would run. Raise `num-worker`."


def _worker(written: WrittenItem, path: KeyPath, worker: dict[str, Any]) -> Faults:
    if worker["tp"] % worker.get("dcp-size", 1):
        message = f"`tp` {worker['tp']} is no multiple of `dcp-size` {worker['dcp-size']}."
        yield (*path, "dcp-size"), f"{message} Change one of them."
    if written.format.states_gpus and "gpus-per-worker" not in worker:
        yield path, "Others in this config state `gpus-per-worker`. Add it here too."
    elif worker.get("gpus-per-worker", math.inf) < worker["tp"] * worker.get("pp", 1):
        yield (*path, "gpus-per-worker"), "`gpus-per-worker` is below tp x pp. Raise it."
    if worker.get("dwdp-size", 1) > 1:
        sizes = {worker.get(key, 1) for key in ("tp", "ep", "pp", "dcp-size", "pcp-size")}
        if path != ("prefill",) or sizes != {1} or worker["dp-attn"] or not worker["num-worker"]:
            message = "`dwdp-size` is for a prefill worker with every other size 1 and no dp-attn."
            yield (*path, "dwdp-size"), f"{message} Remove it, or set those."
    for index, setting in enumerate(worker.get("additional-settings", ())):
        name = setting.partition("=")[0]
        if name in written.format.replaced_settings:
            message = f"`{name}=` was replaced. Use `srt-recipe` or `eval-srt-recipe`."
            yield (*path, "additional-settings", index), message
