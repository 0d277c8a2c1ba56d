"""How long each kind of job took, by the history."""

import os
from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import HistoryEntry
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment, Key
from infx_actions.measurements.points.eval_score import is_eval_row
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.measurements.points.values import whole
from infx_actions.planning.job import Job

RUNS_COUNTED = 5


class Durations:
    """How long each kind of job has taken.

    The image is no part of a job's kind, since it is often the change.
    """

    def __init__(self, entries: Iterable[HistoryEntry], settings: MeasurementSettings) -> None:
        """`entries` come oldest first."""
        self.settings = settings
        self._seconds: defaultdict[Key, list[int]] = defaultdict(list)
        for entry in entries:
            if seconds := whole(entry.job_seconds):
                deployment = Deployment.stated(entry.row, settings).key(BASELINE_LABELS)
                point = (deployment, whole(entry.row.get("conc")), is_eval_row(entry.row))
                self._seconds[point].append(seconds)

    def seconds(self, job: Job) -> float | None:
        """How long the job should take; None if the history has none of its points."""
        is_eval = job.is_eval
        deployment = Deployment.planned(job, self.settings).key(BASELINE_LABELS)
        concs = job.eval_concurrencies if is_eval else job.concurrencies
        recorded = [self._seconds.get((deployment, conc, is_eval)) for conc in concs]
        # Each point of a job has the time of the whole job.
        return max((median(times[-RUNS_COUNTED:]) for times in recorded if times), default=None)


def recorded_durations(project: Project) -> Durations:
    """The durations in this clone's copy of the history.

    Nothing is fetched. A damaged file leaves its jobs unknown, and the report names it.
    """
    settings, root = history_settings(project.settings), find_root()
    entries: Iterable[HistoryEntry] = ()
    if settings.enabled and (root / ".git").exists():
        branch = HistoryBranch(Git(root), settings.branch, os.environ)
        entries = (entry for file in branch.read([]) for entry in file.entries)
    return Durations(entries, measurement_settings(project.settings))
