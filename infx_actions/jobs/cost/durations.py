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
from infx_actions.measurements.points.probe import PROBE_KEY, Probe
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.measurements.points.values import whole
from infx_actions.planning.aim import USUAL_PROBES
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
        self._searches: defaultdict[Key, list[int]] = defaultdict(list)
        for entry in entries:
            if seconds := whole(entry.job_seconds):
                deployment = Deployment.stated(entry.row, settings).key(BASELINE_LABELS)
                if Probe.stated(entry.row.get(PROBE_KEY)):
                    # Each probe has the time of the whole search, which counts once.
                    if self._searches[deployment][-1:] != [seconds]:
                        self._searches[deployment].append(seconds)
                    continue
                point = (deployment, whole(entry.row.get("conc")), is_eval_row(entry.row))
                self._seconds[point].append(seconds)

    def seconds(self, job: Job) -> float | None:
        """How long the job should take; None if the history has none of its points."""
        is_eval = job.is_eval
        deployment = Deployment.planned(job, self.settings).key(BASELINE_LABELS)
        if job.search:
            return self._search_seconds(deployment)
        concs = job.eval_concurrencies if is_eval else job.concurrencies
        recorded = [self._seconds.get((deployment, conc, is_eval)) for conc in concs]
        # Each point of a job has the time of the whole job.
        return max((median(times[-RUNS_COUNTED:]) for times in recorded if times), default=None)

    def _search_seconds(self, deployment: Key) -> float | None:
        """By its earlier searches, or else by its listed points."""
        if searches := self._searches.get(deployment):
            return median(searches[-RUNS_COUNTED:])
        points = [
            median(times[-RUNS_COUNTED:])
            for (measured, _, is_eval), times in self._seconds.items()
            if measured == deployment and not is_eval
        ]
        return USUAL_PROBES * median(points) if points else None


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
