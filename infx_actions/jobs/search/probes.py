"""Choosing a search's next probe from those before it.

A probe's load is 1 at the limit of the goals. Against the concurrency it is nearly a straight line
when both are logarithms, so a line through two probes says where to look.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from infx_actions.planning.aim import ConcSearch
from infx_actions.planning.goals import Goal, HasLatencies

# The load of a probe that gave no measurement.
FAILED = math.inf
# A search ends when its answer is at least this share of any that is still possible.
_PRECISION = 0.95
# On steady figures, a search without a history takes at most this many, if bisection would.
_COLD_PROBES = 7
# With a history or a wider range, it may spend this many more on trusting its line.
_SPARE_PROBES = 3
# Slopes of the line. Beyond these two it is noise, and says nothing of where to look.
_USUAL_SLOPE, _LEAST_SLOPE, _MOST_SLOPE = 0.5, 0.1, 6
# A miss may be an outlier if it is this much above a steep rise from the probe below it, and no
# second miss lies within this factor of its concurrency.
_OUTLIER_FACTOR, _STEEP_SLOPE, _NEARBY = 1.1, 2, 1.25
# Past its allowance of probes, a search doubts only a miss that is this much above.
_GROSS_FACTOR = 1.5


def load_of(row: HasLatencies, goals: Sequence[Goal]) -> float | None:
    """That of the goal that is most used up. None if the row lacks a goal's figure."""
    loads = [goal.load(row) or 0 for goal in goals]
    if not all(0 < load < math.inf for load in loads):
        return None
    # A figure right at the limit misses a goal with `<`.
    is_met = all(goal.is_met(row) for goal in goals)
    return min(max(loads), 1) if is_met else max(*loads, math.nextafter(1, 2))


@dataclass(slots=True)
class Probes:
    """The probes of one search so far."""

    search: ConcSearch
    # By concurrency. A load of at most 1 meets the goals.
    loads: dict[int, float] = field(default_factory=dict)

    @property
    def capacity(self) -> int | None:
        """The highest that met the goals. A miss below it was noise."""
        return max((conc for conc, load in self.loads.items() if load <= 1), default=None)

    def next(self) -> int | None:
        """None when the capacity is known."""
        start, end = self.search.start, self.search.end
        met = self.capacity or start - 1
        missed = min((conc for conc in self.loads if conc > met), default=end + 1)
        upward = [met]
        while upward[-1] < missed:
            upward.append(self._above(upward[-1]))
        if len(upward) <= 2:
            return self._second_opinion(met, missed)
        if self.loads and not _measured(self.loads):
            # Whether anything works at all.
            return start
        middle = upward[(len(upward) - 1) // 2]
        if (edge := self._edge(met, missed)) is None:
            return middle
        if edge < upward[1]:
            wanted = upward[1]
        elif edge >= self._below(missed):
            wanted = self._below(missed)
        else:
            # Just below the edge, so that one more probe just above it can end the search.
            wanted = max(math.floor(edge * math.sqrt(_PRECISION)), upward[1])
        lowest, highest = self._affordable(met, missed)
        return min(max(wanted, lowest), highest) if lowest <= highest else middle

    def _above(self, conc: int) -> int:
        """The highest concurrency whose miss shows that this one is the capacity."""
        if conc < self.search.start or conc >= self.search.end:
            return conc + 1
        return min(math.floor(conc / _PRECISION) + 1, self.search.end)

    def _below(self, conc: int) -> int:
        """The lowest concurrency that is the capacity if it meets the goals and this one misses."""
        if conc <= self.search.start or conc > self.search.end:
            return conc - 1
        return max(math.ceil((conc - 1) * _PRECISION), self.search.start)

    def _affordable(self, met: int, missed: int) -> tuple[int, int]:
        """The range of probes after which bisection could still end the search in time."""
        conc, answers = self.search.start - 1, 0
        while conc <= self.search.end:
            conc, answers = self._above(conc), answers + 1
        bisections = math.ceil(math.log2(answers))
        has_spare = self.search.earlier or bisections > _COLD_PROBES
        allowed = max(_COLD_PROBES, bisections) + (_SPARE_PROBES if has_spare else 0)
        lowest, highest = missed, met
        for _ in range(2 ** max(allowed - len(self.loads) - 1, 0)):
            lowest, highest = max(self._below(lowest), met + 1), self._above(highest)
            highest = min(highest, missed - 1)
        return lowest, highest

    def _edge(self, met: int, missed: int) -> float | None:
        """Where the load is expected to be 1. None if nothing says."""
        if self.loads.get(missed) == FAILED:
            return None
        earlier = dict(self.search.earlier)
        own = _measured({c: load for c, load in self.loads.items() if c >= met or load <= 1})
        if not own:
            return _crossing(_nearest_limit(earlier), _USUAL_SLOPE) if earlier else None
        points = _nearest_limit(own)
        edge = _crossing(points, _slope(_nearest_limit(earlier)) or _USUAL_SLOPE)
        if met in own and missed in own and not met <= edge <= missed:
            return _crossing([(met, own[met]), (missed, own[missed])], _USUAL_SLOPE)
        return edge

    def _second_opinion(self, met: int, missed: int) -> int | None:
        """A probe just above a miss that may be an outlier. If it passes, the search goes on."""
        higher = [conc for conc in self.loads if conc > missed]
        if missed >= self.search.end:
            return None
        if met not in self.loads:
            # No load has met the goals. Where the lightest failed, nothing works.
            return None if higher or self.loads[missed] == FAILED else self._above(missed)
        factor = _OUTLIER_FACTOR if len(self.loads) < _COLD_PROBES else _GROSS_FACTOR
        expected = self.loads[met] * (missed / met) ** _STEEP_SLOPE * factor
        is_confirmed = any(conc <= max(missed * _NEARBY, missed + 1) for conc in higher)
        return None if is_confirmed or self.loads[missed] <= expected else self._above(missed)


def _measured(loads: Mapping[int, float]) -> dict[int, float]:
    return {conc: load for conc, load in loads.items() if load != FAILED}


def _nearest_limit(loads: Mapping[int, float]) -> list[tuple[int, float]]:
    return sorted(loads.items(), key=lambda point: abs(math.log(point[1])))


def _slope(points: Sequence[tuple[int, float]]) -> float | None:
    """Of the line from the first point to the next one that gives a likely line."""
    for conc, load in points[1:]:
        slope = math.log(load / points[0][1]) / math.log(conc / points[0][0])
        if slope > 0:
            return min(max(slope, _LEAST_SLOPE), _MOST_SLOPE)
    return None


def _crossing(points: list[tuple[int, float]], usual_slope: float) -> float:
    conc, load = points[0]
    return conc * math.exp(min(-math.log(load) / (_slope(points) or usual_slope), 30))
