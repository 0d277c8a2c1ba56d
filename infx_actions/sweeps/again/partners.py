"""The job of the base with which a job of the change takes turns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from itertools import chain

from infx_actions.core.errors import InputError
from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.jobs import ScheduledJob
from infx_actions.measurements.points.deployment import (
    BASELINE_LABELS,
    CURVE_LABELS,
    LABELS_BUT_PARAMS,
    Deployment,
    Key,
)
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.fingerprints import with_fingerprint
from infx_actions.planning.job import Job
from infx_actions.planning.rows import EVAL_FIELDS
from infx_actions.planning.workloads import SCENARIOS

# What a run gives a job, whatever its config says.
_OF_THE_RUN = ("runner", "duration", "require-power")


class _BaseJobs:
    """The base's jobs for the models of some jobs of the change."""

    def __init__(self, jobs: Sequence[Job], head: Project, base: Project) -> None:
        self._limits, prefixes = measurement_settings(head.settings), {j.model_prefix for j in jobs}
        self.by_deployment: dict[Key, list[Job]] = {}
        for job in _jobs_of(base, prefixes):
            self.by_deployment.setdefault(self.key(job, BASELINE_LABELS), []).append(job)
        self._kept = {self.key(job, BASELINE_LABELS) for job in _jobs_of(head, prefixes)}

    def key(self, job: Job, labels: Sequence[str]) -> Key:
        return Deployment.planned(job, self._limits).key(labels)

    def replaced(self, labels: Sequence[str]) -> dict[Key, list[list[Job]]]:
        """By these labels, the jobs of each deployment that the change no longer has.

        One more value of an axis, or one more layout, replaces nothing.
        """
        found: dict[Key, list[list[Job]]] = {}
        for deployment, own in self.by_deployment.items():
            if deployment not in self._kept:
                found.setdefault(self.key(own[0], labels), []).append(own)
        return found


def partners(jobs: Sequence[ScheduledJob], head: Project, base: Project) -> dict[str, ScheduledJob]:
    """By a job's id, the base's job for the same point. A new layout or config has none."""
    olds, found = _BaseJobs(jobs, head, base), {}
    # A changed param must not hide a loss.
    retuned = olds.replaced(LABELS_BUT_PARAMS)
    for job in jobs:
        alike = olds.by_deployment.get(olds.key(job, BASELINE_LABELS))
        alike = alike or list(chain(*retuned.get(olds.key(job, LABELS_BUT_PARAMS), [])))
        if partner := _nearest(job, alike):
            found[job.id] = _in_place_of(job, partner)
    return found


def forerunners(
    jobs: Sequence[ScheduledJob], head: Project, base: Project
) -> list[list[ScheduledJob]]:
    """For each layout that these jobs replace on their curves, the base's jobs at their loads."""
    olds = _BaseJobs(jobs, head, base)
    replaced = olds.replaced(CURVE_LABELS)
    found: dict[Key, dict[Key, ScheduledJob]] = {}
    for job in jobs:
        for layout in replaced.get(olds.key(job, CURVE_LABELS), []):
            if old := _nearest(job, layout):
                own = found.setdefault(olds.key(old, BASELINE_LABELS), {})
                own.setdefault(tuple(job.concurrencies), _in_place_of(job, old))
    return [list(own.values()) for own in found.values()]


def _in_place_of(job: ScheduledJob, old: Job) -> ScheduledJob:
    """The base's job, as the run would have scheduled it. Both are held to the change's goals."""
    given = {name: job.row[name] for name in _OF_THE_RUN if name in job.row}
    old = old.with_fields({**given, "run-eval": False}, drop=EVAL_FIELDS)
    of_its_config = {field.name: getattr(old, field.name) for field in fields(Job)}
    return replace(replace(job, **of_its_config), aim=job.aim)


def is_one_server(job: Job, partner: Job) -> bool:
    """Whether both only call the same running server, so that turns cannot show a change to it."""
    return bool(job.serving.url) and job.serving.url == partner.serving.url


def _jobs_of(project: Project, model_prefixes: set[str]) -> list[Job]:
    fleet = Fleet(project)
    jobs: list[Job] = []
    for key, (document, *_) in fleet.sources.items():
        written = document.data[key]
        if isinstance(written, dict) and str(written.get("model-prefix")) in model_prefixes:
            # The change may be the very repair of a config.
            with suppress(InputError):
                expanded = expand([fleet.config(key)], Filters(SCENARIOS))
                jobs += (with_fingerprint(job, fleet.recipes) for job in expanded)
    return jobs


def _nearest(job: Job, alike: Sequence[Job]) -> Job | None:
    """The one that has most in common with the job, at the job's concurrencies."""

    def has_points(other: Job) -> bool:
        return set(job.concurrencies) <= set(other.concurrencies)

    def likeness(other: Job) -> tuple[int, ...]:
        shared_params = len(set(other.params_key) & set(job.params_key))
        same_config = other.config_key == job.config_key
        return same_config, shared_params, has_points(other), other.shape == job.shape

    # A recipe is written for its own concurrencies. Any other job can run at a new one.
    able = [other for other in alike if has_points(other) or not (other.recipe or job.is_multinode)]
    return max(able, key=likeness).at(job.concurrencies) if able else None
