"""Which of a run's results were measured in an earlier run."""

from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.dispatch.jobs import read_schedule


def carried_notices(plan_file: Path | None) -> list[Finding]:
    """One for each carried job of the jobs.json that stands beside the plan, if one does."""
    if not (plan_file and (path := plan_file.with_name("jobs.json")).is_file()):
        return []
    try:
        carried = read_schedule(path).carried
    except InputError as error:
        return [finding.at_most_warning() for finding in error.findings]
    notices = []
    for job in carried:
        message = f"`{job.name}` was carried over. It was measured in {job.origin}."
        notices.append(Finding("carried", "notice", "", 0, message, job.id))
    return notices
