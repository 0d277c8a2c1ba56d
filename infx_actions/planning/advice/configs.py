"""Things about sound configs that run, but probably not as their author meant."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

from infx_actions.core.findings import Finding
from infx_actions.core.text import did_you_mean, listing
from infx_actions.planning.advice.recipes import recipe_findings, tree_findings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import Config, ConfigItem, MatrixJob
from infx_actions.planning.configs.runners import CLUSTER, family, label_findings
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.job import Job
from infx_actions.planning.workloads import SCENARIOS

_PRECISION = re.compile(r"(?:nv|mx)?(?:fp|bf|int)[0-9]{1,2}|w[0-9]{1,2}a[0-9]{1,2}")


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
    return [config.finding("unknown-runner", "runner", message, "warning", label)]


def precision_findings(config: Config) -> list[Finding]:
    """A precision that the key contradicts. A key's `nvfp4` is a kind of `fp4`, which agrees."""
    if config.faults:
        return []
    precision, words = config.data["precision"], re.split("[-_.]", config.key.lower())
    named = [word for word in words if _PRECISION.fullmatch(word)]
    is_spelled_out = f"-{precision}-" in f"-{config.key}-"
    if not named or is_spelled_out or any(word.endswith(precision) for word in named):
        return []
    message = (
        f"`precision` is `{precision}`, but the key says `{named[0]}`. Results are grouped by "
        "`precision`, so these would form another curve. Correct one of the two."
    )
    return [config.finding("precision-mismatch", "precision", message, "warning", precision)]


def _glance(job: Job) -> Hashable:
    engine = (job.image, job.model, job.framework, job.spec_decoding)
    return (
        *engine,
        job.isl,
        job.kv_offloading,
        *((w.replicas, w.tp, w.ep, w.dp_attention) for w in job.workers),
    )


def repeated_points(jobs: Iterable[MatrixJob]) -> Iterator[Finding]:
    # A whole shape is slow to work out, so only rows that are alike at a glance are compared.
    alike: dict[tuple[int, str, Hashable], list[MatrixJob]] = {}
    item: ConfigItem | None = None
    glance: Hashable = ()
    for job in jobs:
        # The jobs of an item follow each other, and differ in nothing that the glance holds.
        if job.item is not item:
            item, glance = job.item, _glance(job.item.template)
        for value in job.concurrencies:
            alike.setdefault((value, job.runner, glance), []).append(job)
    first: dict[tuple[str, int], str] = {}
    repeats: dict[tuple[int, str], tuple[ConfigItem, list[int]]] = {}
    for (value, *_), group in alike.items():
        for job in group if len(group) > 1 else ():
            if (point := (job.shape, value)) in first:
                repeats.setdefault((id(job.item), first[point]), (job.item, []))[1].append(value)
            first.setdefault(point, job.config_key)
    for (_, key), (item, values) in repeats.items():
        where = "twice" if key == item.written.key else f"here and in `{key}`"
        message = (
            f"{item.template.topology} runs concurrency {listing(sorted(set(values)))} {where}, "
            "which costs a second job. Keep one."
        )
        cause = f"{key} {item.template.parallelism} {sorted(set(values))}"
        yield item.written.finding("duplicate-point", (), message, "warning", cause)


def advice_on(fleet: Fleet, keys: Iterable[str]) -> list[Finding]:
    """Every check of this folder, on the runners file and on those of the configs that exist."""
    configs = [fleet.config(key) for key in keys if key in fleet.sources]
    findings = [*label_findings(fleet.runners), *tree_findings(fleet, configs)]
    for config in configs:
        findings += runner_findings(fleet, config)
        findings += precision_findings(config)
        findings += recipe_findings(fleet, config)
    return [*findings, *repeated_points(expand(configs, Filters(SCENARIOS)))]


def fleet_findings(fleet: Fleet, keys: Sequence[str]) -> list[Finding]:
    faults = [fault for key in keys for fault in fleet.config(key).faults]
    return faults + advice_on(fleet, keys)
