"""Suspected, then confirmed: the verdict on some points, from one look at them after another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from infx_actions.measurements.compare.evidence import Evidence, Tolerance
from infx_actions.measurements.compare.metrics import THROUGHPUT, Metric
from infx_actions.measurements.compare.moves import (
    MOST_MEASUREMENTS,
    WITNESSES,
    Move,
    Suspects,
    Verdict,
    cautious_median,
)
from infx_actions.measurements.compare.scatter import Scatter

# A group's loss has repeated if the second look shows this share of the limit.
_REPEATED = 0.75
# With an uncertainty of this many times the setting, finding no loss means nothing.
_TOO_NOISY = 3


@dataclass(frozen=True, slots=True)
class _Looks:
    """The points' median gain in their first measurements, in their second ones, and so on."""

    gains: list[float]
    was_suspected: bool
    # Where the first look shows a loss, only the points that had it can take it back.
    telling: list[Evidence]
    # How many of those make a look.
    needed: int

    @classmethod
    def at(cls, points: Sequence[Evidence], limit: float) -> "_Looks":
        gains = [cautious_median([point.gains[0] for point in points])]
        was_suspected = gains[0] < -limit
        telling = [point for point in points if not was_suspected or point.gains[0] < -limit]
        needed = min(WITNESSES, len(telling)) if was_suspected else len(points) // 2 + 1
        while len(again := [p for p in telling if len(p.gains) > len(gains)]) >= needed:
            gains.append(cautious_median([point.gains[len(gains)] for point in again]))
        return cls(gains, was_suspected, telling, needed)

    def suspects(self) -> Suspects:
        """Those that lack the next look: the worst, then the most typical.

        The worst few may share a dip that the others lack.
        """
        lacking = [point for point in self.telling if len(point.gains) <= len(self.gains)]
        worst = min(lacking, key=lambda point: (-len(point.gains), point.gains[0]))
        lacking.sort(key=lambda p: (-len(p.gains), p is not worst, abs(p.gains[0] - self.gains[0])))
        had = len(self.telling) - len(lacking)
        return Suspects(tuple(point.result for point in lacking), self.needed - had)


def judge_move(
    metric: Metric, points: Sequence[Evidence], setting: float, scatter: Scatter
) -> Move:
    """The move of the points' median. `setting` is their limit while their noise is unknown."""
    tolerance = Tolerance.of(metric, points, setting, scatter)
    looks = _Looks.at(points, tolerance.limit)
    if len(turned := [point.in_turns for point in looks.telling if point.in_turns]) >= looks.needed:
        return _move_in_turns(turned, looks)
    if len(looks.gains) == 2 and looks.gains[1] < -tolerance.limit <= looks.gains[0]:
        # The loss came with the second look, so it is as if that were the first. That the two
        # differ is then the suspicion itself, and no sign of noise.
        points = [point._replace(gains=point.gains[1:]) for point in points if point.gains[1:]]
        looks = _Looks.at(points, tolerance.limit)
        tolerance = tolerance._replace(wary_noise=tolerance.noise)
    verdict, gain, error = _verdict(metric, points, looks, tolerance)
    move = Move(metric, metric.change(gain), tolerance.limit, error, verdict, looks.gains[0])
    is_open = verdict in ("suspected", "noisy") and len(looks.gains) < MOST_MEASUREMENTS
    return replace(move, suspects=looks.suspects()) if is_open else move


def _verdict(
    metric: Metric, points: Sequence[Evidence], looks: _Looks, tolerance: Tolerance
) -> tuple[Verdict, float, float]:
    """With the gain, and its error."""
    # Two standard errors. The points of one run move together, so more of them do not narrow it.
    spread = 2 * math.sqrt(1 / len(looks.gains) + 1 / median(point.runs for point in points))
    error, wary_error = spread * tolerance.noise, spread * tolerance.wary_noise
    gain, middle, is_group = cautious_median(looks.gains), median(looks.gains), len(points) > 1
    if gain < -tolerance.limit * (_REPEATED if looks.was_suspected and is_group else 1):
        if len(looks.gains) > 1:
            return ("confirmed" if -middle > wary_error else "noisy"), middle, wary_error
        return ("suspected" if -middle > wary_error / 2 else "noisy"), middle, wary_error
    verdict: Verdict = "cleared" if looks.was_suspected else "unchanged"
    if metric is THROUGHPUT and error > _TOO_NOISY * tolerance.setting:
        verdict = "noisy"
    # A gain is not measured again, so one point's must pass the whole setting.
    if gain > (tolerance.limit if is_group else tolerance.setting):
        return ("better" if middle > wary_error else verdict), middle, wary_error
    return verdict, gain, error


def _move_in_turns(moves: Sequence[Move], looks: _Looks) -> Move:
    """That of the median point. Each of the others still has its own."""
    gain = cautious_median([move.gain for move in moves])
    middle = min(moves, key=lambda move: abs(move.gain - gain))
    if middle.gain != gain:
        middle = replace(middle, change=0, verdict="unchanged")
    verdict = "cleared" if looks.was_suspected and middle.verdict == "unchanged" else middle.verdict
    return replace(middle, verdict=verdict, first_gain=looks.gains[0])
