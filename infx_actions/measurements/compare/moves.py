"""How one figure of some points moved, and the words for what that means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from infx_actions.measurements.compare.metrics import Metric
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


# How many points of a group must be measured again to answer for it.
WITNESSES = 3
# Of three measurements the middle one counts, so no more are asked for.
MOST_MEASUREMENTS = 3


class Suspects(NamedTuple):
    """The points whose repeat would settle a move, the most telling first."""

    points: tuple[Measurement, ...] = ()
    # How many of them are enough.
    needed: int = 0


@dataclass(frozen=True, slots=True)
class Move:
    metric: Metric
    # 0.1 for a tenth more.
    change: float
    # These two are merits. The true change is within `error` of the measured one 19 times in 20.
    limit: float
    error: float
    verdict: Verdict
    # The gain that the first look showed, or the second if only that showed a loss.
    first_gain: float = field(default=0, compare=False)
    suspects: Suspects = field(default=Suspects(), compare=False)

    @property
    def gain(self) -> float:
        return self.metric.gain(self.change)

    @property
    def direction(self) -> Direction:
        return DIRECTION_OF[self.verdict]

    @property
    def uncertainty(self) -> float:
        """Half the width of the change's interval, as a share like `change`."""
        low, high = self._interval
        return (high - low) / 2

    @property
    def margin(self) -> str:
        """Such as `±1.2%`. A very wide interval is lopsided, so it gets its two ends."""
        low, high = self._interval
        return f"±{self.uncertainty:.1%}" if self.uncertainty < 1 else f"{low:+.0%} to {high:+.0%}"

    @property
    def amount(self) -> str:
        return f"{self.change:+.1%} {self.margin if self.uncertainty < 1 else f'({self.margin})'}"

    @property
    def _interval(self) -> list[float]:
        return sorted(self.metric.change(self.gain + side * self.error) for side in (-1, 1))

    def __str__(self) -> str:
        return f"{self.metric.title} {self.amount}"

    def to_json(self) -> dict[str, Any]:
        return {
            "change": round(self.change, 6),
            "uncertainty": round(self.uncertainty, 6),
            "direction": self.direction,
            "verdict": self.verdict,
        }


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
