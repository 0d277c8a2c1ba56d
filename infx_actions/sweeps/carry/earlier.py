"""What the earlier runs of a pull request tried, by GitHub's list of their jobs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from infx_actions.github.client import GitHub
from infx_actions.github.pulls import Pull
from infx_actions.jobs.dispatch.github_jobs import ListedJob, started_jobs
from infx_actions.jobs.dispatch.jobs import Schedule
from infx_actions.sweeps.carry.rules import EarlierAttempt
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.record import stored_schedule
from infx_actions.sweeps.stored.runs import Run, Workflows, runs_of

# Each costs about three requests, of the thousand that a repository's workflows have in an hour.
MOST_RUNS = 30


def earlier_attempts(
    github: GitHub, pull: Pull, workflows: Workflows, this_run: int, *, awaits: bool = False
) -> list[EarlierAttempt]:
    """The jobs that earlier runs tried.

    The attempts in runs of this pull request's branch, or for a fork in the approved ones.

    `awaits`: this run can wait for the unfinished jobs of an earlier commit.
    """
    runs = [run for run in runs_of(github, pull, workflows) if run.id != this_run]
    attempts = []
    for run in runs[:MOST_RUNS]:
        is_live = awaits and _survives(run, pull, this_run)
        attempts += attempts_of(github, run.id, pull.number, is_live=is_live)
    # An old run that was tried again may hold a job's newest attempt. It can bar a result, but with
    # no key it gives none: one of the runs that are not read may have failed since.
    for run in runs[MOST_RUNS:]:
        if run.attempt > 1:
            attempts += (replace(each, key="") for each in attempts_of(github, run.id, pull.number))
    return attempts


def _survives(run: Run, pull: Pull, this_run: int) -> bool:
    """A run of the same commit is cancelled by the workflow's concurrency group."""
    is_earlier = run.id < this_run and run.head_sha != pull.head_sha
    return is_earlier and run.event == "pull_request" and run.status != "completed"


def attempts_of(
    github: GitHub, run_id: int, pr_number: int, *, is_live: bool = False
) -> list[EarlierAttempt]:
    """A run's attempts, and if it `is_live` its queued jobs too.

    A copy that worked is no attempt, so a result always keeps its first origin and its age. One
    that failed counts as a failed attempt, or every later run would fail in the same way.
    """
    listed = list_jobs(github, run_id)
    jobs = started_jobs(listed)
    if is_live:
        jobs += (j for j in map(ListedJob.from_json, listed) if not (j.has_started or j.has_ended))
    executions = [job for job in jobs if job.takes_gpus or job.is_failed_copy]
    if not executions:
        return []
    planned = stored_schedule(github, run_id)
    if planned is None:
        return [EarlierAttempt(run_id, each) for each in executions]
    # Two pull requests can share a branch.
    if planned.run.pr_number != pr_number:
        return []
    return [
        replace(attempt, is_live=is_live and not attempt.listed.has_ended)
        for attempt in _identified(run_id, executions, planned)
    ]


def _identified(
    run_id: int, executions: Iterable[ListedJob], planned: Schedule
) -> Iterator[EarlierAttempt]:
    named = {name: job for job in planned.jobs for name in (job.name, job.retry_name)}
    named |= {job.copy_name: job for job in planned.carried}
    # Measuring a suspect again neither replaces its result nor puts it in doubt.
    repeats = {job.again_name for job in (*planned.jobs, *planned.carried)}
    groups = planned.groups
    for listed in executions:
        if job := named.get(listed.name):
            group = groups.get(job.id, [])
            for each in group or [job]:
                yield EarlierAttempt(run_id, listed, each.id, each.key, planned.run, group)
        elif listed.name not in repeats:
            yield EarlierAttempt(run_id, listed)
