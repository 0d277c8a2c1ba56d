"""Which job runs first, alone, so that a broken change costs one job."""

from collections.abc import Sequence

from infx_actions.planning.job import Job

_USUAL = ("1k1k", "8k1k", "agentic", "video")


def choose_canary(jobs: Sequence[Job]) -> int | None:
    """The canary's index: the lowest concurrency of the best tier, the first of equals."""
    ranked = [
        (tier, job.concurrencies[0], _order(job), index)
        for index, job in enumerate(jobs)
        if (tier := _tier(job))
    ]
    return min(ranked)[-1] if ranked else None


def _tier(job: Job) -> int | None:
    if job.evaluates:
        return None
    if job.search:
        return 4
    if job.is_multinode:
        # A multi-node fixed-length job runs a whole curve, which is no cheap trial.
        return None if job.workload.whole_item_on_several_nodes else 2
    return 1 if job.workload_name in _USUAL else 3


def _order(job: Job) -> int:
    return _USUAL.index(job.workload_name) if job.workload_name in _USUAL else len(_USUAL)
