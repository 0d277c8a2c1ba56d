"""The rows to rank: each deployment's newest, from files, a run's folder or the history."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project
from infx_actions.core.text import listing, plural
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment, Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.provenance import PROVENANCE
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.measurements.ranking.runs import DatedRow, newest_rows
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import expand
from infx_actions.sweeps.results.baselines import checked_origin, first_defect, result_files
from infx_actions.sweeps.results.files import parse_results, read_results


def latest_rows(
    project: Project, root: Path, paths: Sequence[Path], findings: list[Finding]
) -> list[Measurement]:
    """Of `paths`, or else of the history. Each names its config, where that can be told."""
    limits = measurement_settings(project.settings)
    if paths:
        rows = _newest(rows_at(paths, limits, findings), findings)
    else:
        rows = [row for _, row in newest_rows(history_rows(project, root, findings))]
    return with_configs(rows, project)


def rows_at(
    paths: Iterable[Path], limits: MeasurementSettings, findings: list[Finding]
) -> list[Measurement]:
    """Every benchmark row. Raises `InputError` for a damaged file: the best may have been in it."""
    results = read_results([file for path in paths for file in result_files(path)], limits)
    if errors(finding for finding in results.findings if finding.rule != "not-finite"):
        raise InputError(results.findings)
    findings += (finding.at_most_warning() for finding in results.findings)
    return results.benchmarks


def _newest(rows: Sequence[Measurement], findings: list[Finding]) -> list[Measurement]:
    """Where the rows' `date` or `run_id` tells runs apart, only each deployment's last."""
    newest = [row for _, row in newest_rows((checked_origin(row), row) for row in rows)]
    if older := len(rows) - len(newest):
        message = f"Not ranked: {plural(older, 'row')} of deployments that have a later run."
        findings.append(Finding("not-ranked", "notice", "", 0, message))
    if failed := [row for row in newest if row.defects]:
        names = listing((f"`{row}`" for row in failed), 3)
        message = f"Not ranked, being no measurement: {names}.{first_defect(failed)}"
        findings.append(Finding("not-ranked", "warning", failed[0].source, 1, message))
    return newest


def history_rows(project: Project, root: Path, findings: list[Finding]) -> Iterator[DatedRow]:
    """Its benchmark rows as of the last fetch, each with the `date` of its run."""
    name, limits = history_settings(project.settings).branch, measurement_settings(project.settings)
    branch = HistoryBranch(Git(root), name, os.environ) if (root / ".git").exists() else None
    if not (branch and branch.paths()):
        raise UsageError("There is no history here. Run `git fetch`, or name a file of rows first.")
    for origin, entries in branch.read(findings):
        rows, faults = [{**entry.row, "date": origin.date} for entry in entries], list[Finding]()
        for _, result in parse_results(rows, f"{name}:{origin.date}", limits, faults):
            if isinstance(result, Measurement):
                yield origin, result
        findings += (fault.at_most_warning() for fault in faults)


def with_configs(rows: Sequence[Measurement], project: Project) -> list[Measurement]:
    """A row that names no config gets the one of the project that alone plans its deployment."""
    if all(row.provenance.config for row in rows) or project.read(project.layout.runners) is None:
        return list(rows)
    configs = _configs_by_deployment(project)
    named = []
    for row in rows:
        keys = configs.get(row.deployment.key(BASELINE_LABELS), set())
        own = row.raw.get(PROVENANCE) or {}
        if len(keys) == 1 and isinstance(own, dict):
            row = replace(row, raw={**row.raw, PROVENANCE: {"config": min(keys)} | own})
        named.append(row)
    return named


def _configs_by_deployment(project: Project) -> dict[Key, set[str]]:
    """Names only help the reader, so configs that cannot be read give none."""
    limits, found = measurement_settings(project.settings), dict[Key, set[str]]()
    try:
        fleet = Fleet(project)
        jobs = expand([each for each in map(fleet.config, fleet.keys) if not each.faults])
    except InputError:
        return found
    for job in jobs:
        key = Deployment.planned(job, limits).key(BASELINE_LABELS)
        found.setdefault(key, set()).add(job.config_key)
    return found
