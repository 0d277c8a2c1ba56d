"""The adapter from an item as written, in any format, to the template of its rows."""

from typing import Any, NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.text import did_you_mean
from infx_actions.planning.configs.aims import read_aim
from infx_actions.planning.configs.dram import Budget, gpus_on_a_node
from infx_actions.planning.configs.model import ConfigItem, Reference, WrittenItem
from infx_actions.planning.configs.nodes import node_count
from infx_actions.planning.configs.own_fields import param_values
from infx_actions.planning.configs.runners import Runners
from infx_actions.planning.configs.served import read_serving
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.rows import Row
from infx_actions.planning.settings import MatrixSettings
from infx_actions.planning.workloads import WORKLOADS

_HEAD = ("image", "model", "model-prefix", "precision", "framework", "runner")
_SIZES = {"pp": 1, "dcp-size": 1, "pcp-size": 1}
_SINGLE_NODE = {"tp": 1, **_SIZES, "ep": 1, "dp-attn": False}


class ConfigContext(NamedTuple):
    """What a config's rows depend on besides the config."""

    runners: Runners
    recipes: RecipeTree
    settings: MatrixSettings


def read_item(written: WrittenItem, context: ConfigContext) -> ConfigItem:
    config, item = written.config, written.item
    row = {key: config.get(key) for key in _HEAD} | _deployment(written)
    row["spec-decoding"] = item.get("spec-decoding", "none")
    references = context.recipes.references(written)
    row |= _optional_fields(written, references)
    stated = config | item
    row |= {key: stated[key] for key in context.settings.extra_fields if key in stated}
    # It sees the fields that are added to `row` below.
    job = Job(row)
    if not config["multinode"]:
        _require_fit(written, job, context.runners)
    budgets = _budgets(written, job, context)
    row |= _scenario_fields(written, budgets, context.settings)
    if written.format.has_recipes:
        for reference in references:
            context.recipes.variants(written, reference)
        if config["multinode"]:
            row["node-count"] = node_count(
                written, job, references, context.recipes, context.runners
            )
    bounds = (item["conc-start"], item["conc-end"]) if "conc-start" in item else None
    concs = tuple(item.get("conc-list", ()))
    params = param_values(written)
    serving, aim = read_serving(written, params), read_aim(written, params)
    template = Job(row, config_key=written.key, serving=serving, aim=aim)
    return ConfigItem(written, template, concs, bounds, budgets, references, params)


def _deployment(written: WrittenItem) -> Row:
    item = written.item
    if not WORKLOADS[written.scenario].makes_tokens:
        return {"gpus": item["gpus"], "dp-attn": False}
    if not written.config["multinode"]:
        stated = {"gpus-per-worker": item["gpus-per-worker"]} if "gpus-per-worker" in item else {}
        return {key: item.get(key, default) for key, default in _SINGLE_NODE.items()} | stated
    prefill = item.get("prefill") or {"num-worker": 1} | item["worker"]
    decode = item.get("decode") or prefill | {"num-worker": 0}
    if "worker" in item:
        decode.pop("additional-settings", None)
    disagg = written.config.get("disagg", False)
    return {"prefill": _with_sizes(prefill), "decode": _with_sizes(decode), "disagg": disagg}


def _with_sizes(worker: dict[str, Any]) -> dict[str, Any]:
    # The first `worker` only keeps the keys in the order that they were written.
    return {**worker, **_SIZES, **worker}


def _optional_fields(written: WrittenItem, references: tuple[Reference, ...]) -> Row:
    stated = written.config | written.block | written.item
    keys = (
        "router",
        "kv-p2p-transfer",
        "kv-offload-backend",
        "power",
        "cpu-power",
        "require-power",
    )
    row = {key: stated[key] for key in keys if stated.get(key)}
    for reference in references:
        if not reference.is_setting:
            row[str(reference.field[0])] = reference.full_name
    return row


def _scenario_fields(
    written: WrittenItem, budgets: dict[str, Budget], settings: MatrixSettings
) -> Row:
    block, workload = written.block, WORKLOADS[written.scenario]
    if workload.is_timed:
        row = {"kv-offloading": written.item.get("kv-offloading", "none")}
        if _has_dram_budget(written, settings):
            row["total-cpu-dram-gb"] = 0
        row |= {field: budget.total_gb for field, budget in budgets.items()}
        return row | {"duration": settings.agentic_duration, "scenario-type": workload.scenario}
    common = {"disagg": written.config.get("disagg", False), "run-eval": False}
    if workload.has_lengths:
        longest = block["isl"] + block["osl"] + settings.model_len_margin
        return {"isl": block["isl"], "osl": block["osl"], "max-model-len": longest} | common
    return {"spec": block["spec"], "set": block["set"], "scenario-type": workload.scenario} | common


def _require_fit(written: WrittenItem, job: Job, runners: Runners) -> None:
    most = runners.most_gpus(job.runner)
    if most and job.gpu_count > most:
        raise _fault(
            written,
            "tp",
            f"The item needs {job.gpu_count} GPUs, but a `{job.runner}` node has {most}. "
            "Use fewer, or make the config multi-node.",
        )


def _has_dram_budget(written: WrittenItem, settings: MatrixSettings) -> bool:
    is_left_to_recipe = written.config["multinode"] and not settings.multi_node_dram
    return bool(written.format.dram_fields) and not is_left_to_recipe


def _budgets(written: WrittenItem, job: Job, context: ConfigContext) -> dict[str, Budget]:
    """The DRAM budgets of a row, by the field that carries each."""
    if written.item.get("kv-offloading") != "dram" or not _has_dram_budget(
        written, context.settings
    ):
        return {}
    label, nodes = job.runner, context.runners.nodes
    node = nodes.get(label)
    if not (node and node.dram_mib):
        hint = (not node and did_you_mean(label, nodes)) or "Add it to the runners file."
        message = f"DRAM offload needs the `available-cpu-dram-mib` of `{label}`. {hint}"
        raise _fault(written, "kv-offloading", message)
    budgets = {}
    for field, role in written.format.dram_fields.items():
        if role == "decode" and not job.disagg:
            continue
        gpus = job.workers[role == "decode"].gpus
        used = gpus_on_a_node(gpus, node.gpus) if job.is_multinode else gpus
        if used is None:
            message = (
                f"A worker of {gpus} GPUs neither divides nor fills nodes of {node.gpus}, so it "
                "has no share of DRAM. Change its size."
            )
            raise _fault(written, role, message)
        share = written.block["dram-utilization"]
        budgets[field] = Budget(
            node.dram_mib, context.settings.dram_cap_mib, share, used, node.gpus
        )
        if not budgets[field].total_gb:
            message = f"At `dram-utilization` {share} the DRAM budget is 0 GB. Raise it."
            raise _fault(written, "kv-offloading", message)
    return budgets


def _fault(written: WrittenItem, field: str, message: str) -> InputError:
    return InputError([written.finding("schema", [field], message)])
