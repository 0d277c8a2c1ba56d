"""`infx history`."""

import os
from collections import Counter
from pathlib import Path

import click

from infx_actions.commands.console.options import Group, dry_run_option, format_option
from infx_actions.commands.console.result_options import PATH
from infx_actions.commands.console.summary import finish
from infx_actions.commands.history.losses import tell_of_losses
from infx_actions.commands.history.page import page
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.tables import Table
from infx_actions.core.text import listing, plural
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import (
    HistoryFile,
    in_utc,
    is_called,
    is_in_future,
    name_prefix,
    run_name,
)
from infx_actions.measurements.history.marks import MarkKind
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.pulls.reuse.settings import merge_workflow
from infx_actions.pulls.status.merged import acceptance_of_merge
from infx_actions.sweeps.recording.merges import merge_results, require_merge
from infx_actions.sweeps.recording.rows import imported_runs, kept_rows
from infx_actions.sweeps.results.baselines import local_run_date, result_files
from infx_actions.sweeps.results.files import read_results
from infx_actions.sweeps.stored.runs import Run

_TITLE = "History"


@click.group(cls=Group)
def command() -> None:
    """List, plot, add to and correct the branch that keeps each merge's measurements."""


command.add_command(page)


@command.command("list")
@format_option
def list_runs(output_format: str) -> int:
    """The runs that the history holds, as of the last `git fetch`."""
    findings: list[Finding] = []
    counts: Counter[Origin] = Counter()
    branch = _branch(local_project())
    for origin, entries in branch.read(findings):
        counts[origin] += len(entries)
    accepted = set(map(run_name, branch.marked("accepted")))
    withdrawn = sorted(set(map(run_name, branch.marked("withdrawn"))))
    runs, cells = [], []
    for run, count in counts.items():
        name = run_name(name_prefix(run))
        facts = {"date": run.date, "commit": run.commit, "run-id": run.run_id or None}
        runs.append({"name": name, **facts, "results": count, "accepted": name in accepted})
        mark = "accepted" if name in accepted else ""
        cells.append([run.date, run.commit[:12], str(run.run_id or ""), str(count), mark])
    table = Table("Runs", ["Date", "Commit", "Run", "Results", "Mark"], cells)
    lines = [f"The history holds {plural(len(runs), 'run')}."]
    if withdrawn:
        lines.append(f"Withdrawn: {listing(withdrawn, 10)}.")
    data = {"runs": runs, "withdrawn": withdrawn}
    return finish(_TITLE, lines, [table], findings, output_format, data)


@command.command("record")
@click.option("--run-id", type=click.IntRange(1), required=True, help="A merge's or nightly run.")
@dry_run_option
@format_option
def record(run_id: int, dry_run: bool, output_format: str) -> int:
    """Add the measurements of a merge or a nightly run, and open an issue for a confirmed loss."""
    project, findings = local_project(), list[Finding]()
    if not history_settings(project.settings).enabled:
        lines = ["`history.enabled` is off, so nothing is recorded."]
        return finish(_TITLE, lines, [], [], output_format, {"added": 0})
    github = GitHub.from_environment(os.environ)
    run = Run.from_json(github.get(f"actions/runs/{run_id}"), github.repository)
    main_branch = project.layout.main_branch or github.get("")["default_branch"]
    require_merge(run, merge_workflow(project), main_branch)
    merged = merge_results(github, run, measurement_settings(project.settings), findings)
    # What was accepted for a merge does not excuse the nights after it.
    is_merge = merged and run.event == "push"
    acceptance = _acceptance(github, run.head_sha, findings) if is_merge else ""
    added, line = _append(project, [merged.file] if merged else [], dry_run, acceptance)
    lines = [line]
    if merged and not acceptance:
        lines += tell_of_losses(project, github, run, merged, dry_run, findings)
    return finish(_TITLE, lines, [], findings, output_format, {"added": added})


def _acceptance(github: GitHub, commit: str, findings: list[Finding]) -> str:
    try:
        return acceptance_of_merge(github, commit)
    except GitHubError as error:
        message = (
            "It is not known whether this merge's regression was accepted. If it was, run "
            f"`infx history accept {commit[:12]}`. The job needs `pull-requests: read`. {error}"
        )
        findings.append(Finding("no-history", "warning", "", 0, message))
        return ""


@command.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--date", help="For rows that state none, such as 2026-03-01 or 2026-03-01T14:30Z.")
@click.option("--commit", help="The commit that the rows were measured at.")
@dry_run_option
@format_option
def import_rows(
    paths: tuple[Path, ...], date: str | None, commit: str | None, dry_run: bool, output_format: str
) -> int:
    """Add earlier rows, and push them to `origin`. Try --dry-run first.

    Each PATH holds benchmark and eval rows: a JSON, JSON lines or CSV file, a folder of JSON files,
    or the folder of an `infx run`.
    """
    project = local_project()
    if date and not in_utc(date):
        raise UsageError(f"--date cannot be `{date}`. Write a day such as 2026-03-01.")
    if is_in_future(in_utc(date or "") or ""):
        raise UsageError(f"--date {date} is in the future. Give the day of the measurements.")
    if not history_settings(project.settings).enabled:
        raise InfxError("`history.enabled` is off, so nothing would read the rows. Switch it on.")
    files = [file for path in paths for file in result_files(path)]
    results = read_results(files, measurement_settings(project.settings))
    if errors(finding for finding in results.findings if finding.rule != "not-finite"):
        raise InputError(results.findings)
    findings = [finding.at_most_warning() for finding in results.findings]
    if not date and len(paths) == 1:
        date = local_run_date(paths[0])
    fallback = Origin(in_utc(date or "") or "", Git(find_root()).commit(commit) if commit else "")
    runs = imported_runs(kept_rows([*results.benchmarks, *results.evals], findings), fallback)
    if not runs:
        message = (
            "No row can be recorded. Each needs the keys of a result row, such as `tput_per_gpu`, "
            "which in a CSV are the columns' names."
        )
        findings.append(Finding("not-recorded", "error", str(paths[0]), 1, message))
    added, line = _append(project, runs, dry_run)
    return finish(_TITLE, [line], [], findings, output_format, {"added": added})


reason_option = click.option("--reason", default="", help="Why. It is kept on the branch.")


@command.command("withdraw")
@click.argument("run")
@reason_option
@dry_run_option
@format_option
def withdraw(run: str, reason: str, dry_run: bool, output_format: str) -> int:
    """Take a bad run out of every baseline. This adds a mark, and pushes it to `origin`.

    RUN is its run id, commit or date, as `infx history list` shows them, or a damaged file's name.
    """
    return _mark("withdrawn", run, reason, dry_run, output_format)


@command.command("accept")
@click.argument("run")
@reason_option
@dry_run_option
@format_option
def accept(run: str, reason: str, dry_run: bool, output_format: str) -> int:
    """Start the baseline of a run's points anew from it. This adds a mark, and pushes it.

    RUN is its run id, commit or date, as `infx history list` shows them.
    """
    return _mark("accepted", run, reason, dry_run, output_format)


def _mark(kind: MarkKind, word: str, reason: str, dry_run: bool, output_format: str) -> int:
    branch = _branch(local_project())
    branch.fetch()
    paths = branch.paths()
    path = word.removeprefix(f"{branch.name}:")
    word = run_name(path) if path in paths else word
    names = sorted({name for name in map(run_name, paths) if is_called(name, word)})
    if not names:
        raise UsageError(f"The history has no run `{word}`. `infx history list` shows its runs.")
    if len(names) > 1:
        raise UsageError(f"`{word}` fits several runs. Give one of {listing(names, 10)}.")
    [name] = names
    if kind == "accepted" and not branch.unmarked("withdrawn", name):
        raise UsageError(
            f"The run {name} is withdrawn, so it cannot be the new level. To bring it back, delete "
            f"its mark from `marks/` on `{branch.name}`."
        )
    if dry_run:
        is_new = bool(branch.unmarked(kind, name))
    else:
        _require_main_branch()
        is_new = bool(branch.mark(kind, name, reason))
    state = "was already" if not is_new else "would be" if dry_run else "is now"
    data = {"run": name, "mark": kind, "changed": is_new}
    return finish(_TITLE, [f"The run {name} {state} {kind}."], [], [], output_format, data)


def _require_main_branch() -> None:
    if os.environ.get("GITHUB_EVENT_NAME", "").startswith(("pull_request", "merge_group")):
        raise InfxError("Only the main branch writes to the history. Run this after the merge.")


def _branch(project: Project) -> HistoryBranch:
    return HistoryBranch(Git(find_root()), history_settings(project.settings).branch, os.environ)


def _append(
    project: Project, runs: list[HistoryFile], dry_run: bool, acceptance: str = ""
) -> tuple[int, str]:
    """`acceptance` says who accepted these runs as the new baseline, if someone did."""
    branch = _branch(project)
    if dry_run:
        branch.fetch()
        added = sum(len(run.entries) for run in branch.unrecorded(runs))
    else:
        _require_main_branch()
        added = branch.append(runs)
        for run in runs if acceptance else ():
            branch.mark("accepted", run_name(name_prefix(run.origin)), acceptance)
    line = f"{'Would add' if dry_run else 'Added'} {plural(added, 'result')} to `{branch.name}`."
    if held := sum(len(run.entries) for run in runs) - added:
        line += f" It had {held:,} of them already."
    if added and not branch.has_remote:
        line += f" There is no remote `origin`: once you add one, push `{branch.name}` to it."
    return added, line
