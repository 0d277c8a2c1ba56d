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
    github: GitHub, pull: Pull, workflows: Workflows, this_run: int
) -> list[EarlierAttempt]:
    """Only from runs of this pull request's branch, or for a fork those that were approved."""
    runs = [run for run in runs_of(github, pull, workflows) if run.id != this_run]
    attempts = [each for run in runs[:MOST_RUNS] for each in _attempts_of(github, run, pull.number)]
    # An old run that was tried again may hold a job's newest attempt. It can bar a result, but with
    # no key it gives none: one of the runs that are not read may have failed since.
    for run in runs[MOST_RUNS:]:
        if run.attempt > 1:
            attempts += (replace(each, key="") for each in _attempts_of(github, run, pull.number))
    return attempts


def _attempts_of(github: GitHub, run: Run, pr_number: int) -> Iterable[EarlierAttempt]:
    """A copy that worked is no attempt, so a result always keeps its first origin and its age.

    A copy that failed counts as a failed attempt, or every later run would fail in the same way.
    """
    started = started_jobs(list_jobs(github, run.id))
    executions = [job for job in started if job.takes_gpus or job.is_failed_copy]
    if not executions:
        return []
    planned = stored_schedule(github, run.id)
    if planned is None:
        return [EarlierAttempt(run.id, listed) for listed in executions]
    # Two pull requests can share a branch.
    if planned.run.pr_number != pr_number:
        return []
    return _identified(run.id, executions, planned)


def _identified(
    run_id: int, executions: Iterable[ListedJob], planned: Schedule
) -> Iterator[EarlierAttempt]:
    named = {job.name: job for job in planned.jobs}
    named |= {job.copy_name: job for job in planned.carried}
    groups = planned.groups
    for listed in executions:
        if job := named.get(listed.name):
            group = groups.get(job.id, [])
            for each in group or [job]:
                yield EarlierAttempt(run_id, listed, each.id, each.key, planned.run, group)
        else:
            yield EarlierAttempt(run_id, listed)
