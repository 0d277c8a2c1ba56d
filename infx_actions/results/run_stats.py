"""`run_stats.json`: how many of a run's jobs succeeded on each cluster."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from infx_actions.matrix.configs.runners import CLUSTER


def buckets(labels: Collection[str]) -> list[str]:
    """The clusters; in a fleet that names none, every label."""
    clusters = [label.removeprefix(CLUSTER) for label in labels if label.startswith(CLUSTER)]
    return sorted(clusters or labels)


def success_rates(
    jobs: Iterable[Mapping[str, Any]], labels: Collection[str]
) -> dict[str, dict[str, int]]:
    """A job counts for the first bucket that its name holds. Cancelled jobs count as failures."""
    rates = {name: {"n_success": 0, "total": 0} for name in buckets(labels)}
    patterns = {n: re.compile(rf"(?<![a-z0-9]){re.escape(n.lower())}(?![a-z0-9])") for n in rates}
    for job in jobs:
        name = str(job.get("name")).lower()
        bucket = next((b for b, pattern in patterns.items() if pattern.search(name)), None)
        # A job without a conclusion is still running.
        if bucket and job.get("conclusion") not in ("skipped", None):
            rates[bucket]["total"] += 1
            rates[bucket]["n_success"] += job["conclusion"] == "success"
    return rates
