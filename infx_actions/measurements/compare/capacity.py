"""A deployment's capacity within its goals, beside the baseline's.

A point at the edge of a goal falls to either side by chance, and a search moves its probes from
run to run. So a capacity has changed only if the goals' figures moved beyond noise at the loads
between the old capacity and the new. docs/judge/ranking.md gives the rule.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev
from typing import Any

from infx_actions.core.text import plural
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.moves import DIRECTION_OF, WITNESSES, Direction, Verdict
from infx_actions.measurements.compare.turns import base_rows
from infx_actions.measurements.points.deployment import BASELINE_LABELS, LABELS_BUT_PARAMS, Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.ranking.loads import MeasuredLoad
from infx_actions.measurements.ranking.runs import DatedRow, after_each_run
from infx_actions.measurements.ranking.standing import Standing, by_deployment
from infx_actions.planning.goals import Goal

# Two searches of one server end up to 5% apart, before any noise.
_LEAST_CHANGE = 0.10
# A shift is the logarithm of the factor by which a goal's figure got worse at one load.
_LEAST_SHIFT, _PLAIN_SHIFT, _SHIFT_OF_FAILURE = math.log(1.05), math.log(1.5), math.log(10)
# Student's t, one-sided at 95%, for 2, 3, ... measurements.
_STUDENT = (6.31, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89)
_BASELINE_RUNS = 3


@dataclass(frozen=True, slots=True)
class CapacityChange:
    now: Standing
    # By today's goals. None if the baseline cannot say.
    before: Standing | None = None
    # None if the two were not measured at loads that would show a change.
    verdict: Verdict | None = None
    # The rows whose repeat would settle it.
    suspects: Sequence[Measurement] = ()

    @property
    def direction(self) -> Direction:
        return DIRECTION_OF[self.verdict] if self.verdict else "not compared"

    @property
    def has_moved(self) -> bool:
        return self.direction in ("worse", "unclear", "better")

    def __str__(self) -> str:
        """In our own words only, with no label of a row."""
        users = plural(self.now.capacity, "user")
        if not self.before or self.before.capacity == self.now.capacity:
            return f"capacity is {users}"
        verb = "rose" if self.now.capacity > self.before.capacity else "fell"
        return f"capacity {verb} from {self.before.capacity:,} to {users}"

    def to_json(self) -> dict[str, Any]:
        return {
            "config": self.now.config or self.now.name,
            "layout": self.now.deployment.layout_name,
            "goals": [str(goal) for goal in self.now.goals],
            "before": self.before and self.before.capacity,
            "after": self.now.capacity,
            "direction": self.direction,
            "verdict": self.verdict,
        }


def compare_capacity(
    now: Standing,
    earlier: Mapping[Key, Sequence[DatedRow]],
    replaced: Sequence[Measurement],
    limits: MeasurementSettings,
) -> CapacityChange:
    """`earlier` is by deployment. A new one answers to the best `replaced` that it re-tunes."""
    if now.first.is_synthetic:
        return CapacityChange(now)
    keys = [key := now.deployment.key(BASELINE_LABELS)]
    if key not in earlier:
        place = now.deployment.key(LABELS_BUT_PARAMS)
        olds = (old.deployment for old in replaced)
        keys = [old.key(BASELINE_LABELS) for old in olds if old.key(LABELS_BUT_PARAMS) == place]
    pasts = filter(None, (_usual(now, earlier.get(each, ())) for each in dict.fromkeys(keys)))
    before = max(pasts, key=lambda each: each.capacity, default=None)
    # What took turns with it was measured on the same machine at the same time.
    if bases := base_rows(now.rows, limits):
        concs = {row.conc for row in bases}
        others = [row for row in before.rows if row.conc not in concs] if before else []
        before = Standing.of([*bases, *others], now.goals)
    if not (before and _states_goals(before) and _states_goals(now)):
        return CapacityChange(now)
    return _judged(now, before)


def _usual(now: Standing, dated: Sequence[DatedRow]) -> Standing | None:
    """The middle one of its last runs, or the newest if that is lower: that loss was merged."""
    like = Conditions.of(next((row for row in now.rows if not row.defects), now.first))
    alike = [each for each in dated if not like.difference_from(Conditions.of(each[1]))]
    alike = [each for each in alike if each[1].provenance.config == now.config] or alike
    runs = []
    for known in list(after_each_run(alike))[-_BASELINE_RUNS:]:
        groups = by_deployment(row for _, row in known)
        same = [own for own in groups if _setup(own[0]) == _setup(now.first)]
        runs += [Standing.of(own, now.goals) for own in same or groups if len(same or groups) == 1]
    if not runs:
        return None
    of_setup = [each for each in runs if _setup(each.first) == _setup(runs[-1].first)]
    middle = sorted(of_setup, key=lambda each: each.capacity)[(len(of_setup) - 1) // 2]
    return min(runs[-1], middle, key=lambda each: each.capacity)


def _setup(row: Measurement) -> Key:
    return row.deployment.hardware, row.deployment.image


def _states_goals(standing: Standing) -> bool:
    counted = [load for load in standing.loads if load.counts]
    return not counted or all(any(map(goal.value, counted)) for goal in standing.goals)


def _judged(now: Standing, before: Standing) -> CapacityChange:
    lower, higher = sorted((now, before), key=lambda each: each.capacity)
    if lower.capacity >= higher.capacity * (1 - _LEAST_CHANGE):
        return CapacityChange(now, before, "unchanged")
    missed = [load for load in lower.loads if lower.capacity < load.conc <= higher.capacity]
    # A probe that failed left no row. Each counts as a measurement of its own.
    failed = {conc for row in lower.rows if row.probe for conc in row.probe.failed}
    failures = sum(lower.capacity < conc <= higher.capacity for conc in failed)
    if not (shifts := [*_shifts(missed, higher), *[_SHIFT_OF_FAILURE] * failures]):
        return CapacityChange(now, before)
    if median(shifts) <= _LEAST_SHIFT:
        return CapacityChange(now, before, "unchanged")
    if higher is now:
        return CapacityChange(now, before, "better")
    suspects = [load.rows[0] for load in missed[-WITNESSES:]]
    if len(shifts) == 1:
        return CapacityChange(now, before, "suspected", suspects)
    if _is_beyond_noise(shifts, len(before.within[-1].rows)):
        return CapacityChange(now, before, "confirmed")
    if len(shifts) == 2:
        return CapacityChange(now, before, "noisy", suspects)
    return CapacityChange(now, before, "cleared")


def _is_beyond_noise(shifts: Sequence[float], earlier_count: int) -> bool:
    student = _STUDENT[min(len(shifts) - 2, len(_STUDENT) - 1)]
    error = student * stdev(shifts) * math.sqrt(1 / len(shifts) + 1 / earlier_count)
    plain = sum(shift > _PLAIN_SHIFT for shift in shifts)
    return fmean(shifts) > error or plain * 2 > len(shifts)


def _shifts(missed: Sequence[MeasuredLoad], other: Standing) -> list[float]:
    """How much worse these loads are than the other's. One for each time they were measured."""
    by_repeat: dict[int, list[float]] = {}
    for load in missed:
        goals = [goal for goal in other.goals if not goal.is_met(load)]
        theirs = {goal: _strain_at(other, goal, load.conc) for goal in goals}
        for row in load.rows:
            shifts = [
                math.log(own) - strain
                for goal, strain in theirs.items()
                if strain is not None and (own := goal.load(row))
            ]
            if row.defects:
                shifts = [_SHIFT_OF_FAILURE]
            if shifts:
                by_repeat.setdefault(row.repeat, []).append(min(max(shifts), _SHIFT_OF_FAILURE))
    return [median(shifts) for shifts in by_repeat.values()]


def _strain_at(standing: Standing, goal: Goal, conc: int) -> float | None:
    """The logarithm of `goal.load` at a concurrency, on the line between the nearest points."""
    known = {load.conc: math.log(used) for load in standing.loads if (used := goal.load(load))}
    if (high := min((each for each in known if each >= conc), default=None)) is None:
        return None
    low = max((each for each in known if each <= conc), default=high)
    if low == high:
        return known[high]
    share = math.log(conc / low) / math.log(high / low)
    return known[low] + share * (known[high] - known[low])
