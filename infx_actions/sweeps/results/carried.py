"""Which of a run's results were measured in an earlier run."""

from collections.abc import Iterable
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.jobs.dispatch.jobs import ScheduledJob, read_schedule


def carried_beside(plan_file: Path | None, findings: list[Finding]) -> list[ScheduledJob]:
    """From the jobs.json that stands beside the plan, if one does."""
    if not (plan_file and (path := plan_file.with_name("jobs.json")).is_file()):
        return []
    try:
        return read_schedule(path).carried
    except InputError as error:
        findings += (finding.at_most_warning() for finding in error.findings)
        return []


def carried_notices(carried: Iterable[ScheduledJob]) -> list[Finding]:
    notices = []
    for job in carried:
        message = f"`{job.name}` was carried over. It was measured in {job.origin}."
        notices.append(Finding("carried", "notice", "", 0, message, job.id))
    return notices
