"""A ranking as a table, as a sentence and as records, with the baseline's figures if given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.measurements.compare.capacity import CapacityChange
from infx_actions.measurements.compare.metrics import failed_share
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.ranking.rank import Ranking, rank_standings
from infx_actions.measurements.ranking.standing import Standing, amount_text
from infx_actions.planning.configs.prices import Prices, dollars_text

Changes = Mapping[Standing, CapacityChange]
USERS = "Users"
_NONE = "-"
_NO_CHANGES: Changes = {}
_REMARKS = {
    "confirmed": "worse, confirmed",
    "suspected": "worse, measured once",
    "noisy": "too noisy to tell",
    "better": "better",
}


@dataclass(frozen=True, slots=True)
class CapacityLead:
    """What a sweep's comment, report and summary lead with. It is empty without goals."""

    rankings: list[Ranking] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)

    @classmethod
    def of(cls, comparison: BaselineComparison, prices: Prices) -> "CapacityLead":
        changes = {change.now: change for change in comparison.capacities}
        return cls(rank_standings(changes, prices), changes)

    @property
    def tables(self) -> list[Table]:
        return [ranking_table(each, self.changes) for each in self.rankings]

    @property
    def sentences(self) -> list[str]:
        return [ranking_sentence(each, self.changes) for each in self.rankings]

    def records(self) -> list[dict[str, Any]]:
        return [
            record | _before(self.changes[standing], ranking.prices)
            for ranking in self.rankings
            for standing, record in zip(ranking.standings, ranking.records(), strict=True)
        ]


def ranking_table(ranking: Ranking, changes: Changes = _NO_CHANGES) -> Table:
    """A column that no deployment has a value for is left out."""
    standings, prices = ranking.standings, ranking.prices

    def with_before(cell: Callable[[Standing], str]) -> list[str]:
        return [_before_and_after(cell, each, changes.get(each)) for each in standings]

    columns = {
        "Rank": [str(place or _NONE) for place, _ in ranking.places()],
        "Deployment": _names(ranking),
        USERS: with_before(_capacity) if ranking.goals else [],
        "$/M output tokens": with_before(lambda each: _cost(each, prices)),
        "Output tokens/s/GPU": with_before(_output),
    }
    if ranking.ranked_by == "total throughput":
        columns["Total tokens/s/GPU"] = [_amount(e.best and e.best.throughput) for e in standings]
    if not ranking.goals or any(e.best and e.best.conc != e.capacity for e in standings):
        columns["At conc"] = [str(each.best.conc) if each.best else _NONE for each in standings]
    for goal in ranking.goals:
        values = (each.nearest and goal.value(each.nearest) for each in standings)
        columns[f"{goal.figure} ({goal.unit})"] = list(map(_amount, values))
    energies = (each.best and each.best.joules_per_output_token for each in standings)
    columns["J/output token"] = list(map(_amount, energies))
    columns["Failed"] = list(map(_failures, standings))
    columns["Note"] = [_note(each, changes.get(each)) for each in standings]
    shown = {name: cells for name, cells in columns.items() if {*cells} - {_NONE, ""}}
    title = f"{ranking.title}, by {ranking.ranked_by}" if "Rank" in shown else ranking.title
    return Table(title, list(shown), list(zip(*shown.values(), strict=True)))


def ranking_sentence(ranking: Ranking, changes: Changes = _NO_CHANGES) -> str:
    """The winner, or the one that came closest. Plain text, which holds labels from result rows."""
    first, name = ranking.standings[0], _names(ranking)[0]
    if not first.best:
        return f"For {ranking.title}, no deployment qualifies. Closest is {name}: {first.miss}."
    users = plural(first.capacity if ranking.goals else first.best.conc, "user")
    if ranking.goals and not first.is_bounded:
        users += " or more"
    # Without a goal, nothing says that the users are served well, or that more would not be.
    said = f"{name} {'serves' if ranking.goals else 'gave the most throughput with'} {users}"
    before = changes[first].before if first in changes else None
    then = [f"{before.capacity:,}"] if before else []
    if (cost := _cost(first, ranking.prices)) != _NONE:
        said += f", at {cost} for a million output tokens"
        if first.best.conc != first.capacity and ranking.goals:
            said += f" with {first.best.conc:,} of them"
        then += [_cost(before, ranking.prices)] if before and before.best else []
    if then:
        said += f" (before: {', at '.join(each for each in then if each != _NONE)})"
    merit = "Cheapest" if ranking.ranked_by == "cost" else "Best"
    lead = f"{merit} for" if len(ranking.standings) > 1 else "For"
    return f"{lead} {ranking.title}: {said}."


def records_of(rankings: Iterable[Ranking]) -> list[dict[str, Any]]:
    return [record for ranking in rankings for record in ranking.records()]


def _before(change: CapacityChange, prices: Prices) -> dict[str, Any]:
    best = change.before and change.before.best
    return {
        "capacity_before": change.before and (change.before.capacity or None),
        "output_tput_per_gpu_before": best and best.output_throughput,
        "dollars_per_million_output_tokens_before": best
        and best.dollars_per_million_output_tokens(prices),
        "verdict": change.verdict,
    }


def _names(ranking: Ranking) -> list[str]:
    """Those that would be equal get their image and their model's name."""
    names = [each.name for each in ranking.standings]
    for label in ("image", "model_name"):
        values = [getattr(each.deployment, label) for each in ranking.standings]
        by_name: dict[str, set[str | None]] = {}
        for name, value in zip(names, values, strict=True):
            by_name.setdefault(name, set()).add(value)
        names = [
            f"{name}, {value}" if value and len(by_name[name]) > 1 else name
            for name, value in zip(names, values, strict=True)
        ]
    return names


def _before_and_after(
    cell: Callable[[Standing], str], now: Standing, change: CapacityChange | None
) -> str:
    after, before = cell(now), cell(change.before) if change and change.before else ""
    return f"{before} → {after}" if before and {before, after} != {_NONE} else after


def _capacity(standing: Standing) -> str:
    return f"{standing.capacity:,}{'' if standing.is_bounded else '+'}"


def _cost(standing: Standing, prices: Prices) -> str:
    dollars = standing.best and standing.best.dollars_per_million_output_tokens(prices)
    return dollars_text(dollars) if dollars else _NONE


def _output(standing: Standing) -> str:
    return _amount(standing.best and standing.best.output_throughput)


def _amount(value: float | None) -> str:
    return amount_text(value) if value else _NONE


def _failures(standing: Standing) -> str:
    share = failed_share(*standing.nearest.rows) if standing.nearest else None
    rows = sum(bool(row.defects) for row in standing.rows)
    parts = [] if share is None else [f"{share:.1%}"]
    return "; ".join([*parts, *([plural(rows, "row")] if rows else [])]) or _NONE


def _note(standing: Standing, change: CapacityChange | None) -> str:
    remark = ""
    if change and change.before:
        remark = _REMARKS.get(change.verdict or "", "")
        if not remark and change.before.capacity != standing.capacity:
            remark = "within noise" if change.verdict else "other loads were measured"
    return "; ".join(filter(None, [remark, standing.miss]))
