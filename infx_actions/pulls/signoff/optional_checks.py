"""Checks 16 to 18, which apply only where the settings or the checklist have them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import listing
from infx_actions.planning.advice.recipes import agreement_findings
from infx_actions.planning.configs.runners import family
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.pulls.signoff.baseline_checks import removed_points, retuned_points
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.rule_checks import located, objections, unless_unread
from infx_actions.pulls.signoff.settings import SignoffSettings
from infx_actions.pulls.signoff.signer_checks import attested
from infx_actions.pulls.signoff.verdict import Result, gravest, some

# Each of these checks, and the optional submission rules that it needs.
LINT_RULES = {16: (), 17: ("dynamo-metrics",), 18: ("stream-interval", "pinned-orchestration")}


def applicable_checks(settings: SignoffSettings, checklist: str) -> list[int]:
    """The optional checks that apply.

    `checklist` is the text of the whole file, since not every check has an item.
    """
    signs = {number: settings.items.get(str(number)) for number in LINT_RULES}
    return [
        number
        for number, sign in signs.items()
        if number in settings.optional_checks or (sign and re.search(sign, checklist))
    ]


def recipe_faults(comparison: Comparison, submitted: Iterable[str]) -> list[Finding]:
    """Where configs and their recipes disagree: errors, but warnings if the base did so too."""
    head, base = comparison.head, comparison.base
    changed = comparison.change.changed_files()
    keys = {*submitted, *comparison.edited}
    faults = []
    for key in sorted({*keys, *comparison.touched} & head.sources.keys()):
        config = head.config(key)
        recipes = {head.recipes.path(r.path) for item in config.items for r in item.recipes}
        if key in keys or config.faults or recipes & changed:
            before = agreement_findings(base, base.config(key)) if key in base.sources else []
            old = {(finding.rule, finding.cause) for finding in before}
            faults += [
                replace(
                    finding, level="warning" if (finding.rule, finding.cause) in old else "error"
                )
                for finding in agreement_findings(head, config)
            ]
    return faults


def check_overview(case: Case) -> Result:
    pairs = dict.fromkeys(
        f"`{job.model_prefix}` on {engine}"
        for job in case.submission.jobs
        if (engine := case.rules.upstream_engine(job.framework))
        and any(fnmatchcase(family(job.runner), p) for p in case.settings.overview_hardware)
    )
    if not pairs:
        return Result("N/A", "The change submits no vLLM or SGLang config on NVIDIA's hardware.")
    claim = "that NVIDIA's recipes overview lists each model with a published recipe"
    return _left_to_signer(case, 16, claim, f"Submitted: {listing(pairs)}. The page is not opened.")


def check_metrics(case: Case) -> Result:
    review, rule = case.submission.review, "dynamo-metrics"
    results = list(objections(case, 17, rule))
    notes = [note for note in review.notes if note.rule == rule]
    unseen = some(note.text for note in notes if note.kind == "unseen")
    if unseen and not re.search(r"(?i)metrics|指标", case.signed.details):
        remedy = "Set `publish_metrics: true`, or say in the detail section what publishes them."
        results.append(Result("FAIL", f"Not verified: {unseen} {remedy}"))
    if evidence := some(note.text for note in notes):
        claim = "that the pinned Dynamo build publishes its metrics"
        results.append(_left_to_signer(case, 17, claim, evidence))
    return gravest([*results, unless_unread(case, "The change submits no Dynamo TRT-LLM config.")])


def _recipes_agree(case: Case) -> Iterator[Result]:
    submission = case.submission
    if new := errors(submission.recipe_faults):
        yield Result("FAIL", located(new))
    elif submission.recipe_faults:
        yield Result("WARN", f"The base has this already: {located(submission.recipe_faults)}")
    elif any(d.job and d.has_recipe for d in submission.review.deployments):
        yield Result("PASS", "The recipes in this repository agree with their configs.")


def _by_rule(rule: str) -> Callable[[Case], Iterator[Result]]:
    def part(case: Case) -> Iterator[Result]:
        yield from objections(case, 18, rule)
        notes = [note for note in case.submission.review.notes if note.rule == rule]
        if unseen := some((note.text for note in notes if note.kind == "unseen"), 1):
            yield Result("ATTESTED", unseen)
        if verified := some((note.text for note in notes if note.kind == "verified"), 1):
            yield Result("PASS", verified)

    return part


# The parts of Check 18 that code decides, and those that it leaves to the signer. To decide one
# more, move it from the second table to the first.
_DECIDED_PARTS: dict[str, Callable[[Case], Iterator[Result]]] = {
    "a, b": _recipes_agree,
    "d": _by_rule("pinned-orchestration"),
    "g": removed_points,
    "h": retuned_points,
    "i": _by_rule("stream-interval"),
}
_ATTESTED_PARTS = {
    "c": "new images exist",
    "e": "a dispatch's target accepts its event",
    "f": "the changelog's description is true",
}


def check_consistency(case: Case) -> Result:
    submission = case.submission
    results = [
        result._replace(reason=f"({letter}) {result.reason}")
        for letter, part in _DECIDED_PARTS.items()
        for result in part(case)
    ]
    if objected := [result for result in results if result.status in ("FAIL", "WARN")]:
        return gravest(objected)
    if submission.faults:
        return Result("FAIL", "Not verified: the change cannot be planned; see Check 1.")
    if not (submission.review.deployments or submission.edits_configs):
        return unless_unread(case, "The change touches no config, recipe or script.")
    claim = "that " + "; ".join(f"({letter}) {text}" for letter, text in _ATTESTED_PARTS.items())
    return _left_to_signer(case, 18, claim, " ".join(result.reason for result in results))


def _left_to_signer(case: Case, check: int, claim: str, evidence: str) -> Result:
    """Where the checklist has no item for a check, the sign-off as a whole answers for it."""
    if case.items_of(check):
        return attested(case, check, claim, evidence)
    return Result("ATTESTED", f"With the sign-off, the signer attests {claim}. {evidence}".strip())
