"""What a plan leaves out or runs twice, so that nobody learns it from a finished sweep."""

from collections.abc import Callable, Iterator

from infx_actions.core.findings import Finding, with_levels
from infx_actions.core.text import listing
from infx_actions.matrix.changes.comparison import Comparison
from infx_actions.matrix.changes.diff import ConfigDiff
from infx_actions.matrix.changes.views import sentence
from infx_actions.matrix.checks import configs as advice
from infx_actions.matrix.checks.recipes import recipe_findings, tree_findings
from infx_actions.matrix.configs.fleet import Fleet
from infx_actions.matrix.configs.runners import label_findings
from infx_actions.matrix.expansion.expand import Filters, expand
from infx_actions.matrix.rows import DEFAULT_SCENARIOS, SCENARIOS, VIDEO, scenario
from infx_actions.plan.entries import Entry
from infx_actions.plan.selection import Selection


def config_advice(comparison: Comparison, selected: list[str]) -> list[Finding]:
    """On selected and touched configs. What the base had too is at most a warning."""
    keys = list(dict.fromkeys([*selected, *comparison.touched]))

    def about(fleet: Fleet) -> list[Finding]:
        configs = [fleet.config(key) for key in keys if key in fleet.sources]
        checks = (advice.runner_findings, recipe_findings)
        return [
            *label_findings(fleet.runners),
            *tree_findings(fleet, configs),
            *(
                finding
                for config in configs
                for check in checks
                for finding in check(fleet, config)
            ),
            *advice.repeated_points(expand(configs, Filters(SCENARIOS))),
        ]

    # A missing recipe would fail a selected config's jobs, whoever lost it.
    needed = (
        f for key in selected for f in recipe_findings(comparison.head, comparison.head.config(key))
    )
    return _unless_inherited(
        comparison, about, {f.message for f in needed if f.rule == "recipe-missing"}
    )


def _unless_inherited(
    comparison: Comparison, about: Callable[[Fleet], list[Finding]], binding: set[str]
) -> list[Finding]:
    findings = with_levels(about(comparison.head), comparison.head.project.settings.rule_levels)
    if all(finding.level != "error" for finding in findings):
        return findings
    old = {(finding.rule, finding.message) for finding in about(comparison.base)}
    old = {(rule, message) for rule, message in old if message not in binding}
    note = "The base has this fault too."
    return [f.at_most_warning(note) if (f.rule, f.message) in old else f for f in findings]


def unlisted(entries: list[Entry], diffs: list[ConfigDiff], fleet: Fleet) -> Iterator[Finding]:
    named = {(key, name) for entry in entries for key in entry.keys for name in entry.scenarios}
    for diff in diffs:
        missed = sorted(name for name in diff.scenarios() if (diff.key, name) not in named)
        if missed and diff.status != "removed":
            message = (
                f"Its points changed ({sentence(diff)}), but no new entry selects its "
                f"{listing(missed)}, so that will not run. `infx changelog add` writes an entry."
            )
            yield fleet.config(diff.key).finding("config-not-listed", "", message, "warning")


def idle_configs(entries: list[Entry], chosen: Selection, fleet: Fleet) -> Iterator[Finding]:
    """Named configs that get no job, or no eval. Broken ones are reported elsewhere."""
    with_evals = {job.key for job in chosen.evals}
    with_jobs = with_evals | {job.key for job in chosen.throughput}
    considered: dict[str, list[str]] = {}
    for job in chosen.considered:
        if scenario(job.row) != VIDEO and job.key not in with_evals:
            considered.setdefault(job.key, []).append(job.eval_reason)
    for key, reasons in considered.items():
        yield advice.no_eval_finding(fleet.config(key), reasons)
    for entry in entries if with_jobs else ():
        for key in entry.keys:
            if key in with_jobs or fleet.config(key).faults:
                continue
            has = list(fleet.config(key).data["scenarios"])
            # Video never runs by default, so naming it outright is surely a mistake.
            lost = key in entry.data["config-keys"] and not {*has} & {*DEFAULT_SCENARIOS}
            message = f"`{key}` gets no job: {why_idle(entry, has)}"
            yield entry.finding("no-jobs", "config-keys", message, "error" if lost else "warning")


def why_idle(entry: Entry, has: list[str]) -> str:
    if not {*has} & {*entry.scenarios}:
        runs = listing(entry.scenarios)
        return f"it has {listing(has)}, and the entry runs {runs}. Set `scenario-type`."
    if entry.has("append-only"):
        return "the change adds no point to it. Take it out of the entry."
    return "only evals were asked for, and it has none. Run its throughput too, or leave it out."
