"""How a curve's throughput has moved over the runs of the baseline."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, change_between
from infx_actions.measurements.compare.outcome import CurveComparison


class PastRun(NamedTuple):
    origin: Origin
    # Its throughput as a share of the present run's: the median over the points that both have.
    share: float
    points: int


def trend_of(curve: CurveComparison, baseline: Baseline) -> list[PastRun]:
    """Oldest first. Each point is set against itself, so adding or dropping one moves nothing."""
    column = METRICS.index(THROUGHPUT)
    shares: defaultdict[Origin, list[float]] = defaultdict(list)
    for point in curve.points:
        result = point.pair.result
        if not (point.moves and result.throughput):
            continue
        for past in baseline.past_of(result):
            if past.origin.date and (throughput := past.values[column]):
                shares[past.origin].append(1 + change_between(result.throughput, throughput))
    return [PastRun(origin, median(own), len(own)) for origin, own in sorted(shares.items())]
