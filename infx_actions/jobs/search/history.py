"""What earlier probes give a search: a place to start, or the concurrencies to repeat."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from infx_actions.jobs.search.probes import load_of
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.planning.job import Job

AnyJob = TypeVar("AnyJob", bound=Job)


def starting_from(job: AnyJob, rows: Iterable[Measurement]) -> AnyJob:
    """A search whose first probe is where these rows reach the limit of its goals."""
    assert job.search
    loads = {row.conc: load for row in rows if (load := load_of(row, job.goals))}
    search = replace(job.search, earlier=tuple(sorted(loads.items())))
    return replace(job, aim=replace(job.aim, search=search))


def repeating(job: AnyJob, concs: Iterable[int]) -> AnyJob:
    """A search that measures just these probes again. Any other job is as it was."""
    if not job.search:
        return job
    search = replace(job.search, only=tuple(sorted(set(concs))))
    return replace(job, aim=replace(job.aim, search=search))
