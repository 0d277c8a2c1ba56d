"""How a curve's throughput has moved over the runs of the baseline."""

from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.metrics import THROUGHPUT
from infx_actions.measurements.compare.points import samples_of


class PastRun(NamedTuple):
    origin: Origin
    # Its throughput as a share of the present run's: the median over the points that both have.
    share: float
    points: int
    # Whether the baseline started anew with it, at half or more of those points.
    is_step: bool


def trend_of(curve: CurveComparison, baseline: Baseline) -> list[PastRun]:
    """A curve's throughput over the runs of the baseline.

    Oldest first. Each point is set against itself, so adding or dropping one moves nothing.
    """
    shares: defaultdict[Origin, list[float]] = defaultdict(list)
    steps: Counter[Origin] = Counter()
    for point in curve.points:
        result, earlier = point.pair.result, point.past.typical
        if not (point.moves and earlier and result.throughput):
            continue
        steps.update(point.past.steps.keys())
        runs = baseline.past_of(earlier, Conditions.of(result))
        for origin, sample in samples_of(runs, THROUGHPUT, baseline.accepted).items():
            if origin.date:
                gain = median(sample.merits) - THROUGHPUT.merit(result.throughput)
                shares[origin].append(1 + THROUGHPUT.change(gain))
    return [
        PastRun(origin, median(own), len(own), steps[origin] * 2 >= len(own))
        for origin, own in sorted(shares.items())
    ]
