"""Things about sound configs that run, but probably not as their author meant."""

from collections.abc import Hashable, Iterable, Iterator

from infx_actions.core.findings import Finding
from infx_actions.core.text import did_you_mean, listing
from infx_actions.matrix.checks.recipes import recipe_findings, tree_findings
from infx_actions.matrix.configs.fleet import Fleet
from infx_actions.matrix.configs.model import Config, Item, MatrixJob
from infx_actions.matrix.configs.runners import CLUSTER, family, label_findings
from infx_actions.matrix.expansion.expand import Filters, expand
from infx_actions.matrix.rows import SCENARIOS, concurrencies, shape, topology

_AT_A_GLANCE = ("image", "model", "model-prefix", "runner", "framework", "spec-decoding", "dp-attn")


def runner_findings(fleet: Fleet, config: Config) -> list[Finding]:
    if config.faults or fleet.runners.knows(label := config.data["runner"]):
        return []
    # A near spelling of other hardware would be worse advice than none.
    labels = fleet.runners.labels
    alike = [name for name in labels if family(name) == family(label)]
    nearest = alike or labels
    remedy = did_you_mean(CLUSTER + label if CLUSTER + label in labels else label, nearest)
    remedy = remedy or "Add it there."
    message = f"`{label}` is no label of the runners file, so its jobs may queue for ever. {remedy}"
    return [config.finding("unknown-runner", "runner", message, "warning")]


def repeated_points(jobs: Iterable[MatrixJob]) -> Iterator[Finding]:
    # A whole shape is slow to work out, so only rows that are alike at a glance are compared.
    alike: dict[tuple[int, Hashable], list[MatrixJob]] = {}
    for job in jobs:
        worker = job.row.get("prefill", job.row)
        glance = (*map(job.row.get, _AT_A_GLANCE), *map(worker.get, ("tp", "ep", "num-worker")))
        for value in concurrencies(job.row):
            alike.setdefault((value, glance), []).append(job)
    first: dict[tuple[str, int], str] = {}
    repeats: dict[tuple[int, str], tuple[Item, list[int]]] = {}
    for (value, _), group in alike.items():
        for job in group if len(group) > 1 else ():
            if (point := (shape(job.row), value)) in first:
                repeats.setdefault((id(job.item), first[point]), (job.item, []))[1].append(value)
            first.setdefault(point, job.key)
    for (_, key), (item, values) in repeats.items():
        where = "twice" if key == item.written.key else f"here and in `{key}`"
        message = (
            f"{topology(item.template)} runs concurrency {listing(sorted(set(values)))} {where}, "
            "which costs a second job. Keep one."
        )
        yield item.written.finding("duplicate-point", (), message, "warning")


def config_findings(fleet: Fleet, config: Config) -> list[Finding]:
    """All that can be said of one config alone, bar repeated points."""
    return [*config.faults, *runner_findings(fleet, config), *recipe_findings(fleet, config)]


def fleet_findings(fleet: Fleet, keys: Iterable[str]) -> list[Finding]:
    configs = [fleet.config(key) for key in keys]
    return [
        *label_findings(fleet.runners),
        *tree_findings(fleet, configs),
        *(finding for config in configs for finding in config_findings(fleet, config)),
        *repeated_points(expand(configs, Filters(SCENARIOS))),
    ]


def no_eval_finding(config: Config, reasons: Iterable[str]) -> Finding:
    because = "; ".join(list(dict.fromkeys(reasons))[-3:])
    remedy = (
        "Give it an entry of its own if it needs one."
        if "`" in because
        else "Add a point that qualifies if it needs one."
    )
    return config.finding("no-eval", "", f"It gets no eval: {because}. {remedy}", "warning")
