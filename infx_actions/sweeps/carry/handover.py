"""What a push does to the runs of earlier commits that have not ended.

GitHub's API cannot cancel one job. But each GPU job is alone in a concurrency group, and so is each
run. A job of the new run that enters such a group either cancels its holder or waits for it, which
takes no runner, no request and no permission.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.jobs import MATRIX_JOBS, Schedule
from infx_actions.sweeps.carry.earlier import attempts_of
from infx_actions.sweeps.stored.runs import Run, runs_of_other_commits


@dataclass(frozen=True, slots=True)
class GroupEntry:
    """A hosted job that does nothing but enter a concurrency group of the workflows."""

    name: str
    group: str
    cancel: bool


def successor(github: GitHub, run_id: int) -> Run | None:
    """The run of a later push, which has taken this run's place."""
    return next((run for run in runs_of_other_commits(github, run_id) if run.id > run_id), None)


def group_entries(
    github: GitHub, run_id: int, pr_number: int, planned: Schedule | None
) -> list[GroupEntry]:
    """They wait for the jobs that `planned` awaits, and cancel all else of the earlier runs."""
    others = runs_of_other_commits(github, run_id)
    # A later run does this anew. After a push back to an earlier commit, it has that one's group.
    if any(run.id > run_id for run in others):
        return []
    live = [run for run in others if run.status != "completed"]
    entries: list[GroupEntry] = []
    for left, run in zip(range(len(live), 0, -1), live, strict=True):
        each_job = list(_job_entries(github, run, pr_number, planned)) if planned else []
        fits = len(entries) + len(each_job) + left - 1 <= MATRIX_JOBS
        if fits and not all(entry.cancel for entry in each_job):
            entries += each_job
        else:
            group = f"sweep-{pr_number}-{run.head_sha}-active"
            entries.append(GroupEntry(f"cancel run {run.id}", group, cancel=True))
    # Of two entries that wait in one group, GitHub would cancel the first.
    return list({entry.group: entry for entry in entries}.values())


def _job_entries(
    github: GitHub, run: Run, pr_number: int, planned: Schedule
) -> Iterator[GroupEntry]:
    awaited = {job.id for job in planned.awaited if job.awaited_run == run.id}
    if not awaited:
        return
    for attempt in attempts_of(github, run.id, pr_number, is_live=True):
        members = [job.id for job in attempt.group] or [attempt.job_id]
        if attempt.is_live and attempt.job_id == members[0] != "":
            verb = "cancel" if awaited.isdisjoint(members) else "await"
            name, group = f"{verb} {members[0]} of run {run.id}", f"job-{run.id}-{members[0]}"
            yield GroupEntry(name, group, cancel=verb == "cancel")
