"""Finding the baseline of a comparison: the files that are named, or else the history branch."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from infx_actions.compare.baseline import Baseline, Origin
from infx_actions.compare.history.branch import HistoryBranch, history_settings
from infx_actions.compare.history.files import in_utc
from infx_actions.core.errors import OutsideError
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root
from infx_actions.github.runner import Runner
from infx_actions.points.eval_score import EvalScore, is_eval_row
from infx_actions.points.measurement import Measurement
from infx_actions.points.settings import MeasurementSettings, measurement_settings
from infx_actions.points.values import text, whole
from infx_actions.results.files import read_results
from infx_actions.results.settings import result_settings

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
        results = read_results(result_files(path), limits)
        findings += results.findings
        reported: list[Measurement | EvalScore] = [*results.benchmarks, *results.evals]
        for result in reported:
            baseline.add(stated_origin(result.raw), [result])
    elif branch := _fetched_history(project, findings):
        for origin, entries in branch.read(findings):
            if not except_run or origin.run_id != except_run:
                baseline.add(origin, _parsed((entry.row for entry in entries), branch.name, limits))
    return baseline


def result_files(path: Path) -> list[Path]:
    """The folder of an `infx run` holds each row twice, and logs beside them."""
    return [path / name for name in AGGREGATES] if (path / "run.json").is_file() else [path]


def stated_origin(row: Mapping[str, Any]) -> Origin:
    """Rows of several runs tell them apart by `date`, and may name the `run_id`."""
    return Origin(in_utc(text(row.get("date"))) or "", "", whole(row.get("run_id")) or 0)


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


def _parsed(
    rows: Iterable[Mapping[str, Any]], source: str, limits: MeasurementSettings
) -> Iterable[Measurement | EvalScore]:
    for row in rows:
        if is_eval_row(row):
            yield EvalScore.parse(row, limits)
        else:
            yield Measurement.parse(row, source, limits)
