"""Each result beside the same point of a baseline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.evals.judge import row_failure
from infx_actions.evals.traits import layout_name, result_traits
from infx_actions.evals.values import positive, text
from infx_actions.matrix.rows import Row
from infx_actions.results.metrics import latency, point_failure, throughput


@dataclass(frozen=True, slots=True)
class Change:
    before: float
    after: float

    @property
    def ratio(self) -> float:
        """0.1 for a tenth more."""
        return self.after / self.before - 1


@dataclass(frozen=True, slots=True)
class Pair:
    row: Row
    baseline: Row | None

    def throughput(self) -> Change | None:
        if point_failure(self.row):
            return None
        return _change(throughput(self.baseline or {}), throughput(self.row))

    def latency(self, statistic: str, metric: str) -> Change | None:
        return _change(*(latency(r, statistic, metric) for r in (self.baseline or {}, self.row)))


def pair_with_baseline(rows: Sequence[Row], baseline: Sequence[Row]) -> list[Pair]:
    """Benchmark or eval rows. The image is no part of a point, since it is often the change."""
    earlier: defaultdict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in baseline:
        if not (row_failure(row) if "task" in row else point_failure(row)):
            earlier[_identity(row)].append(row)
    pairs = []
    for row in rows:
        choices, fingerprint = earlier[_identity(row)], row.get("recipe_fingerprint")
        # Recipes that look alike pair by fingerprint, else in order; the last serves the rest.
        same = (
            n for n, other in enumerate(choices) if other.get("recipe_fingerprint") == fingerprint
        )
        place = next(same, 0)
        chosen = choices.pop(place) if len(choices) > 1 else next(iter(choices), None)
        pairs.append(Pair(row, chosen))
    return pairs


def _identity(row: Row) -> tuple[Any, ...]:
    traits = result_traits(row)
    keys = ("prefix", "model", "gpu", "framework", "precision", "scenario", "isl", "osl", "conc")
    return (
        *map(traits.get, keys),
        traits.get("spec", "none"),
        traits.get("disagg", False),
        layout_name(traits),
        text(row.get("task")),
    )


def _change(before: object, after: object) -> Change | None:
    old, new = positive(before), positive(after)
    return Change(old, new) if old and new else None
