"""How one figure of some points moved, and whether that is a loss: suspected, or confirmed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Literal, NamedTuple, get_args

from infx_actions.measurements.compare.metrics import INTERACTIVITY, THROUGHPUT, Metric
from infx_actions.measurements.compare.scatter import Scatter
from infx_actions.measurements.points.measurement import Measurement

# Worst news first. `noisy` is too noisy to tell, `early` is too few pairs of turns to tell, and
# `cleared` is a loss that did not repeat.
Verdict = Literal["confirmed", "suspected", "noisy", "early", "better", "cleared", "unchanged"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# Worst news first. `mixed` is a loss beside a gain, and counts as a regression.
Direction = Literal["worse", "mixed", "unclear", "better", "unchanged", "not compared"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
DIRECTION_OF: dict[Verdict, Direction] = {
    "confirmed": "worse",
    "suspected": "worse",
    "noisy": "unclear",
    "early": "unclear",
    "better": "better",
    "cleared": "unchanged",
    "unchanged": "unchanged",
}


class _LimitRule(NamedTuple):
    """A limit from a history: so many standard deviations, from a share of the setting up to it."""

    margin: float
    floor: float


# A group's limit is narrow, since a suspicion costs only a repeat. One point has rare large moves
# however quiet its past is, and a curve has many points.
GROUP_RULE, _POINT_RULE = _LimitRule(1, 0.7), _LimitRule(10, 0.5)
# One point's latencies jump severalfold after any past, so their limits are never narrowed.
_STEADY_AT_ONE_POINT = (THROUGHPUT, INTERACTIVITY)
# How many points of a group must be measured again to answer for it.
WITNESSES = 3
# Of three measurements the middle one counts, so no more are asked for.
MOST_MEASUREMENTS = 3
# Without a history, a setting is taken to be this many standard deviations.
_ASSUMED_MARGIN = 3
# A group's loss has repeated if the second look shows this share of the limit.
_REPEATED = 0.75
# Among many points one stands out by chance, so a point must stand out further than a group.
_SCATTER_OF_ONE_POINT = 1.4
# A history says more of the noise than a few repeats do. They can raise it by this factor.
_MOST_SCATTER = 2.5
# With an uncertainty of this many times the setting, finding no loss means nothing.
_TOO_NOISY = 3
# A few runs may agree by chance, so noise is never taken to be below this share of the setting.
_LEAST_NOISE = 0.1


@dataclass(frozen=True, slots=True)
class Move:
    metric: Metric
    # 0.1 for a tenth more.
    change: float
    # These two are merits. The true change is within `error` of the measured one 19 times in 20.
    limit: float
    error: float
    verdict: Verdict
    # The points whose repeat would settle it, the most telling first. `WITNESSES` are enough.
    suspects: tuple[Measurement, ...] = field(default=(), compare=False)
    # The gain that the first look showed, or the second if only that showed a loss.
    first_gain: float = field(default=0, compare=False)

    @property
    def gain(self) -> float:
        return self.metric.gain(self.change)

    @property
    def direction(self) -> Direction:
        return DIRECTION_OF[self.verdict]

    @property
    def uncertainty(self) -> float:
        """Half the width of the change's interval, as a share like `change`."""
        ends = [self.metric.change(self.gain + side * self.error) for side in (-1, 1)]
        return abs(ends[1] - ends[0]) / 2

    @property
    def amount(self) -> str:
        return f"{self.change:+.1%} ±{self.uncertainty:.1%}"

    def __str__(self) -> str:
        return f"{self.metric.title} {self.amount}"

    def to_json(self) -> dict[str, Any]:
        return {
            "change": round(self.change, 6),
            "uncertainty": round(self.uncertainty, 6),
            "direction": self.direction,
            "verdict": self.verdict,
        }


class Evidence(NamedTuple):
    """What is known of one figure of one point."""

    result: Measurement
    # The gain of each of its measurements over the baseline, in the order of `repeat`.
    gains: tuple[float, ...]
    # How many runs the baseline rests on, and the standard deviation of one, if it is known.
    runs: int = 1
    noise: float | None = None
    # How far the baseline has slid below its best level.
    slide: float = 0
    # The merits of each of those runs that has repeats.
    earlier_repeats: tuple[Sequence[float], ...] = ()
    # What taking turns with the base showed. It takes the place of all the rest.
    in_turns: Move | None = None


def scatter_of(points: Iterable[Evidence]) -> Scatter:
    """By the repeats of both sides. One point has too few, so a curve's points share it."""
    return Scatter.of(each for point in points for each in (point.gains, *point.earlier_repeats))


def judge_move(
    metric: Metric, points: Sequence[Evidence], setting: float, scatter: Scatter
) -> Move:
    """The move of the points' median. `setting` is their limit while their noise is unknown."""
    usual, limit = _usual_noise(points, setting), _limit(metric, points, setting)
    first = cautious_median([point.gains[0] for point in points])
    was_suspected = first < -limit
    # Where the first measurements show a loss, only the points that had it can take it back.
    telling = [point for point in points if not was_suspected or point.gains[0] < -limit]
    needed = min(WITNESSES, len(telling)) if was_suspected else len(points) // 2 + 1
    if len(turned := [point.in_turns for point in telling if point.in_turns]) >= needed:
        return replace(_move_in_turns(turned, was_suspected), first_gain=first)

    rounds = [first]
    while len(repeated := [point for point in telling if len(point.gains) > len(rounds)]) >= needed:
        rounds.append(cautious_median([point.gains[len(rounds)] for point in repeated]))
    if len(rounds) == 2 and not was_suspected and rounds[1] < -limit:
        # The loss came with the second measurement, so it has not been looked at again.
        later = [point._replace(gains=point.gains[1:]) for point in points if point.gains[1:]]
        return judge_move(metric, later, setting, scatter._replace(likely=scatter.least))
    gain = cautious_median(rounds)
    is_loss = gain < -limit * (_REPEATED if was_suspected and len(points) > 1 else 1)
    # A gain is not measured again, so one point's must pass the whole setting.
    is_gain = gain > (limit if len(points) > 1 else setting)
    noise = max(usual, scatter.least)
    if is_loss or is_gain:
        gain, noise = median(rounds), max(noise, _likely_noise(points, scatter, usual))
    # The points of one run move together, so more of them do not narrow this.
    error = 2 * noise * math.sqrt(1 / len(rounds) + 1 / median(point.runs for point in points))

    verdict: Verdict = "cleared" if was_suspected else "unchanged"
    if is_loss and len(rounds) > 1:
        verdict = "confirmed" if -gain > error else "noisy"
    elif is_loss:
        verdict = "suspected" if -gain > error / 2 else "noisy"
    elif is_gain and gain > error:
        verdict = "better"
    elif metric is THROUGHPUT and error > _TOO_NOISY * setting:
        verdict = "noisy"
    is_open = verdict in ("suspected", "noisy") and len(rounds) < MOST_MEASUREMENTS
    suspects = _most_telling_first(telling, first) if is_open else ()
    return Move(metric, metric.change(gain), limit, error, verdict, suspects, first)


def _most_telling_first(points: Sequence[Evidence], middle: float) -> tuple[Measurement, ...]:
    """The worst, then the most typical. The worst few may share a dip that the others lack."""
    worst, *others = sorted(points, key=lambda point: point.gains[0])
    others.sort(key=lambda point: abs(point.gains[0] - middle))
    return tuple(point.result for point in (worst, *others))


def _known_noise(points: Sequence[Evidence]) -> float | None:
    """By the history, if most of the points have enough of one."""
    known = [point.noise for point in points if point.noise is not None]
    return median(known) if len(known) * 2 > len(points) else None


def _usual_noise(points: Sequence[Evidence], setting: float) -> float:
    known = _known_noise(points)
    return setting / _ASSUMED_MARGIN if known is None else max(known, setting * _LEAST_NOISE)


def _likely_noise(points: Sequence[Evidence], scatter: Scatter, usual: float) -> float:
    likely = scatter.likely * (_SCATTER_OF_ONE_POINT if len(points) == 1 else 1)
    return likely if _known_noise(points) is None else min(likely, usual * _MOST_SCATTER)


def _limit(metric: Metric, points: Sequence[Evidence], setting: float) -> float:
    known = _known_noise(points)
    if known is None or (len(points) == 1 and metric not in _STEADY_AT_ONE_POINT):
        return setting
    margin, floor = _POINT_RULE if len(points) == 1 else GROUP_RULE
    return min(max(known * margin, setting * floor), setting)


def cautious_median(gains: Sequence[float]) -> float:
    """The median of some changes.

    Of two middle values the one nearer to no change, so that one wild value moves nothing.
    """
    ordered = sorted(gains)
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return 0.0 if low < 0 < high else min(low, high, key=abs)


def beyond_noise(moves: Iterable[Move]) -> list[Move]:
    """The worst news first."""
    moved = (move for move in moves if move.direction != "unchanged")
    return sorted(moved, key=lambda move: VERDICTS.index(move.verdict))


def _move_in_turns(moves: Sequence[Move], was_suspected: bool) -> Move:
    """That of the median point. Each of the others still has its own."""
    gain = cautious_median([move.gain for move in moves])
    middle = min(moves, key=lambda move: abs(move.gain - gain))
    if middle.gain != gain:
        middle = replace(middle, change=0, verdict="unchanged")
    is_cleared = was_suspected and middle.verdict == "unchanged"
    return replace(middle, verdict="cleared") if is_cleared else middle
