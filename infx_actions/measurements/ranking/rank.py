"""Ranking deployments, each at its best point within the goals, and the ranking as records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.text import in_number_order, listing
from infx_actions.measurements.compare.metrics import failed_share
from infx_actions.measurements.points.deployment import WORKLOAD_LABELS, Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.values import number, text
from infx_actions.measurements.ranking.standing import Standing, by_deployment
from infx_actions.planning.configs.prices import Prices
from infx_actions.planning.goals import Goal

RankedBy = Literal["cost", "output throughput", "total throughput"]


@dataclass(frozen=True, slots=True)
class Ranking:
    """The deployments of one model, workload and set of goals, the best first."""

    standings: Sequence[Standing]
    ranked_by: RankedBy
    prices: Prices

    @property
    def goals(self) -> tuple[Goal, ...]:
        return self.standings[0].goals

    @property
    def title(self) -> str:
        """Plain text, which holds labels from result rows."""
        each = self.standings[0].deployment
        within = f" within {listing(self.goals)}" if self.goals else ""
        return f"{each.model or 'unknown'} / {each.workload_name}{within}"

    def places(self) -> Iterator[tuple[int | None, Standing]]:
        """Each with its rank, from 1. One that meets no goal, or is made up, has none."""
        for place, each in enumerate(self.standings, 1):
            yield place if each.within and not each.first.is_synthetic else None, each

    def records(self) -> list[dict[str, Any]]:
        """Flat, with None for what is unknown."""
        return [_record(place, each, self.prices) for place, each in self.places()]


def rank(rows: Iterable[Measurement], goals: Sequence[Goal], prices: Prices) -> list[Ranking]:
    """`rows` are one run's. Without `goals`, each deployment has those that its rows state."""
    return rank_standings((Standing.of(own, goals) for own in by_deployment(rows)), prices)


def rank_standings(standings: Iterable[Standing], prices: Prices) -> list[Ranking]:
    """A deployment without a point that counts is left out."""
    groups: dict[Key, list[Standing]] = {}
    for each in standings:
        if each.nearest:
            key = each.deployment.key(WORKLOAD_LABELS), frozenset(each.goals)
            groups.setdefault((key, each.first.is_synthetic), []).append(each)
    return sorted(
        (_ranked(group, prices) for group in groups.values()),
        key=lambda each: (each.standings[0].first.is_synthetic, in_number_order(each.title)),
    )


def _ranked(standings: Sequence[Standing], prices: Prices) -> Ranking:
    """By the most telling figure that all have who meet the goals. The others follow."""
    best = {each: load for each in standings if (load := each.best)}
    costs = {each: load.dollars_per_million_output_tokens(prices) for each, load in best.items()}
    ranked_by: RankedBy = "total throughput"
    scores = {each: -(load.throughput or 0) for each, load in best.items()}
    if costs and all(costs.values()):
        ranked_by, scores = "cost", {each: cost or 0 for each, cost in costs.items()}
    elif all(load.output_throughput for load in best.values()):
        ranked_by = "output throughput"
        scores = {each: -(load.output_throughput or 0) for each, load in best.items()}

    def order(each: Standing) -> tuple[bool, tuple[int, float], str]:
        score = (0, scores[each]) if each in scores else each.distance
        return each not in scores, score, in_number_order(each.name)

    return Ranking(sorted(standings, key=order), ranked_by, prices)


def _record(place: int | None, standing: Standing, prices: Prices) -> dict[str, Any]:
    each, best, nearest = standing.deployment, standing.best, standing.nearest
    assert nearest
    misses = [goal.miss(nearest) for goal in standing.goals]
    return {
        "rank": place,
        "config": standing.config or standing.name,
        "model": each.model,
        "workload": each.workload_name,
        "hw": each.hardware,
        "framework": each.framework,
        "precision": each.precision,
        "layout": each.layout_name,
        "image": each.image,
        "date": text(standing.first.raw.get("date")) or standing.first.provenance.time or None,
        "goals": " ".join(map(str, standing.goals)),
        "capacity": standing.capacity or None if standing.goals else None,
        "conc": best and best.conc,
        "output_tput_per_gpu": best and best.output_throughput,
        "tput_per_gpu": best and best.throughput,
        "dollars_per_million_output_tokens": best
        and best.dollars_per_million_output_tokens(prices),
        "joules_per_output_token": best and best.joules_per_output_token,
        **{goal.figure: goal.value(nearest) for goal in standing.goals},
        "failed_requests": failed_share(*nearest.rows),
        "failed_rows": sum(bool(row.defects) for row in standing.rows),
        "missed_by": None if best or None in misses else number(max(m or 0 for m in misses)),
        "miss": standing.miss or None,
        "synthetic": standing.first.is_synthetic,
    }
