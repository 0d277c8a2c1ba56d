"""Finding the baseline of a comparison: the files that are named, or else the history branch."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding, in_reading_order
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root
from infx_actions.core.text import listing
from infx_actions.github.runner import Runner
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import in_utc
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.measurements.points.validity import sentences
from infx_actions.measurements.points.values import shown, text, whole
from infx_actions.sweeps.results.files import AGGREGATE_BYTES, parse_results, read_results
from infx_actions.sweeps.results.settings import result_settings

AGGREGATES = (Path("agg_bmk.json"), Path("agg_eval_all.json"))


def load_baseline(
    project: Project, path: Path | None, findings: list[Finding], except_run: int = 0
) -> Baseline:
    """`path`, else the file that the settings name, else the history. It may be empty.

    `except_run` keeps a run that is tried again from being its own baseline.
    """
    settings, limits = result_settings(project.settings), measurement_settings(project.settings)
    baseline = Baseline(settings.framework_aliases)
    if path is None and settings.baseline:
        path = find_root() / project.path(settings.baseline)
    if path:
        _add_named_rows(baseline, _results_at(path, limits, findings), findings)
    elif branch := _fetched_history(project, findings):
        for origin, entries in branch.read(findings):
            if not except_run or origin.run_id != except_run:
                rows = [entry.row for entry in entries]
                parsed = parse_results(rows, branch.name, limits, findings)
                baseline.add(origin, (result for _, result in parsed))
    return baseline


def result_files(path: Path) -> list[Path]:
    """The folder of an `infx run` holds each row twice, and logs beside them."""
    return [path / name for name in AGGREGATES] if (path / "run.json").is_file() else [path]


def local_run_date(path: Path) -> str:
    """Empty unless `path` is the folder of an `infx run`."""
    record = read_json(path / "run.json") if (path / "run.json").is_file() else None
    return in_utc(text(dig(record, "date"))) or ""


def stated_origin(row: Mapping[str, Any]) -> Origin:
    """Rows of several runs tell them apart by `date`, and may name the `run_id`."""
    return Origin(in_utc(text(row.get("date")).strip()) or "", "", whole(row.get("run_id")) or 0)


def checked_origin(result: Measurement | EvalScore) -> Origin:
    """Dates decide which run is the newest, so one that cannot be read is an error."""
    origin, written = stated_origin(result.raw), result.raw.get("date")
    if not origin.date and written not in (None, ""):
        message = (
            f"The `date` {shown(written)} cannot be read, so its rows are not used. Write it as "
            "2026-03-01 or 2026-03-01T14:30Z."
        )
        raise InputError.at("schema", result.source, 1, message)
    return origin


def first_defect(results: Iterable[Measurement | EvalScore]) -> str:
    """To follow a sentence on rows that are left out, since one cause is often that of all."""
    failed = next((result for result in results if result.defects), None)
    return f" The first that failed: {sentences(failed.defects)}" if failed else ""


def _add_named_rows(
    baseline: Baseline, results: Iterable[Measurement | EvalScore], findings: list[Finding]
) -> None:
    # All rows of a run share their date, and one finding is enough for them.
    unread_dates: set[Finding] = set()
    unusable: defaultdict[str, list[Measurement | EvalScore]] = defaultdict(list)
    for result in results:
        if result.defects or result.is_synthetic:
            unusable[result.source].append(result)
            continue
        try:
            baseline.add(checked_origin(result), [result])
        except InputError as error:
            unread_dates.update(error.findings)
    findings += in_reading_order(unread_dates)
    for source, left_out in unusable.items():
        names = listing((f"`{result}`" for result in left_out), 3)
        message = (
            f"The baseline leaves out what is no measurement: {names}.{first_defect(left_out)}"
        )
        findings.append(Finding("not-in-baseline", "warning", source, 1, message))


def _fetched_history(project: Project, findings: list[Finding]) -> HistoryBranch | None:
    """Outside Actions nothing is fetched: the history is as new as the user's last `git fetch`."""
    settings, root = history_settings(project.settings), find_root()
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
        rows = read_json(path, path.as_posix(), AGGREGATE_BYTES)
    except InputError as error:
        findings += error.findings
    else:
        yield from (result for _, result in parse_results(rows, path.as_posix(), limits, findings))
