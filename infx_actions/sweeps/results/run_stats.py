"""`run_stats.json`: how many of a run's jobs succeeded on each cluster."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.jobs.dispatch.jobs import RETRY_MARK
from infx_actions.planning.configs.runners import CLUSTER

# Each job comes with all its steps, and GitHub times out on a large page of them.
USUAL_PAGE, SMALL_PAGE = 100, 20

RunnerLabels = Mapping[str, Sequence[str]]


def is_outage(error: GitHubError) -> bool:
    """Whether there was no reply, or a fault of GitHub's own."""
    return error.status == 0 or error.status >= 500


def list_jobs(github: GitHub, run_id: int) -> list[Any]:
    """The jobs of all attempts."""

    def listed(size: int) -> list[Any]:
        path = f"actions/runs/{run_id}/jobs"
        return list(github.pages(path, "jobs", filter="all", per_page=size))

    try:
        return listed(USUAL_PAGE)
    except GitHubError as error:
        if not is_outage(error):
            raise
        return listed(SMALL_PAGE)


def success_rates(
    jobs: Iterable[Mapping[str, Any]], labels: RunnerLabels
) -> dict[str, dict[str, int]]:
    """How many of the jobs succeeded.

    By cluster; in a fleet that names none, by label. Cancelled jobs count as failures.
    """
    clusters = {
        label.removeprefix(CLUSTER): runners
        for label, runners in sorted(labels.items())
        if label.startswith(CLUSTER)
    } or dict(sorted(labels.items()))
    rates = {name: {"n_success": 0, "total": 0} for name in clusters}
    jobs = list(jobs)
    # GitHub lists a first try that asked for a second as a success.
    retried = {
        (job.get("run_attempt"), _own_name(job).replace(RETRY_MARK, "", 1))
        for job in jobs
        if RETRY_MARK in _own_name(job)
    }
    for job in jobs:
        # A job without a conclusion is still running.
        if job.get("conclusion") in ("skipped", None):
            continue
        if bucket := _bucket(job, clusters, labels):
            rate = rates.setdefault(bucket, {"n_success": 0, "total": 0})
            rate["total"] += 1
            is_first_try = (job.get("run_attempt"), _own_name(job)) in retried
            if job["conclusion"] == "success" and not is_first_try:
                rate["n_success"] += 1
    return rates


def _own_name(job: Mapping[str, Any]) -> str:
    return str(job.get("name")).rpartition(" / ")[2]


def _bucket(job: Mapping[str, Any], clusters: RunnerLabels, labels: RunnerLabels) -> str | None:
    """A job on an alias counts for the cluster that ran it; if that is unsure, for the alias."""
    name = str(job.get("name")).lower()
    if cluster := next((label for label in clusters if _holds(name, label)), None):
        return cluster
    alias = max((label for label in labels if _holds(name, label)), key=len, default=None)
    if alias is None:
        return None
    runners = {str(job["runner_name"])} if job.get("runner_name") else set(labels[alias])
    homes = [label for label, own in clusters.items() if runners.intersection(own)]
    return homes[0] if len(homes) == 1 else alias


def _holds(job_name: str, label: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(label.lower())}(?![a-z0-9])", job_name))
