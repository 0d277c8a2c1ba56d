"""What a sweep cost and what carry-over saved, as sentences for any page that shows its results."""

from collections.abc import Iterable

from infx_actions.core.text import plural
from infx_actions.jobs.cost.estimate import gpu_hours, gpu_hours_text
from infx_actions.jobs.dispatch.carried import origins_sentence
from infx_actions.jobs.dispatch.github_jobs import ListedJob
from infx_actions.jobs.dispatch.jobs import Schedule


def carried_sentence(planned: Schedule) -> str:
    """A sentence on what carry-over saved; empty if nothing was carried."""
    if not (origins := planned.origins):
        return ""
    saved = sum(gpu_hours(job, job.origin.seconds) for job in planned.carried if job.origin)
    return f"{origins_sentence(origins.values())} That saves {gpu_hours_text(saved)}."


def used_sentence(planned: Schedule, executions: Iterable[ListedJob]) -> str:
    """A sentence on the GPU-hours that the sweep used.

    Failed jobs and every attempt count. Empty if GitHub lists none of the sweep's jobs.
    """
    jobs = {job.name: job for job in planned.jobs}
    jobs |= {job.retry_name: job for job in planned.jobs}
    jobs |= {job.again_name: job for job in (*planned.jobs, *planned.carried)}
    used = [gpu_hours(jobs[job.name], job.seconds) for job in executions if job.name in jobs]
    return f"Used: {gpu_hours_text(sum(used))} in {plural(len(used), 'job')}." if used else ""


def usage_sentences(planned: Schedule, executions: Iterable[ListedJob]) -> list[str]:
    expected = str(planned.cost) if planned.cost and any(planned.jobs) else ""
    sentences = (used_sentence(planned, executions) or expected, carried_sentence(planned))
    return [sentence for sentence in sentences if sentence]
