"""The figures of a measurement that are compared, and which way is better."""

import math
from typing import NamedTuple

from infx_actions.measurements.points.measurement import Measurement


class Metric(NamedTuple):
    # As in the settings and in JSON.
    key: str
    title: str
    more_is_better: bool
    # A latency's name in a result row.
    latency: str = ""
    # Empty for the one that its curve is plotted by: the median, or P90 for agentic work.
    statistic: str = ""

    def of(self, measurement: Measurement) -> float | None:
        if self.latency:
            return measurement.latency(self.statistic or measurement.curve_statistic, self.latency)
        if self is SUCCESS:
            failed = measurement.figures.work.failed_share
            return None if failed is None else 1 - failed
        return measurement.throughput

    def merit(self, figure: float) -> float:
        """A figure on the scale that all judging uses: logarithmic, and more is better."""
        return math.log(figure) if self.more_is_better else -math.log(figure)

    def gain(self, change: float) -> float:
        """A change such as -0.05 as a difference in merit, where a loss mirrors a gain."""
        return self.merit(1 + change)

    def change(self, gain: float) -> float:
        """The inverse of `gain`. Kept finite, and above -1, for figures of any size."""
        return math.expm1(min(max(gain if self.more_is_better else -gain, -20), 20))

    def step_of_loss(self, share: float) -> float:
        """The merit that is lost by getting worse by a share."""
        return -self.gain(-share if self.more_is_better else share)


THROUGHPUT = Metric("throughput", "total throughput", more_is_better=True)
INTERACTIVITY = Metric("interactivity", "interactivity", more_is_better=True, latency="intvty")
E2EL = Metric("e2el", "end-to-end latency", more_is_better=False, latency="e2el")
TTFT = Metric("ttft", "TTFT", more_is_better=False, latency="ttft")
P99_TTFT = Metric("p99-ttft", "P99 TTFT", more_is_better=False, latency="ttft", statistic="p99")
P99_TPOT = Metric("p99-tpot", "P99 TPOT", more_is_better=False, latency="tpot", statistic="p99")
P99_ITL = Metric("p99-itl", "P99 ITL", more_is_better=False, latency="itl", statistic="p99")
P99_E2EL = Metric(
    "p99-e2el", "P99 end-to-end latency", more_is_better=False, latency="e2el", statistic="p99"
)
SUCCESS = Metric("success", "successful requests", more_is_better=True)
METRICS = (THROUGHPUT, INTERACTIVITY, E2EL, TTFT, P99_TTFT, P99_TPOT, P99_ITL, P99_E2EL, SUCCESS)


def failed_share(*measurements: Measurement) -> float | None:
    """The share of their requests that failed; None if none of them counts its requests."""
    works = (each.figures.work for each in measurements)
    counts = [
        (work.failed, work.succeeded)
        for work in works
        if work.failed is not None and work.succeeded is not None
    ]
    sent = sum(map(sum, counts))
    return sum(failed for failed, _ in counts) / sent if sent > 0 else None
