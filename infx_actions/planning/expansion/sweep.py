"""A sweep: choose configs, expand them, and mark their evals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import Finding, errors, with_levels
from infx_actions.core.text import did_you_mean
from infx_actions.planning.advice.configs import repeated_points, runner_findings
from infx_actions.planning.advice.recipes import recipe_findings, tree_findings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.formats import EVAL_RULES
from infx_actions.planning.configs.model import Config, MatrixJob
from infx_actions.planning.configs.size import require_few_enough_rows
from infx_actions.planning.expansion import eval_marks
from infx_actions.planning.expansion.eval_picks import EvalPolicy
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.fingerprints import with_fingerprint
from infx_actions.planning.expansion.trim import smoke, trimmed

EvalMode = Literal["default", "none", "only", "all", "smoke"]


class SweepRequest(NamedTuple):
    filters: Filters = Filters()
    evals: EvalMode = "default"
    trim: bool = False
    runner_node_filter: str = ""
    # For test-config, which lets that filter match a label too, and reads classic recipes.
    by_name: bool = False
    exp_names: Sequence[str] = ()
    fingerprints: bool = False


class MatrixSweep(NamedTuple):
    jobs: list[MatrixJob]
    findings: list[Finding]


def eval_policy(fleet: Fleet) -> EvalPolicy:
    chosen = fleet.settings.eval_policy
    rules = EVAL_RULES[fleet.oldest_format.eval_rules if chosen == "auto" else chosen]
    return EvalPolicy(fleet.settings, rules, fleet.recipes)


def keys_named(fleet: Fleet, patterns: Sequence[str]) -> list[str]:
    matches = {pattern: fleet.matching(pattern, "*?") for pattern in patterns}
    if unknown := [pattern for pattern, keys in matches.items() if not keys]:
        raise InputError(
            Finding("unknown-config", "error", "", 0, fleet.no_match(p)) for p in unknown
        )
    return list(dict.fromkeys(key for keys in matches.values() for key in keys))


def keys_with(fleet: Fleet, prefixes: Sequence[str], fields: dict[str, Sequence[Any]]) -> list[str]:
    """The keys with one of the prefixes, whose configs have one of each field's values.

    A config too broken to tell is selected, so that it is reported and not dropped.
    """

    def passes(config: Any) -> bool:
        return not isinstance(config, dict) or all(
            not values or type(config.get(field)) is not type(values[0]) or config[field] in values
            for field, values in fields.items()
        )

    return [
        key
        for key, (document, *_) in fleet.sources.items()
        if key.startswith(tuple(prefixes) or "") and passes(document.data[key])
    ]


def unmatched_values(fleet: Fleet, field: str, values: Sequence[str]) -> list[Finding]:
    """Warnings for filter values that no config has, which are probably misspelt."""
    configs = (document.data[key] for key, (document, *_) in fleet.sources.items())
    known = {str(c.get(field)) for c in configs if isinstance(c, dict)} if values else set()
    messages = (
        f"No config has the {field} `{value}`. {did_you_mean(value, known) or 'Check the filter.'}"
        for value in values
        if value not in known
    )
    return [Finding("unknown-config", "warning", "", 0, message) for message in messages]


def build_sweep(fleet: Fleet, keys: Sequence[str], request: SweepRequest) -> MatrixSweep:
    scenarios = request.filters.scenarios
    is_narrowed = any(request.filters._replace(scenarios=(), step_size=0))
    if not (is_narrowed or request.runner_node_filter):
        require_few_enough_rows(fleet, keys, scenarios)
    configs = fleet.sound_configs(keys)
    jobs = expand(configs, request.filters, _node_names(fleet, configs, request))
    jobs = _named(jobs, request.exp_names) if request.exp_names else jobs
    findings = [f for config in configs for f in runner_findings(fleet, config)]
    # Bounds and caps merge points on purpose.
    if not (request.filters.max_conc or request.filters.max_ep):
        findings += repeated_points(jobs)
    if fleet.has_recipes:
        findings += tree_findings(fleet, configs)
        findings += (f for config in configs for f in recipe_findings(fleet, config))
    findings = with_levels(findings, fleet.project.settings.rule_levels)
    if request.by_name and not fleet.has_recipes:
        # Classic rows do not depend on recipes, and reading all of them doubles a sweep's time.
        findings += (f.at_most_warning() for c in configs for f in recipe_findings(fleet, c))
    if errors(findings):
        raise InputError(findings)
    if fleet.has_recipes or request.fingerprints:
        jobs = [with_fingerprint(job, fleet.recipes) for job in jobs]
    has_rows = bool(jobs)
    jobs = _with_evals(jobs, eval_policy(fleet), request)
    if not jobs:
        message = "Nothing is left to run. Loosen the filters, or check `--scenario-type`."
        if has_rows:
            message = "No selected point qualifies for an eval. `infx matrix explain KEY` says why."
        findings.append(Finding("no-jobs", "warning", "", 0, message))
    return MatrixSweep(jobs, findings)


def marked_for_evals(
    jobs: list[MatrixJob], policy: EvalPolicy, everything: bool
) -> list[MatrixJob]:
    """All rows, as `--evals-only` or `--all-evals` marks them."""
    if everything:
        return eval_marks.mark_all(jobs, policy)
    return eval_marks.mark_default(jobs, policy, with_agentic=True)


def _with_evals(
    jobs: list[MatrixJob], policy: EvalPolicy, request: SweepRequest
) -> list[MatrixJob]:
    evals_alone = request.evals in ("only", "all")
    if evals_alone:
        jobs = marked_for_evals(jobs, policy, request.evals == "all")
    elif request.evals != "none":
        jobs = eval_marks.mark_default(jobs, policy)
    if request.evals == "smoke":
        return smoke(jobs)
    if request.trim:
        jobs = eval_marks.without_collisions(trimmed(jobs), policy)
    return eval_marks.selected(jobs) if evals_alone else jobs


def _node_names(
    fleet: Fleet, configs: list[Config], request: SweepRequest
) -> dict[str, list[str]] | None:
    if not (text := request.runner_node_filter):
        return None
    names = {}
    for label in {config.data["runner"] for config in configs}:
        candidates = fleet.runners.labels.get(label, [])
        if request.by_name:
            candidates = [label, *candidates]
        names[label] = [name for name in dict.fromkeys(candidates) if text in name]
    return names


def _named(jobs: list[MatrixJob], names: Sequence[str]) -> list[MatrixJob]:
    counts = Counter(job.exp_name for job in jobs)
    for name, times in Counter(names).items():
        if times > 1:
            raise UsageError(f"--exp-names repeats `{name}`. Give it once.")
        if counts[name] != 1:
            remedy = "Narrow it with --conc." if counts[name] else did_you_mean(name, counts)
            raise UsageError(f"`{name}` names {counts[name]} rows, not one. {remedy}".rstrip())
    return [job for job in jobs if job.exp_name in names]
