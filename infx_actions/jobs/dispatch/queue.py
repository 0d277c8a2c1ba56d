"""GitHub cancels a job that has waited a day for a self-hosted runner."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.core.text import plural
from infx_actions.jobs.dispatch.jobs import STAGES, Schedule, ScheduledJob
from infx_actions.planning.configs.runners import load_runners

LONGEST_WAIT_HOURS = 24


def known_runners(project: Project) -> Mapping[str, Sequence[str]]:
    """The runners of each label. A plan can be dispatched where there is no runners file."""
    has_file = project.revision.exists(project.path(project.layout.runners))
    return load_runners(project).labels if has_file else {}


def queue_findings(
    planned: Schedule, runners: Mapping[str, Sequence[str]], usual_minutes: int, agentx_fast: bool
) -> list[Finding]:
    """A warning for each label whose last job would wait too long, even with no other sweep."""

    def hours(job: ScheduledJob) -> float:
        is_timed = job.seconds and not (agentx_fast or job.is_eval)
        return job.seconds / 3600 if is_timed else usual_minutes / 60

    findings = []
    # Evals are queued only when throughput has ended.
    for stage in STAGES:
        for label, jobs in _by_label(planned, stage).items():
            count = _runner_count(label, runners)
            waits = _waits(map(hours, jobs), count) if count else []
            if late := [wait for wait in waits if wait >= LONGEST_WAIT_HOURS]:
                message = (
                    f"{plural(len(jobs), 'job')} of the {stage} queue for "
                    f"{plural(count, 'runner')} of `{label}`. The last would wait about "
                    f"{max(late):.0f} hours, and GitHub cancels a job after {LONGEST_WAIT_HOURS}, "
                    f"so about {len(late)} would be lost. Sweep fewer configs at once, add "
                    "runners, or use `Re-run failed jobs` afterwards."
                )
                findings.append(Finding("long-queue", "warning", "", 0, message, label, stage))
    return findings


def _by_label(planned: Schedule, stage: str) -> dict[str, list[ScheduledJob]]:
    found = defaultdict(list)
    for shard in planned.shards:
        for job in shard.jobs:
            # The settings may send every job to other runners than its row's.
            if shard.stage == stage and job.runner in job.runs_on:
                found[job.runner].append(job)
    return found


def _runner_count(label: str, runners: Mapping[str, Sequence[str]]) -> int:
    """A row may name one runner in place of a label. 0 if the runners file knows neither."""
    if label in runners:
        return len(runners[label])
    return 1 if any(label in names for names in runners.values()) else 0


def _waits(durations: Iterable[float], runner_count: int) -> list[float]:
    """How long each job waits, when each takes the first runner that is free."""
    free_at, waits = [0.0] * runner_count, []
    for duration in durations:
        waits.append(free_at[0])
        heapq.heapreplace(free_at, free_at[0] + duration)
    return waits
