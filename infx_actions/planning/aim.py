"""An item's `goals`, and the range in which its job searches for the load that meets them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.planning.goals import Goal, parse_goals

GOALS, CONC_SEARCH = "goals", "conc-search"
# A search counts as this many jobs where the history has no time for it.
USUAL_PROBES = 5
# Enough to bisect the widest range, and to get past an outlier or two.
MOST_PROBES = 14


@dataclass(frozen=True, slots=True)
class ConcSearch:
    start: int
    end: int
    # From earlier runs: concurrencies, each with its load, which is 1 at the limit of the goals.
    earlier: tuple[tuple[int, float], ...] = ()
    # A repeat does not search. It measures these probes again.
    only: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Aim:
    """An item's keys `goals` and `conc-search`."""

    goals: tuple[Goal, ...] = ()
    search: ConcSearch | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Aim":
        """From an item, or from `to_json`. Raises `GoalError`."""
        goals, bounds = parse_goals(data.get(GOALS, ())), data.get(CONC_SEARCH)
        if not bounds:
            return cls(goals)
        earlier = tuple((conc, load) for conc, load in data.get("earlier", ()))
        only = tuple(data.get("only", ()))
        return cls(goals, ConcSearch(bounds["start"], bounds["end"], earlier, only))

    def as_written(self) -> dict[str, Any]:
        """What the item says. Empty if it has no goals."""
        data: dict[str, Any] = {GOALS: list(map(str, self.goals))} if self.goals else {}
        if self.search:
            data[CONC_SEARCH] = {"start": self.search.start, "end": self.search.end}
        return data

    def to_json(self) -> dict[str, Any]:
        if not self.search:
            return self.as_written()
        earlier = [list(pair) for pair in self.search.earlier]
        return self.as_written() | {"earlier": earlier, "only": list(self.search.only)}
