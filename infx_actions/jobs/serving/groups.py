"""Which jobs share one start of the server and of the client."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TypeVar

from infx_actions.core.settings import Settings
from infx_actions.jobs.running.settings import JobSettings, job_settings
from infx_actions.planning.job import Job
from infx_actions.planning.params import LOAD_PARAMS, PARAMS, REQUEST_RATE

AnyJob = TypeVar("AnyJob", bound=Job)


def sharing_a_server(jobs: Iterable[AnyJob], settings: Settings) -> list[list[AnyJob]]:
    """The built-in launcher's points of one deployment, lightest first. Other jobs stand alone.

    Groups are in the order of their first jobs.
    """
    groups: dict[Hashable, list[AnyJob]] = {}
    for place, job in enumerate(jobs):
        own = job_settings(settings, job)
        shares = own.is_built_in and not (
            job.evaluates or job.search or job.serving.differs_by_point
        )
        groups.setdefault(_server_key(job, own) if shares else place, []).append(job)
    return [sorted(group, key=_weight) for group in groups.values()]


def _server_key(job: Job, settings: JobSettings) -> Hashable:
    """A rule of `dispatch.jobs` can give some points other variables, and so another server."""
    params = {name: value for name, value in job.params.items() if name not in LOAD_PARAMS}
    return (
        job.config_key,
        job.with_fields({PARAMS: params}).shape,
        repr(replace(settings, timeout_minutes=0)),
    )


def _weight(job: Job) -> tuple[int, float]:
    return job.concurrencies[0], job.params.get(REQUEST_RATE, 0)
