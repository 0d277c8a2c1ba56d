"""The plan of a run that is started by hand: from `matrix` arguments, and with its inputs."""

import shlex
from collections.abc import Iterable

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.planning.gate.decision import ManualOptions
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PlanJson, assemble, in_plan_order
from infx_actions.planning.rows import EVAL_FIELDS


def split_arguments(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"The matrix arguments cannot be split: {error}. Close it.") from None


def as_planned(marked: Iterable[Job]) -> list[Job]:
    """A job that is marked for an eval is benchmarked too, in a job of its own, as in any plan."""
    jobs = []
    for job in marked:
        if not job.is_eval:
            jobs.append(job.with_fields({"run-eval": False}, drop=EVAL_FIELDS))
        if job.evaluates:
            jobs.append(job.with_fields({}, drop=["require-power"]).as_eval())
    if not jobs:
        raise InfxError("The matrix arguments select no row. Try them with `infx matrix`.")
    return in_plan_order(jobs)


def plan_without_entries(jobs: Iterable[Job], commit: str) -> PlanJson:
    return assemble(jobs, {"base_ref": commit, "head_ref": commit, "entries": []})


def with_options(job: Job, options: ManualOptions) -> Job:
    """The job as it will run, so that whoever reads the plan later expects just that."""
    if options.duration_override and job.workload.is_timed:
        job = job.with_fields({"duration": options.duration_override})
    if options.require_power and not job.is_eval:
        job = job.with_fields({"require-power": True})
    return job
