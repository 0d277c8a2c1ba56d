"""Each curve's throughput over all runs of the history, and its steps."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from infx_actions.core.text import in_number_order
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.levels import level_of
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.metrics import THROUGHPUT
from infx_actions.measurements.compare.points import samples_of
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.points.curves import by_curve
from infx_actions.measurements.points.measurement import Measurement

# By run, oldest first.
Line = Mapping[Origin, float]


class CurveStep(NamedTuple):
    before: Origin
    # The first run at the new level.
    origin: Origin
    # The median of the points that moved: -0.1 for a tenth less.
    change: float
    moved: int
    points: int


class CurveTrend(NamedTuple):
    name: str
    # Each point's throughput as a share of its newest, and the median of those in each run.
    points: Sequence[Line]
    middle: Line
    # Each run's best total tokens a second for one GPU.
    peaks: Line
    steps: Sequence[CurveStep]


class _PointTrend(NamedTuple):
    merits: Line
    # By the run at which the level started anew, the gain.
    steps: Line


def curve_trends(baseline: Baseline, settings: CompareSettings) -> list[CurveTrend]:
    """By the month in which each was last measured, the newest first, and then by name."""
    trends, aliases = [], baseline.framework_aliases
    for results in by_curve(baseline.newest_results(), aliases).values():
        points = list(filter(None, (_point_trend(each, baseline, settings) for each in results)))
        if points:
            shares = _shares(points)
            peaks = _by_run([point.merits for point in points])
            trends.append(
                CurveTrend(
                    results[0].on_curve(aliases).curve_name,
                    shares,
                    {run: median(own) for run, own in _by_run(shares).items()},
                    {run: math.exp(max(own)) for run, own in peaks.items()},
                    list(_steps(points)),
                )
            )
    trends.sort(key=lambda trend: in_number_order(trend.name))
    return sorted(trends, key=lambda trend: max(trend.middle).date[:7], reverse=True)


def _point_trend(
    newest: Measurement, baseline: Baseline, settings: CompareSettings
) -> _PointTrend | None:
    runs = baseline.past_of(newest, Conditions.of(newest))
    if not (samples := samples_of(runs, THROUGHPUT, baseline.accepted)):
        return None
    least_step = settings.least_step(THROUGHPUT)
    level, origins = level_of([*samples.values()], least_step, settings.history_runs), [*samples]
    return _PointTrend(
        {origin: median(sample.merits) for origin, sample in samples.items()},
        {origins[step.start]: step.gain for step in level.steps if abs(step.gain) > least_step},
    )


def _shares(points: Sequence[_PointTrend]) -> list[Line]:
    """A point that is no longer measured ends where the others then stood, and so moves nothing."""
    lines: list[Line] = []
    for point in sorted(points, key=lambda point: max(point.merits), reverse=True):
        last = max(point.merits)
        then = min((run for line in lines for run in line if run >= last), default=None)
        stood = median(line[then] for line in lines if then in line) if then else 1
        gains = ((run, merit - point.merits[last]) for run, merit in point.merits.items())
        lines.append({run: stood * (1 + THROUGHPUT.change(gain)) for run, gain in gains})
    return lines


def _steps(points: Sequence[_PointTrend]) -> Iterator[CurveStep]:
    """Where half or more of a run's points stepped the same way."""
    for origin, gains in _by_run([point.steps for point in points]).items():
        measured = sum(origin in point.merits and origin > min(point.merits) for point in points)
        for side in (-1, 1):
            moved = [point for point in points if side * point.steps.get(origin, 0) > 0]
            if len(moved) * 2 >= measured:
                before = min(max(run for run in each.merits if run < origin) for each in moved)
                change = THROUGHPUT.change(median(gain for gain in gains if side * gain > 0))
                yield CurveStep(before, origin, change, len(moved), measured)


def _by_run(lines: Sequence[Line]) -> dict[Origin, list[float]]:
    found = defaultdict(list)
    for line in lines:
        for origin, value in line.items():
            found[origin].append(value)
    return dict(sorted(found.items()))
