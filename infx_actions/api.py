"""The library. These names are all of it; other modules may change between releases."""

import json
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from infx_actions.checks.changelog.check import CheckOptions, check_change
from infx_actions.core.change import open_change
from infx_actions.core.errors import InfxError, InputError, OutsideError, UsageError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project, open_project
from infx_actions.core.revisions import Commit, WorkingTree
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.ranking.rank import rank
from infx_actions.planning.configs import fleet as _fleet
from infx_actions.planning.configs.prices import load_prices
from infx_actions.planning.expansion.expand import Filters
from infx_actions.planning.expansion.sweep import SweepRequest, build_sweep, keys_named
from infx_actions.planning.goals import parse_goals
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.planning.rows import Row
from infx_actions.planning.workloads import DEFAULT_SCENARIOS, SCENARIOS
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.latest import history_rows, latest_rows, rows_at, with_configs
from infx_actions.sweeps.results.ranking import records_of
from infx_actions.sweeps.results.records import (
    ChangeRecord,
    ResultRecord,
    change_records,
    result_record,
)

__all__ = [
    "ChangeRecord",
    "Configs",
    "Finding",
    "InfxError",
    "InputError",
    "OutsideError",
    "ResultRecord",
    "UsageError",
    "check",
    "comparison",
    "expand",
    "load",
    "plan",
    "ranking",
    "results",
]

_Folder = str | os.PathLike[str]


class Configs:
    """A repository's configs at one revision, as `load` returns them."""

    def __init__(self, fleet: _fleet.Fleet) -> None:
        self._fleet = fleet

    @property
    def keys(self) -> list[str]:
        """The config keys, in file order."""
        return self._fleet.keys


def load(root: _Folder = ".", *, ref: str | None = None) -> Configs:
    """Read the configs of the working tree, or of a commit."""
    top = find_root(Path(root))
    git = Git(top)
    revision = Commit(git, git.commit(ref), ref) if ref else WorkingTree(top)
    return Configs(_fleet.Fleet(open_project(revision)).require_readable())


def expand(
    configs: Configs,
    keys: Sequence[str] | None = None,
    *,
    scenarios: Sequence[str] = DEFAULT_SCENARIOS,
    evals: Literal["default", "none", "only", "all"] = "default",
    trim_conc: bool = False,
) -> list[Row]:
    """The rows of all configs, or of those that `keys` name; `*` and `?` match."""
    if isinstance(keys, str) or not {*scenarios} <= {*SCENARIOS}:
        raise UsageError(f"Give a list of keys, and a list of scenarios out of {SCENARIOS}.")
    if evals not in ("default", "none", "only", "all"):
        raise UsageError("`evals` is one of default, none, only and all.")
    chosen = configs.keys if keys is None else keys_named(configs._fleet, keys)
    sweep = build_sweep(configs._fleet, chosen, SweepRequest(Filters(scenarios), evals, trim_conc))
    return [_copied(job.row) for job in sweep.jobs]


def plan(
    root: _Folder = ".",
    *,
    base_ref: str | None = None,
    head_ref: str | None = None,
    trim_conc: bool = False,
    all_evals: bool = False,
    evals_only: bool = False,
) -> PlanJson:
    """The plan of a change, as `infx plan` prints it. A refusal raises `InputError`."""
    change = open_change(find_root(Path(root)), base_ref, head_ref)
    return _copied(analyse(change, Modifiers(trim_conc, all_evals, evals_only)).plan())


def check(
    root: _Folder = ".",
    *,
    base_ref: str | None = None,
    head_ref: str | None = None,
    pr_number: int | None = None,
    allow_revert: bool = False,
    after_merge: bool = False,
) -> list[Finding]:
    """The findings of `infx changelog check`, gravest first."""
    options = CheckOptions(pr_number=pr_number, allow_revert=allow_revert, after_merge=after_merge)
    try:
        change = open_change(find_root(Path(root)), base_ref, head_ref)
        return check_change(change, options).findings
    except InputError as error:
        return list(error.findings)


def results(rows: _Folder | None = None, *, root: _Folder = ".") -> list[ResultRecord]:
    """A record for each benchmark row of a file or folder, or else of the history."""
    top, project, findings = find_root(Path(root)), local_project(Path(root)), list[Finding]()
    if rows is None:
        found = [row for _, row in history_rows(project, top, findings)]
    else:
        found = rows_at([Path(rows)], measurement_settings(project.settings), findings)
    prices = load_prices(project, findings)
    _warn_of(findings)
    return [result_record(row, prices) for row in with_configs(found, project)]


def ranking(
    rows: _Folder | None = None, goals: Sequence[str] = (), *, root: _Folder = "."
) -> list[dict[str, Any]]:
    """A record for each deployment, as `infx results table` prints them."""
    wanted = parse_goals([goals] if isinstance(goals, str) else goals)
    top, project, findings = find_root(Path(root)), local_project(Path(root)), list[Finding]()
    found = latest_rows(project, top, [] if rows is None else [Path(rows)], findings)
    prices = load_prices(project, findings)
    _warn_of(findings)
    return records_of(rank(found, wanted, prices))


def comparison(
    rows: _Folder, baseline: _Folder | None = None, *, root: _Folder = "."
) -> list[ChangeRecord]:
    """A record for each capacity and each point's figure, beside `baseline` or the history."""
    top, project, findings = find_root(Path(root)), local_project(Path(root)), list[Finding]()
    found = rows_at([Path(rows)], measurement_settings(project.settings), findings)
    named = None if baseline is None else Path(baseline)
    earlier = load_baseline(project, named, findings, root=top)
    _warn_of(findings)
    return change_records(compare(found, [], earlier, project.settings, CurveScope.WHOLE))


def _warn_of(findings: Sequence[Finding]) -> None:
    """Records have no place for what was skipped, so it is a Python warning, or an `InputError`."""
    if errors(findings):
        raise InputError(findings)
    for finding in findings:
        if finding.level == "warning":
            warnings.warn(str(finding), stacklevel=3)


def _copied(value: Row) -> Row:
    """Rows share their parts with each other and the parsed files; a caller may edit a copy."""
    copy: Row = json.loads(json.dumps(value))
    return copy
