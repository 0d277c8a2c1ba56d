"""How one deployment stands against some goals: its capacity, its best point, or its miss."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import final

from infx_actions.core.text import listing
from infx_actions.measurements.points.deployment import POINT_LABELS, Deployment, Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.synthetic import marked
from infx_actions.measurements.points.values import text
from infx_actions.measurements.ranking.loads import MeasuredLoad, loads_of
from infx_actions.planning.goals import Goal, GoalError

# Rows are untrusted, and each goal is a column.
_MOST_GOALS = 12


@final
@dataclass(frozen=True, slots=True, eq=False)
class Standing:
    goals: tuple[Goal, ...]
    # The lowest concurrency first.
    loads: Sequence[MeasuredLoad]
    # Those of them that meet every goal.
    within: Sequence[MeasuredLoad]

    @classmethod
    def of(cls, rows: Sequence[Measurement], goals: Sequence[Goal] = ()) -> "Standing":
        """Of one deployment's rows. Without `goals`, by those that the rows state."""
        chosen, loads = tuple(goals) or stated_goals(rows), loads_of(rows)
        return cls(chosen, loads, [load for load in loads if load.meets(chosen)])

    @property
    def rows(self) -> list[Measurement]:
        return [row for load in self.loads for row in load.rows]

    @property
    def first(self) -> Measurement:
        """A row that stands for its labels."""
        return self.loads[0].rows[0]

    @property
    def deployment(self) -> Deployment:
        return self.first.deployment

    @property
    def config(self) -> str:
        """The key of its config; empty if its rows do not say."""
        return self.first.provenance.config

    @property
    def name(self) -> str:
        """For people: its config or else its labels, and its layout."""
        each = self.deployment
        method = None if each.spec_decoding == "none" else each.spec_decoding
        labels = [each.model, each.precision, each.hardware, each.framework, method]
        words = [*([self.config] if self.config else labels), each.layout_name]
        return marked(" ".join(filter(None, words)), self.first.is_synthetic)

    @property
    def capacity(self) -> int:
        """The highest measured concurrency that meets every goal; 0 if none does."""
        return self.within[-1].conc if self.within else 0

    @property
    def is_bounded(self) -> bool:
        """Whether a higher load than its capacity was tried. If not, it may serve more."""
        failed = (conc for row in self.rows if row.probe for conc in row.probe.failed)
        return self.capacity < max([self.loads[-1].conc, *failed])

    @property
    def best(self) -> MeasuredLoad | None:
        """The load with the most output among those that meet every goal."""
        return max(self.within, key=_yield, default=None)

    @property
    def nearest(self) -> MeasuredLoad | None:
        """The best load, or else the one that comes closest to the goals. None if all failed."""
        counted = (load for load in self.loads if load.counts)
        return self.best or min(counted, key=self._distance, default=None)

    @property
    def distance(self) -> tuple[int, float]:
        """Sorts those first that come closest to the goals."""
        return min(map(self._distance, self.loads))

    @property
    def miss(self) -> str:
        """Why it has no best load, in words. Empty if it has one."""
        if self.within:
            return ""
        if not (load := self.nearest):
            return "every point failed"
        missed = (_missed(goal, load) for goal in self.goals if not goal.is_met(load))
        return f"at best, at conc {load.conc}, {listing(missed)}"

    def _distance(self, load: MeasuredLoad) -> tuple[int, float]:
        shares = [goal.load(load) for goal in self.goals]
        return shares.count(None), max(filter(None, shares), default=math.inf)


def by_deployment(rows: Iterable[Measurement]) -> list[list[Measurement]]:
    """The rows of one run. Two configs stay apart even where their labels agree."""
    groups: dict[Key, list[Measurement]] = {}
    for row in rows:
        each = row.deployment
        if each.workload.makes_tokens:
            key = each.key(POINT_LABELS), each.model_name, row.provenance.config, row.is_synthetic
            groups.setdefault(key, []).append(row)
    return list(groups.values())


def stated_goals(rows: Iterable[Measurement]) -> tuple[Goal, ...]:
    """The goals that the rows' jobs had. Planning has refused what is no goal, so it is skipped."""
    lists = (row.raw.get("goals") for row in rows)
    texts = (text(each) for written in lists if isinstance(written, list) for each in written)
    goals = []
    for each in list(dict.fromkeys(texts))[:_MOST_GOALS]:
        with suppress(GoalError):
            goals.append(Goal.parse(each))
    return tuple(dict.fromkeys(goals))


def amount_text(value: float) -> str:
    """Three digits, or all whole ones."""
    return f"{value:,.0f}" if 99.95 <= value < 1e12 else f"{value:#.3g}"


def _yield(load: MeasuredLoad) -> tuple[float, float, int]:
    return load.output_throughput or 0, load.throughput or 0, load.conc


def _missed(goal: Goal, load: MeasuredLoad) -> str:
    value, miss = goal.value(load), goal.miss(load)
    if value is None or miss is None:
        return f"{goal.figure} was not measured"
    return f"{goal.figure} is {amount_text(value)} {goal.unit} and misses by {miss:.1%}"
