"""`changelog check`: every rule, on one change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from infx_actions.checks.changelog import dashboard, history_rules, text_rules
from infx_actions.checks.changelog.links import (
    PullLink,
    find_repository,
    link_findings,
)
from infx_actions.checks.changelog.scripts import script_findings
from infx_actions.core.change import Change
from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding, Level, errors, in_reading_order, with_levels
from infx_actions.core.policy import with_base_policy
from infx_actions.planning.plan.log_change import LogFiles
from infx_actions.planning.plan.planner import Analysis, analyse
from infx_actions.planning.recipes.binding import binding_findings

_REPAIRABLE = {
    "yaml-syntax",
    "duplicate-key",
    "history-changed",
    "history-reformatted",
    "not-at-end",
    "final-newline",
    "encoding",
}


class CheckOptions(NamedTuple):
    changelog_file: str | None = None
    pr_number: int | None = None
    # OWNER/NAME, where the caller knows it.
    repository: str = ""
    allow_revert: bool = False
    after_merge: bool = False


class Checked(NamedTuple):
    analysis: Analysis
    findings: list[Finding]


def check_change(change: Change, options: CheckOptions) -> Checked:
    analysis, findings = _check(change, options)
    if not options.after_merge:
        findings = with_base_policy(change, findings, lambda other: _check(other, options).findings)
    return Checked(analysis, in_reading_order(findings))


def _check(change: Change, options: CheckOptions) -> Checked:
    analysis = analyse(change, changelog_file=options.changelog_file)
    files, log, levels = analysis.files, analysis.log, change.head.settings.rule_levels
    substance: list[Finding] = []
    style = [
        *text_rules.encoding(files),
        *text_rules.final_newline(files, analysis.comparison.head.has_recipes),
    ]
    if log:
        pull = None
        if options.pr_number:
            repository = find_repository(change, files.base, files.head, options.repository)
            pull = PullLink(repository, options.pr_number)
        substance += history_rules.repeated_keys(log)
        if not options.allow_revert:
            substance += history_rules.rewritten(log)
            style += history_rules.reordered(log)
        style += [*history_rules.misplaced(log), *history_rules.reformatted(log)]
        style += [*text_rules.cut_descriptions(log), *link_findings(log, pull)]
    if not errors(analysis.findings):
        style += dashboard.lost_points(analysis)
    style = with_levels(style, levels)
    if options.after_merge or files.head == files.base:
        style = [finding.at_most_warning() for finding in style]
    scripts = with_levels(script_findings(analysis), levels)
    if options.after_merge:
        # The plan's other jobs can still run.
        scripts = [finding.at_most_warning() for finding in scripts]
    planned = _guarding_results(analysis, levels)
    findings = [*planned, *with_levels(substance, levels), *scripts, *style]
    return Checked(analysis, _naming_the_repair(findings, change, files))


def _guarding_results(analysis: Analysis, levels: Mapping[str, Level]) -> Iterator[Finding]:
    """The plan's findings, as errors where its sweep would fail, mislabel or lose results.

    Such a plan can still be made and looked at. It is this check that keeps it from running.
    """
    swept = {key for entry in analysis.entries for key in entry.keys}
    jobs = [*analysis.selection.throughput, *analysis.selection.evals]
    unbound = binding_findings(jobs, analysis.comparison.head.recipes)
    yield from with_levels(unbound, levels)
    said = {(finding.subject, finding.cause) for finding in unbound}
    for finding in analysis.findings:
        if finding.rule == "recipe-variant" and (finding.subject, finding.cause) in said:
            continue
        is_mislabelled = finding.rule == "recipe-mismatch" and finding.subject in swept
        if is_mislabelled or finding.rule == "evals-only-mixed":
            yield replace(finding, level=levels.get(finding.rule, "error"))
        else:
            yield finding


def _naming_the_repair(findings: list[Finding], change: Change, files: LogFiles) -> list[Finding]:
    """The findings, each recommending `changelog fix` if a trial of that repairs it."""

    def is_repairable(finding: Finding) -> bool:
        return finding.file == files.path and finding.rule in _REPAIRABLE

    if not any(map(is_repairable, findings)):
        return findings
    from infx_actions.checks.changelog.editing import fixed

    try:
        if fixed(change, files, "").data == files.head:
            return findings
    except InfxError:
        return findings
    hint = "`infx changelog fix` does this for you."
    return [replace(f, message=f"{f.message} {hint}") if is_repairable(f) else f for f in findings]
