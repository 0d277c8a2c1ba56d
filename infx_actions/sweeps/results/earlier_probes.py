"""Telling a sweep's searches what the baseline measured, so that they start near their answer."""

from collections.abc import Sequence
from pathlib import Path

from infx_actions.core.project import Project
from infx_actions.jobs.search.history import starting_from
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment, Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.job import Job
from infx_actions.sweeps.results.baselines import load_baseline


def with_earlier_probes(
    project: Project, jobs: Sequence[Job], path: Path | None = None
) -> Sequence[Job]:
    """The jobs, each search with its deployment's newest run, be that a search or a list."""
    if not any(job.search for job in jobs):
        return jobs
    # The report says what is wrong with the baseline.
    baseline, limits = load_baseline(project, path, []), measurement_settings(project.settings)
    return [
        starting_from(job, _newest(baseline, Deployment.planned(job, limits).key(BASELINE_LABELS)))
        if job.search
        else job
        for job in jobs
    ]


def _newest(baseline: Baseline, deployment: Key) -> list[Measurement]:
    keys = (key for curve in baseline.keys_by_curve().values() for key in curve)
    found = [pair for key in keys if key[0] == deployment for pair in baseline.recent_of(key)]
    newest = max((origin for origin, _ in found), default=None)
    return [row for origin, row in found if origin == newest]
