"""Which row runs first, alone, so that a broken change costs one job."""

from collections.abc import Sequence

from infx_actions.planning.rows import Row, concurrencies, is_multinode, workload

_USUAL = ("1k1k", "8k1k", "agentic", "video")


def choose_canary(rows: Sequence[Row]) -> int | None:
    """The canary's index: the lowest concurrency of the best tier, the first of equals."""
    ranked = [
        (tier, concurrencies(row)[0], _order(row), index)
        for index, row in enumerate(rows)
        if (tier := _tier(row))
    ]
    return min(ranked)[-1] if ranked else None


def _tier(row: Row) -> int | None:
    if row.get("run-eval") or row.get("eval-only"):
        return None
    if is_multinode(row):
        # A multi-node fixed-length job runs a whole curve, which is no cheap trial.
        return 2 if workload(row) == "agentic" else None
    return 1 if workload(row) in _USUAL else 3


def _order(row: Row) -> int:
    return _USUAL.index(workload(row)) if workload(row) in _USUAL else len(_USUAL)
