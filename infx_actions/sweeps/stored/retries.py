"""The jobs of a run that get a second try, and the runners that they go to."""

import random
from collections.abc import Sequence
from dataclasses import replace

from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.github_jobs import ListedJob, started_jobs
from infx_actions.jobs.dispatch.jobs import Schedule, ScheduledJob
from infx_actions.jobs.dispatch.names import file_safe
from infx_actions.jobs.running.retry import RetryRequest
from infx_actions.planning.rows import digest
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.listing import run_artifacts

# The ids of the two shards of second tries. The canary has its own, since the others wait for it.
RETRY_SHARDS = CANARY_RETRY, RETRY = "canary-retry", "retry"


def second_tries(
    github: GitHub, run_id: int, planned: Schedule, shard_id: str
) -> list[ScheduledJob]:
    """The shard's jobs, each with the name and the runner labels of its second try."""
    asked = filter(None, map(RetryRequest.from_name, run_artifacts(github, run_id)))
    requests = {each.job_id: each for each in sorted(asked, key=lambda each: each.attempt)}
    jobs = [
        job
        for job in planned.jobs
        if job.id in requests and (job is planned.canary) == (shard_id == CANARY_RETRY)
    ]
    executions = started_jobs(list_jobs(github, run_id)) if jobs else []
    return [
        _second_try(job, _other_runner(job, requests[job.id], planned, executions))
        for job in jobs
        if not _is_answered(job, requests[job.id], executions)
    ]


def _is_answered(job: ScheduledJob, request: RetryRequest, executions: Sequence[ListedJob]) -> bool:
    """After `Re-run failed jobs`, a request may be from an earlier attempt of the run."""
    return any(
        (each.name == job.name and each.attempt > request.attempt)
        or (
            each.name == job.retry_name
            and each.attempt >= request.attempt
            and each.conclusion == "success"
        )
        for each in executions
    )


def _other_runner(
    job: ScheduledJob, request: RetryRequest, planned: Schedule, executions: Sequence[ListedJob]
) -> str:
    """Empty if none can be named. One that has worked in this run is known to be online."""
    names = planned.runner_names.get(job.runner, ()) if job.runner in job.runs_on else ()
    others = [name for name in names if file_safe(name) != request.runner_name]
    online = {each.runner_name for each in executions}
    choices = [name for name in others if name in online] or others
    return random.Random(job.id).choice(choices) if choices else ""


def _second_try(job: ScheduledJob, runner_name: str) -> ScheduledJob:
    # A scheduler tells jobs apart by their tokens.
    token = digest([job.queue_token, RETRY])[:32]
    labels = [
        (runner_name or label) if label == job.runner else label.replace(job.queue_token, token)
        for label in job.runs_on
    ]
    return replace(job, name=job.retry_name, runs_on=labels, queue_token=token)
