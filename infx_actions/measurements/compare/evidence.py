"""What is known of one figure of some points, and the limit and the noise that follow from it."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.metrics import INTERACTIVITY, THROUGHPUT, Metric
from infx_actions.measurements.compare.moves import Move
from infx_actions.measurements.compare.scatter import Scatter
from infx_actions.measurements.points.measurement import Measurement


class _LimitRule(NamedTuple):
    """A limit from a history: so many standard deviations, from a share of the setting up to it."""

    margin: float
    floor: float


# A group's limit is narrow, since a suspicion costs only a repeat. One point has rare large moves
# however quiet its past is, and a curve has many points.
GROUP_RULE, _POINT_RULE = _LimitRule(1, 0.7), _LimitRule(10, 0.5)
# One point's latencies jump severalfold after any past, so their limits are never narrowed.
_STEADY_AT_ONE_POINT = (THROUGHPUT, INTERACTIVITY)
# Without a history, a setting is taken to be this many standard deviations.
_ASSUMED_MARGIN = 3
# A few runs may agree by chance, so noise is never taken to be below this share of the setting.
_LEAST_NOISE = 0.1
# Among many points one stands out by chance, so a point must stand out further than a group.
_SCATTER_OF_ONE_POINT = 1.4
# A history says more of the noise than a few repeats do. They can raise it by this factor.
_MOST_SCATTER = 2.5


class Evidence(NamedTuple):
    """What is known of one figure of one point."""

    result: Measurement
    # The gain of each of its measurements over the baseline, in the order of `repeat`. All its
    # turns are the last one, with their gain over the base.
    gains: tuple[float, ...]
    # How many runs the baseline rests on, and the standard deviation of one, if it is known.
    runs: int = 1
    noise: float | None = None
    # How far the baseline has slid below its best level.
    slide: float = 0
    # The merits of each of those runs that has repeats.
    earlier_repeats: tuple[Sequence[float], ...] = ()
    # What taking turns with the base showed.
    in_turns: Move | None = None


class Tolerance(NamedTuple):
    """How far the median of some points may move as noise. All are merits."""

    # The limit while their noise is unknown, and the one that holds.
    setting: float
    limit: float
    # The standard deviation of one measurement, and the wider one that a change must pass.
    noise: float
    wary_noise: float

    @classmethod
    def of(
        cls, metric: Metric, points: Sequence[Evidence], setting: float, scatter: Scatter
    ) -> "Tolerance":
        is_alone = len(points) == 1
        limit, usual = setting, setting / _ASSUMED_MARGIN
        shown = scatter.likely * (_SCATTER_OF_ONE_POINT if is_alone else 1)
        if (known := known_noise(points)) is not None:
            usual = max(known, setting * _LEAST_NOISE)
            shown = min(shown, usual * _MOST_SCATTER)
            if not is_alone or metric in _STEADY_AT_ONE_POINT:
                margin, floor = _POINT_RULE if is_alone else GROUP_RULE
                limit = min(max(known * margin, setting * floor), setting)
        return cls(setting, limit, max(usual, scatter.sure), max(usual, scatter.sure, shown))


def known_noise(points: Sequence[Evidence]) -> float | None:
    """By the history, if most of the points have enough of one."""
    known = [point.noise for point in points if point.noise is not None]
    return median(known) if len(known) * 2 > len(points) else None


def with_shared_noise(points: Sequence[Evidence]) -> list[Evidence]:
    """In a short history one point may look quiet by chance, so none is quieter than its curve."""
    floor = known_noise(points) or 0
    return [p if p.noise is None else p._replace(noise=max(p.noise, floor)) for p in points]


def scatter_of(points: Iterable[Evidence]) -> Scatter:
    """By the repeats of both sides. One point has too few, so a curve's points share it."""
    repeated = (point for point in points if not point.in_turns)
    return Scatter.of(each for point in repeated for each in (point.gains, *point.earlier_repeats))
