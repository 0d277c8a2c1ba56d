"""How one figure of some points moved, and whether that is a loss: suspected, or confirmed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal, NamedTuple

from infx_actions.measurements.compare.metrics import THROUGHPUT, Metric
from infx_actions.measurements.points.measurement import Measurement

# Worst news first. `noisy` is too noisy to tell, and `cleared` is a loss that did not repeat.
Verdict = Literal["confirmed", "suspected", "noisy", "better", "cleared", "unchanged"]
VERDICTS: tuple[Verdict, ...] = (
    "confirmed",
    "suspected",
    "noisy",
    "better",
    "cleared",
    "unchanged",
)
# Worst news first. `mixed` is a loss beside a gain, and counts as a regression.
Direction = Literal["worse", "mixed", "unclear", "better", "unchanged", "not compared"]
DIRECTIONS: tuple[Direction, ...] = (
    "worse",
    "mixed",
    "unclear",
    "better",
    "unchanged",
    "not compared",
)
DIRECTION_OF: dict[Verdict, Direction] = {
    "confirmed": "worse",
    "suspected": "worse",
    "noisy": "unclear",
    "better": "better",
    "cleared": "unchanged",
    "unchanged": "unchanged",
}


class _LimitRule(NamedTuple):
    """A limit from a history: so many standard deviations, between two shares of the setting."""

    margin: float
    floor: float
    cap: float


# A group's limit is narrow, since a suspicion costs only a repeat. One point has rare large moves
# however quiet its past is, and a curve has many points, so its limit only widens.
_GROUP_RULE, _POINT_RULE = _LimitRule(1, 0.7, 1), _LimitRule(5, 1, 1.5)
# How many points of a group must be measured again to answer for it.
WITNESSES = 3
# Without a history, a setting is taken to be this many standard deviations.
_ASSUMED_MARGIN = 3
# A group's loss has repeated if the second look shows this share of the limit.
_REPEATED = 0.75
# With an uncertainty of this many times the setting, finding no loss means nothing.
_TOO_NOISY = 3
# A few runs may agree by chance, so noise is never taken to be below this share of the setting.
_LEAST_NOISE = 0.1
# The median distance from the median is this share of a normal standard deviation.
_MEDIAN_DEVIATION = 0.6745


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
    # What taking turns with the base showed. It takes the place of all the rest.
    in_turns: Move | None = None


def judge_move(metric: Metric, points: Sequence[Evidence], setting: float) -> Move:
    """The move of the points' median. `setting` is their limit while their noise is unknown."""
    noise, limit = _noise_and_limit(points, setting)
    first = cautious_median([point.gains[0] for point in points])
    # Where the first measurements show a loss, only the points that had it can take it back.
    telling = [point for point in points if first >= -limit or point.gains[0] < -limit]
    needed = min(WITNESSES, len(telling)) if first < -limit else len(points) // 2 + 1
    if len(turned := [point.in_turns for point in telling if point.in_turns]) >= needed:
        return _move_in_turns(turned, was_suspected=first < -limit)

    rounds = [first]
    while len(repeated := [point for point in telling if len(point.gains) > len(rounds)]) >= needed:
        rounds.append(cautious_median([point.gains[len(rounds)] for point in repeated]))
    gain = cautious_median(rounds)
    if len(rounds) > 2:
        noise = max(
            noise, median(abs(each - median(rounds)) for each in rounds) / _MEDIAN_DEVIATION
        )
    # The points of one run move together, so more of them do not narrow this.
    error = 2 * noise * math.sqrt(1 / len(rounds) + 1 / median(point.runs for point in points))

    verdict: Verdict = "cleared" if first < -limit else "unchanged"
    if gain < -limit * (_REPEATED if first < -limit and len(points) > 1 else 1):
        if len(rounds) > 1:
            verdict = "confirmed" if -gain > error else "noisy"
        else:
            verdict = "suspected" if -gain > error / 2 else "noisy"
    elif gain > max(limit, error):
        verdict = "better"
    elif metric is THROUGHPUT and error > _TOO_NOISY * setting:
        verdict = "noisy"
    is_open = verdict in ("suspected", "noisy") and len(rounds) == 1
    suspects = sorted(telling, key=lambda point: point.gains[0]) if is_open else []
    return Move(
        metric, metric.change(gain), limit, error, verdict, tuple(p.result for p in suspects)
    )


def _noise_and_limit(points: Sequence[Evidence], setting: float) -> tuple[float, float]:
    known = [point.noise for point in points if point.noise is not None]
    if len(known) * 2 <= len(points):
        return setting / _ASSUMED_MARGIN, setting
    noise = max(median(known), setting * _LEAST_NOISE)
    margin, floor, cap = _POINT_RULE if len(points) == 1 else _GROUP_RULE
    return noise, min(max(noise * margin, setting * floor), setting * cap)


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
    """The middle one of the points that have the worst verdict."""
    verdict = min((move.verdict for move in moves), key=VERDICTS.index)
    alike = sorted((move for move in moves if move.verdict == verdict), key=lambda move: move.gain)
    middle = alike[len(alike) // 2]
    if verdict == "unchanged" and was_suspected:
        verdict = "cleared"
    return Move(middle.metric, middle.change, middle.limit, middle.error, verdict)
