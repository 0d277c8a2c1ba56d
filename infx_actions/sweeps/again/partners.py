"""The job of the base with which a job of the change takes turns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace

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


def partners(jobs: Sequence[ScheduledJob], head: Project, base: Project) -> dict[str, ScheduledJob]:
    """By a job's id, the base's job for the same point. A new layout or config has none."""
    # A changed param must not hide a loss.
    return _of_the_base(jobs, head, base, LABELS_BUT_PARAMS)


def forerunners(
    jobs: Sequence[ScheduledJob], head: Project, base: Project
) -> dict[str, ScheduledJob]:
    """By the id of a job in a new layout, the base's job in the layout that it replaces."""
    return _of_the_base(jobs, head, base, CURVE_LABELS)


def _of_the_base(
    jobs: Sequence[ScheduledJob], head: Project, base: Project, shared_labels: Sequence[str]
) -> dict[str, ScheduledJob]:
    """The same point, or else one that the change replaces and that has these labels."""
    limits, prefixes = measurement_settings(head.settings), {job.model_prefix for job in jobs}

    def key(job: Job, labels: Sequence[str]) -> Key:
        return Deployment.planned(job, limits).key(labels)

    same: dict[Key, list[Job]] = {}
    replaced: dict[Key, list[Job]] = {}
    kept = {key(job, BASELINE_LABELS) for job in _jobs_of(head, prefixes)}
    for job in _jobs_of(base, prefixes):
        same.setdefault(key(job, BASELINE_LABELS), []).append(job)
        # One more value of an axis, or one more layout, replaces nothing.
        if key(job, BASELINE_LABELS) not in kept:
            replaced.setdefault(key(job, shared_labels), []).append(job)
    found = {}
    for job in jobs:
        alike = same.get(key(job, BASELINE_LABELS)) or replaced.get(key(job, shared_labels), [])
        if partner := _nearest(job, alike):
            given = {name: job.row[name] for name in _OF_THE_RUN if name in job.row}
            partner = partner.with_fields({**given, "run-eval": False}, drop=EVAL_FIELDS)
            of_its_config = {field.name: getattr(partner, field.name) for field in fields(Job)}
            # Both are held to the change's goals.
            found[job.id] = replace(replace(job, **of_its_config), aim=job.aim)
    return found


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
