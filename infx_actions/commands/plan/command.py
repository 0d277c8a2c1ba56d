"""`infx plan`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import (
    Command,
    base_ref_option,
    changelog_file_option,
    format_option,
    from_event_option,
    head_ref_option,
)
from infx_actions.commands.console.output import emit, say, table, warn
from infx_actions.core.change import Change, open_change
from infx_actions.core.errors import UsageError
from infx_actions.core.files import read_bytes, write_json
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import find_root
from infx_actions.planning.plan.own_fingerprints import (
    parse_fingerprints,
    require_covered,
    with_own_fingerprints,
)
from infx_actions.planning.plan.planner import Analysis, Scope, analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.planning.plan.touched import last_commit_if_unedited, why_untouched
from infx_actions.planning.tables import sweep_table, totals


@click.command("plan", cls=Command)
@base_ref_option
@head_ref_option
@changelog_file_option
@click.option("--trim-conc", is_flag=True, help="Keep each deployment's lowest concurrency.")
@click.option("--all-evals", is_flag=True, help="Run every eval, and keep throughput.")
@click.option("--evals-only", is_flag=True, help="Drop throughput.")
@click.option("--repository", help="OWNER/NAME: skip entries that link to another repository.")
@click.option("--pull-request", type=int, help="Keep such an entry if it links to this number.")
@click.option("--due", is_flag=True, help="In place of a change, what a nightly run would measure.")
@from_event_option
@click.option("--output", type=click.Path(path_type=Path), help="Also write the plan to this file.")
@click.option(
    "--fingerprints", type=click.Path(path_type=Path), help="The output of `infx dispatch bind`."
)
@format_option
def command(
    base_ref: str | None,
    head_ref: str | None,
    changelog_file: str | None,
    repository: str | None,
    pull_request: int | None,
    due: bool,
    from_event: bool,
    output: Path | None,
    fingerprints: Path | None,
    output_format: str,
    **modifiers: bool,
) -> None:
    """The jobs of a change: the configs that it touches, or that its entries name.

    On the main branch with nothing edited, the change is the last commit.
    """
    root = find_root()
    is_scheduled = from_event and os.environ.get("GITHUB_EVENT_NAME") == "schedule"
    if due and (base_ref or head_ref):
        raise UsageError("--due plans the last commit as a whole, and no change. Give no ref.")
    if due or (is_scheduled and not base_ref):
        from infx_actions.sweeps.nightly.due import nightly_analysis

        analysis = nightly_analysis(root, Modifiers(**modifiers))
        findings = analysis.findings
    else:
        change = _change(root, base_ref, head_ref, from_event)
        scope = Scope(repository, pull_request) if repository else None
        analysis = analyse(change, Modifiers(**modifiers), changelog_file, scope)
        findings = [*analysis.findings, *_unplanned(analysis)]
    plan = analysis.plan()
    if fingerprints:
        own = parse_fingerprints(read_bytes(fingerprints), str(fingerprints))
        require_covered(plan, own, str(fingerprints))
        plan = with_own_fingerprints(plan, own)
    warn("Plan", findings)
    if output:
        write_json(output, plan)
    emit(output_format, plan, lambda: _readable(analysis))


def _change(root: Path, base_ref: str | None, head_ref: str | None, from_event: bool) -> Change:
    if from_event:
        from infx_actions.github.change import change_from_event

        base_ref, head_ref, _, _ = change_from_event(Git(root), os.environ, base_ref, head_ref)
    change = open_change(root, base_ref, head_ref)
    if not base_ref and (last := last_commit_if_unedited(change)):
        say(f"Nothing differs from {change.base_ref}, so this is the plan of its last commit.")
        return last
    return change


def _readable(analysis: Analysis) -> str:
    # Only a table needs the history, which is slow to load.
    from infx_actions.jobs.cost.estimate import estimate_in

    jobs = analysis.selection.throughput + analysis.selection.evals
    if not jobs:
        return totals(jobs)
    cost = estimate_in(analysis.comparison.change.head, jobs)
    return f"{table(*sweep_table(jobs))}\n\n{totals(jobs)}\n{cost}"


def _unplanned(analysis: Analysis) -> list[Finding]:
    if not (log := analysis.log):
        return []
    message = "This old entry was edited, which plans nothing. Append a new entry instead."
    findings = [
        log.head.finding("history-changed", [i], message, "warning") for i in log.alignment.edited
    ]
    if analysis.entries or log.alignment.added:
        return findings
    if (fleet := analysis.comparison.head).settings.sweep_touched:
        findings.append(Finding("no-entries", "notice", "", 0, why_untouched(fleet)))
    else:
        message = "The change adds no entry, so nothing runs. `infx changelog add` writes one."
        findings.append(log.head.finding("no-entries", (), message, "notice"))
    return findings
