"""What a local run sweeps when no config is named: the working tree's change."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.change import open_change
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import listing
from infx_actions.planning.diff.diff import diffs
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.touched import last_commit_if_unedited, why_untouched


class ChangeToRun(NamedTuple):
    # As `infx plan` gives it, if that selects a config.
    plan: PlanJson | None
    jobs: Sequence[Job]
    # The configs of that plan, or else those that were edited. Empty if nothing is to run.
    config_keys: list[str]
    explanation: str
    findings: list[Finding]


def change_to_run(root: Path, base_ref: str | None) -> ChangeToRun:
    if not (root / ".git").exists():
        return ChangeToRun(None, [], ["*"], "This is no git repository, so every config runs.", [])
    change = open_change(root, base_ref, None)
    subject = "The working tree's change"
    if not base_ref and (last := last_commit_if_unedited(change)):
        change, subject = last, "The last commit"
    analysis = analyse(change)
    if analysis.entries:
        plan, jobs = analysis.plan(), analysis.jobs()
        explanation = f"{subject} adds to the changelog, so the configs that it names run."
        if implied := [f"`{e.position}`" for e in analysis.entries if not e.is_written]:
            first = explanation if len(implied) < len(analysis.entries) else ""
            explanation = f"{first} {subject} touches {listing(implied, 5)}.".strip()
        keys = list(dict.fromkeys(job.config_key for job in jobs))
        if not keys:
            raise UsageError(f"{subject} adds only entries that run nothing. Give --config-keys.")
        return ChangeToRun(plan, jobs, keys, explanation, analysis.findings)
    if faults := errors([*analysis.findings, *analysis.comparison.edit_faults()]):
        raise InputError(faults)
    if (fleet := analysis.comparison.head).settings.sweep_touched:
        remedy = f"To run a config anyway, give --config-keys: {listing(fleet.keys, 5)}."
        return ChangeToRun(None, [], [], f"{why_untouched(fleet)} {remedy}", [])
    if keys := [diff.key for diff in diffs(analysis.comparison) if diff.status != "removed"]:
        explanation = f"{subject} has no changelog entry, so the configs that it edits run."
        return ChangeToRun(None, [], keys, explanation, [])
    raise UsageError(
        f"{subject} adds no changelog entry and edits no config. Name what to run with "
        f"--config-keys: {listing(analysis.comparison.head.keys, 5) or 'there is no config yet'}."
    )
