"""How far a figure must move before that is more than noise.

docs/operators/compare.md gives the reasons.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median, quantiles

from infx_actions.measurements.compare.metrics import Metric
from infx_actions.measurements.compare.settings import CompareSettings

# Older runs say little about today's noise.
MOST_RUNS = 30
# For normal noise these are 4.6 standard deviations of a point, and 2.9 of a curve whose points
# all move together.
_POINT_MARGIN, _CURVE_MARGIN = 4, 2.5
# A quiet past may tighten a default only this far: noise has rare large moves.
_POINT_FLOOR, _CURVE_FLOOR = 1 / 3, 2 / 3


def usual_move(values: Sequence[float | None], settings: CompareSettings) -> float | None:
    """The upper quartile of the moves from run to run, or None if there are too few runs.

    A real change is one move among many, so it does not count as noise.
    """
    known = [math.log(value) for value in values if value][-MOST_RUNS:]
    if len(known) < settings.history_runs:
        return None
    return quantiles((abs(b - a) for a, b in pairwise(known)), n=4, method="inclusive")[-1]


def point_limit(metric: Metric, usual: float | None, settings: CompareSettings) -> float:
    default = metric.step_of_loss(settings.point_limits[metric.key])
    return default if usual is None else max(default * _POINT_FLOOR, usual * _POINT_MARGIN)


def curve_limit(metric: Metric, usuals: Sequence[float | None], settings: CompareSettings) -> float:
    default = metric.step_of_loss(settings.curve_limits[metric.key])
    known = [usual for usual in usuals if usual is not None]
    if len(known) * 2 <= len(usuals):
        return default
    return max(default * _CURVE_FLOOR, median(known) * _CURVE_MARGIN)


def cautious_median(changes: Sequence[float]) -> float:
    """Of two middle values the one nearer to no change, so that one wild point moves no curve."""
    ordered = sorted(changes)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return 0.0 if low < 0 < high else min(low, high, key=abs)
