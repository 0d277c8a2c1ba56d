"""The working behind one config's DRAM budgets and evals."""

from typing import Any

from infx_actions.core.text import listing
from infx_actions.planning.configs.dram import GB, MIB, Budget
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.sweep import eval_policy, marked_for_evals
from infx_actions.planning.params import ParamsKey
from infx_actions.planning.tables import deployment
from infx_actions.planning.workloads import SCENARIOS


def explain(fleet: Fleet, key: str) -> dict[str, Any]:
    """How a config's DRAM budgets and evals come about, as JSON.

    Evals are as a changelog entry that names this config alone would choose them.
    """
    [config] = fleet.sound_configs([key])
    jobs = marked_for_evals(expand([config], Filters(SCENARIOS)), eval_policy(fleet), False)
    deployments: dict[tuple[int, ParamsKey], list[MatrixJob]] = {}
    for job in jobs:
        deployments.setdefault((id(job.item), job.params_key), []).append(job)
    return {
        "config": key,
        "file": config.document.file,
        "line": config.document.line([key]),
        "format": config.format.name,
        "runner": config.data["runner"],
        "items": [_item(own) for own in deployments.values()],
    }


def _item(jobs: list[MatrixJob]) -> dict[str, Any]:
    """The jobs of one item, at one value of each param."""
    job, item = jobs[0], jobs[0].item
    return {
        "line": item.written.document.line(item.written.path),
        "workload": job.workload_name,
        "deployment": deployment(job),
        "gpus": job.gpu_count,
        "nodes": job.node_count,
        "offloads": job.kv_offloading == "dram",
        "dram": [_budget(field, budget) for field, budget in item.budgets.items()],
        "evals": [
            {"conc": j.concurrencies, "chosen": j.runs_eval, "reason": j.eval_reason} for j in jobs
        ],
    }


def _budget(field: str, budget: Budget) -> dict[str, Any]:
    stated = {name.replace("_", "-"): value for name, value in budget._asdict().items()}
    results = {"capped": budget.capped, "total-gb": budget.total_gb}
    return {"field": field, **stated, **results, "per-rank-gb": budget.per_rank_gb}


def explanation_text(explained: dict[str, Any]) -> str:
    lines = ["{config} ({file}:{line}), {format}, on {runner}".format(**explained)]
    for item in explained["items"]:
        nodes = f", nodes: {item['nodes']}" if item["nodes"] else ""
        lines += ["", "Line {line}: {workload}, {deployment}, GPUs: {gpus}".format(**item) + nodes]
        for budget in item["dram"]:
            lines += _budget_lines(budget)
        if not item["dram"] and item["workload"] == "agentic":
            lines.append(f"  DRAM: {'set by the launcher' if item['offloads'] else 'no offload'}")
        by_outcome: dict[tuple[bool, str], list[int]] = {}
        for choice in item["evals"]:
            chosen = choice["chosen"]
            values = [max(choice["conc"])] if chosen else choice["conc"]
            by_outcome.setdefault((chosen, choice["reason"]), []).extend(values)
        for (chosen, reason), values in by_outcome.items():
            lines.append(f"  {'Eval' if chosen else 'No eval'} at {listing(values, 30)}: {reason}")
    return "\n".join(lines)


def _budget_lines(budget: dict[str, Any]) -> list[str]:
    available, cap = budget["available-mib"], budget["cap-mib"]
    usable = cap if budget["capped"] else available
    limit = f"; the cap of {cap:,} MiB " + ("applies" if budget["capped"] else "does not apply")
    title = "Decode DRAM" if budget["field"].startswith("decode") else "DRAM"
    return [
        f"  {title}: a node has {available:,} MiB{limit if cap else ''}",
        f"    {usable:,} MiB ({usable * MIB / GB:,.1f} GB) x {budget['utilization']} "
        f"x {budget['gpus-used']}/{budget['gpus-per-node']} GPUs = {budget['total-gb']} GB, "
        f"{budget['per-rank-gb']} GB per rank (rounded down)",
    ]
