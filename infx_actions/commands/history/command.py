"""`infx history`."""

import os
from collections import Counter
from pathlib import Path

import click

from infx_actions.commands.console.options import Group, dry_run_option, format_option
from infx_actions.commands.console.result_options import PATH
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import HistoryFile, in_utc
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.pulls.reuse.settings import reuse_settings
from infx_actions.sweeps.recording.merges import merge_results, require_merge
from infx_actions.sweeps.recording.rows import imported_runs, kept_rows
from infx_actions.sweeps.results.baselines import local_run_date, result_files
from infx_actions.sweeps.results.files import read_results
from infx_actions.sweeps.stored.runs import Run

_TITLE = "History"


@click.group(cls=Group)
def command() -> None:
    """List and add to the branch that keeps each merge's measurements."""


@command.command("list")
@format_option
def list_runs(output_format: str) -> int:
    """The runs that the history holds, as of the last `git fetch`."""
    findings: list[Finding] = []
    counts: Counter[Origin] = Counter()
    for origin, entries in _branch(local_project()).read(findings):
        counts[origin] += len(entries)
    runs = [
        {"date": run.date, "commit": run.commit, "run-id": run.run_id or None, "results": count}
        for run, count in counts.items()
    ]
    cells = [
        [run.date, run.commit[:12], str(run.run_id or ""), str(n)] for run, n in counts.items()
    ]
    table = Table("Runs", ["Date", "Commit", "Run", "Results"], cells)
    lines = [f"The history holds {plural(len(runs), 'run')}."]
    return finish(_TITLE, lines, [table], findings, output_format, {"runs": runs})


@command.command("record")
@click.option("--run-id", type=click.IntRange(1), required=True, help="The run of a merge.")
@dry_run_option
@format_option
def record(run_id: int, dry_run: bool, output_format: str) -> int:
    """Add the measurements of a merge, from its own sweep or from the one that it reused."""
    project, findings = local_project(), list[Finding]()
    if not history_settings(project.settings).enabled:
        lines = ["`history.enabled` is off, so nothing is recorded."]
        return finish(_TITLE, lines, [], [], output_format, {"added": 0})
    github = GitHub.from_environment(os.environ)
    run = Run.from_json(github.get(f"actions/runs/{run_id}"), github.repository)
    main_branch = project.layout.main_branch or github.get("")["default_branch"]
    require_merge(run, reuse_settings(project.settings).workflow, main_branch)
    merged = merge_results(github, run, measurement_settings(project.settings), findings)
    return _append(project, [merged] if merged else [], findings, dry_run, output_format)


@command.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--date", help="For rows that state none, such as 2026-03-01 or 2026-03-01T14:30Z.")
@click.option("--commit", help="The commit that the rows were measured at.")
@dry_run_option
@format_option
def import_rows(
    paths: tuple[Path, ...], date: str | None, commit: str | None, dry_run: bool, output_format: str
) -> int:
    """Add earlier rows, and push them to `origin`. It cannot be undone, so try --dry-run first.

    Each PATH is a file or folder of benchmark and eval rows, or the folder of an `infx run`.
    """
    project = local_project()
    if date and not in_utc(date):
        raise UsageError(f"--date cannot be `{date}`. Write a day such as 2026-03-01.")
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
    return _append(project, runs, findings, dry_run, output_format)


def _branch(project: Project) -> HistoryBranch:
    return HistoryBranch(Git(find_root()), history_settings(project.settings).branch, os.environ)


def _append(
    project: Project,
    runs: list[HistoryFile],
    findings: list[Finding],
    dry_run: bool,
    output_format: str,
) -> int:
    branch = _branch(project)
    if dry_run:
        branch.fetch()
        added = sum(len(run.entries) for run in branch.unrecorded(runs))
    elif os.environ.get("GITHUB_EVENT_NAME", "").startswith(("pull_request", "merge_group")):
        raise InfxError("Only the main branch writes to the history. Run this after the merge.")
    else:
        added = branch.append(runs)
    line = f"{'Would add' if dry_run else 'Added'} {plural(added, 'result')} to `{branch.name}`."
    if held := sum(len(run.entries) for run in runs) - added:
        line += f" It had {held:,} of them already."
    return finish(_TITLE, [line], [], findings, output_format, {"added": added})
