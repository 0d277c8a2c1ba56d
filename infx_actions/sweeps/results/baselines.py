"""Finding the baseline of a comparison: the files that are named, or else the history branch."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding, in_reading_order
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root
from infx_actions.core.text import listing, plural
from infx_actions.github.events import is_sha
from infx_actions.github.runner import Runner
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.history.ancestry import Ancestry, fetch_ancestors
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import (
    HistoryFile,
    in_utc,
    is_in_future,
    name_prefix,
    run_name,
)
from infx_actions.measurements.history.reverts import RevertFilter
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.measurements.points.values import shown, text, whole
from infx_actions.planning.gate.decision import Decision
from infx_actions.sweeps.results.files import parse_results, read_results, read_rows
from infx_actions.sweeps.results.settings import result_settings

AGGREGATES = (Path("agg_bmk.json"), Path("agg_eval_all.json"))
_FUTURE_DATE, _ONE_ROW = "future-date", "one-row"


def load_baseline(
    project: Project,
    path: Path | None,
    findings: list[Finding],
    except_run: int = 0,
    decision: Decision | None = None,
    root: Path | None = None,
) -> Baseline:
    """The baseline in `path`, else in the settings' file, else in the history. It may be empty.

    `except_run` keeps a run that is tried again from being its own baseline. The history counts up
    to the commit that the run's `decision` names, or else up to the one that is checked out.
    """
    settings, limits = result_settings(project.settings), measurement_settings(project.settings)
    baseline = Baseline(settings.framework_aliases)
    if path is None and settings.baseline:
        path = find_root(root) / project.path(settings.baseline)
    if path:
        faults: list[Finding] = []
        _add_named_rows(baseline, _results_at(path, limits, faults), faults)
        is_usable = baseline.has_measurements or baseline.scores
        findings += (_of_one_row(fault) if is_usable else fault for fault in faults)
    elif branch := fetched_history(project, find_root(root), findings):
        _add_ancestors(baseline, project, branch, decision, except_run, findings)
    return baseline


def whole_history(project: Project, findings: list[Finding]) -> Baseline:
    """Every run that was not withdrawn, whichever commit is checked out."""
    history = Baseline(result_settings(project.settings).framework_aliases)
    if branch := fetched_history(project, find_root(), findings):
        runs = (run for run in branch.read(findings) if not is_in_future(run.origin.date))
        _add_runs(history, branch, runs, measurement_settings(project.settings), findings)
    return history


def _add_ancestors(
    baseline: Baseline,
    project: Project,
    branch: HistoryBranch,
    decision: Decision | None,
    except_run: int,
    findings: list[Finding],
) -> None:
    ancestry = _ancestry(project, branch.git, decision, findings) if branch.paths() else None
    settings = compare_settings(project.settings)
    reverts = RevertFilter(ancestry, baseline, settings) if ancestry else None
    runs = _runs_before(branch, ancestry, findings)
    others = (run for run in runs if not except_run or run.origin.run_id != except_run)
    _add_runs(baseline, branch, others, measurement_settings(project.settings), findings, reverts)
    if reverts and reverts.count:
        message = (
            f"The baseline leaves out {plural(reverts.count, 'result')} of the history that "
            "measured a commit which was reverted later."
        )
        findings.append(Finding("not-in-baseline", "notice", "", 0, message))


def _add_runs(
    baseline: Baseline,
    branch: HistoryBranch,
    runs: Iterable[HistoryFile],
    limits: MeasurementSettings,
    findings: list[Finding],
    reverts: RevertFilter | None = None,
) -> None:
    accepted = set(map(run_name, branch.marked("accepted")))
    for origin, entries in runs:
        if run_name(name_prefix(origin)) in accepted:
            baseline.accepted.add(origin)
        rows, faults = [entry.row for entry in entries], list[Finding]()
        parsed = parse_results(rows, f"{branch.name}:{origin.date}", limits, faults)
        results = (result for _, result in parsed)
        baseline.add(origin, reverts.kept(origin, results) if reverts else results)
        findings += map(_of_one_row, faults)


def _of_one_row(fault: Finding) -> Finding:
    """A damaged row costs only itself."""
    is_of_row = fault.rule == "result-format" or fault.cause in (_FUTURE_DATE, _ONE_ROW)
    return fault.at_most_warning() if is_of_row else fault


def _runs_before(
    branch: HistoryBranch, ancestry: Ancestry | None, findings: list[Finding]
) -> Iterator[HistoryFile]:
    """The recorded runs that the change was built on."""
    left_out: set[Origin] = set()
    for run in branch.read(findings):
        if is_in_future(run.origin.date) or (ancestry and not ancestry.includes(run.origin)):
            left_out.add(run.origin)
        else:
            yield run
    if left_out:
        message = (
            f"The baseline leaves out {plural(len(left_out), 'run')} of the history: of a commit "
            "that this change lacks, or dated in the future."
        )
        findings.append(Finding("not-in-baseline", "notice", "", 0, message))


def _ancestry(
    project: Project, git: Git, decision: Decision | None, findings: list[Finding]
) -> Ancestry | None:
    """None in a repository that has no commit yet."""
    swept = (decision.checkout_sha or decision.head_sha) if decision else ""
    swept = swept if is_sha(swept) else "HEAD"
    try:
        if Runner.from_environment().active and "origin" in git.text("remote").split():
            fetch_ancestors(git, os.environ, swept)
    except OutsideError as error:
        message = f"The runs of the history count by their dates. {error}"
        findings.append(Finding("no-history", "warning", "", 0, message))
    commit = git.find_commit(swept) or git.find_commit("HEAD")
    return Ancestry.of(git, commit, project.layout.main_branch) if commit else None


def result_files(path: Path) -> list[Path]:
    """The folder of an `infx run` holds each row twice, and logs beside them."""
    return [path / name for name in AGGREGATES] if (path / "run.json").is_file() else [path]


def local_run_date(path: Path) -> str:
    """When a local run was made; empty unless `path` is the folder of an `infx run`."""
    record = read_json(path / "run.json") if (path / "run.json").is_file() else None
    return in_utc(text(dig(record, "date"))) or ""


def stated_origin(row: Mapping[str, Any]) -> Origin:
    """The run that a row says it is from.

    Rows of several runs tell them apart by `date`, and may name the `run_id`.
    """
    return Origin(in_utc(text(row.get("date")).strip()) or "", "", whole(row.get("run_id")) or 0)


def checked_origin(result: Measurement | EvalScore) -> Origin:
    """The run that a row is from, with a date that can be read.

    Dates decide which run is the newest, so one that cannot be read is an error.
    """
    origin, written = stated_origin(result.raw), result.raw.get("date")
    if not origin.date and written not in (None, ""):
        message = (
            f"The `date` {shown(written)} cannot be read, so its rows are not used. Write it as "
            "2026-03-01 or 2026-03-01T14:30Z."
        )
        raise InputError.at("schema", result.source, 1, message)
    if is_in_future(origin.date):
        message = f"The `date` {shown(written)} is in the future, so its rows are not used."
        raise InputError(
            [Finding("schema", "error", result.source, 1, message, cause=_FUTURE_DATE)]
        )
    return origin


def first_defect(results: Iterable[Measurement | EvalScore]) -> str:
    """The first reason why some rows do not count.

    To follow a sentence on rows that are left out, since one cause is often that of all.
    """
    failed = next((result for result in results if result.defects), None)
    return f" The first that failed: {sentences(failed.defects)}" if failed else ""


def _add_named_rows(
    baseline: Baseline, results: Iterable[Measurement | EvalScore], findings: list[Finding]
) -> None:
    # All rows of a run share their date, and one finding is enough for them.
    unread_dates: Counter[Finding] = Counter()
    unusable: defaultdict[str, list[Measurement | EvalScore]] = defaultdict(list)
    for result in results:
        if result.defects or result.is_synthetic:
            unusable[result.source].append(result)
            continue
        try:
            baseline.add(checked_origin(result), [result])
        except InputError as error:
            unread_dates.update(error.findings)
    # Without a whole run, an older one would pass for the newest. One row costs only itself.
    findings += (
        replace(fault, cause=_ONE_ROW) if unread_dates[fault] == 1 else fault
        for fault in in_reading_order(unread_dates)
    )
    for source, left_out in unusable.items():
        names = listing((f"`{result}`" for result in left_out), 3)
        message = (
            f"The baseline leaves out what is no measurement: {names}.{first_defect(left_out)}"
        )
        findings.append(Finding("not-in-baseline", "warning", source, 1, message))


def fetched_history(project: Project, root: Path, findings: list[Finding]) -> HistoryBranch | None:
    """Outside Actions nothing is fetched: the history is as new as the user's last `git fetch`."""
    settings = history_settings(project.settings)
    if not (settings.enabled and (root / ".git").exists()):
        return None
    branch = HistoryBranch(Git(root), settings.branch, os.environ)
    try:
        if Runner.from_environment().active:
            branch.fetch()
    except OutsideError as error:
        findings.append(Finding("no-history", "error", "", 0, f"There is no baseline. {error}"))
        return None
    return branch


def _results_at(
    path: Path, limits: MeasurementSettings, findings: list[Finding]
) -> Iterator[Measurement | EvalScore]:
    """A file may hold a year of runs, so its rows are handed on one by one and not kept."""
    if path.is_dir():
        results = read_results(result_files(path), limits)
        findings += results.findings
        yield from results.benchmarks
        yield from results.evals
        return
    try:
        rows = read_rows(path, damaged := list[Finding]())
    except InputError as error:
        findings += error.findings
    else:
        findings += (replace(fault, cause=_ONE_ROW) for fault in damaged)
        yield from (result for _, result in parse_results(rows, path.as_posix(), limits, findings))
