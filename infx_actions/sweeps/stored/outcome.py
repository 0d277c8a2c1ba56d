"""How far a run's sweep came, by GitHub's list of its jobs."""

from typing import Literal

from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.github_jobs import started_jobs
from infx_actions.sweeps.results.run_stats import list_jobs

# `none`: no job of the sweep started. `failed`: the last outcome of some job is a failure.
JobOutcome = Literal["none", "started", "failed"]
_FAILURES = ("failure", "timed_out")


def job_outcome(github: GitHub, run_id: int) -> JobOutcome:
    listed = started_jobs(list_jobs(github, run_id))
    jobs = [job for job in listed if job.takes_gpus or job.is_copy]
    # Oldest attempt first. One that was cancelled leaves the outcome before it.
    last = {job.name: job.conclusion for job in jobs if job.conclusion in ("success", *_FAILURES)}
    if any(conclusion in _FAILURES for conclusion in last.values()):
        return "failed"
    return "started" if jobs else "none"
