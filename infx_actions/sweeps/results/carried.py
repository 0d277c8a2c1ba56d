"""Which of a run's results were measured in an earlier run."""

from collections.abc import Iterable

from infx_actions.core.findings import Finding
from infx_actions.jobs.dispatch.jobs import ScheduledJob


def carried_notices(carried: Iterable[ScheduledJob]) -> list[Finding]:
    notices = []
    for job in carried:
        message = f"`{job.name}` was carried over. It was measured in {job.origin}."
        notices.append(Finding("carried", "notice", "", 0, message, job.id))
    return notices
