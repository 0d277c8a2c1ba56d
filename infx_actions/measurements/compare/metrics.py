"""The figures of a measurement that are compared, and which way is better."""

import math
from typing import NamedTuple

from infx_actions.measurements.points.measurement import Measurement


class Metric(NamedTuple):
    # As in the settings and in JSON.
    key: str
    title: str
    # Its name in a result row; empty for throughput.
    latency: str
    more_is_better: bool

    def of(self, measurement: Measurement) -> float | None:
        """Latencies are the median, or P90 for agentic work."""
        if not self.latency:
            return measurement.throughput
        return measurement.latency(measurement.curve_statistic, self.latency)

    def gain(self, change: float) -> float:
        """A change such as -0.05 on a scale where better is positive, and a loss mirrors a gain."""
        step = math.log1p(change)
        return step if self.more_is_better else -step

    def step_of_loss(self, share: float) -> float:
        """The size, on that scale, of getting worse by a share."""
        return -self.gain(-share if self.more_is_better else share)


THROUGHPUT = Metric("throughput", "throughput", "", more_is_better=True)
INTERACTIVITY = Metric("interactivity", "interactivity", "intvty", more_is_better=True)
E2EL = Metric("e2el", "end-to-end latency", "e2el", more_is_better=False)
TTFT = Metric("ttft", "TTFT", "ttft", more_is_better=False)
METRICS = (THROUGHPUT, INTERACTIVITY, E2EL, TTFT)


def change_between(before: float, after: float) -> float:
    """0.1 for a tenth more. Kept finite, and above -1, for figures of any size."""
    return min(max(after / before, 1e-9), 1e9) - 1
