"""The verdict on a point at which the change took turns with its base.

Each of the change's rows holds its partner under `turn`, so no row of the base ever stands alone,
where it could be taken for a result of the change.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, Metric
from infx_actions.measurements.compare.paired import Outcome, TurnPair, paired_change
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.values import whole

# By metric, the smallest loss that turns must see. Tails are far noisier than medians.
_LIMITS = {"throughput": 0.02, "success": 0.02, "interactivity": 0.04, "e2el": 0.04, "ttft": 0.3}
_TAIL_LIMIT = 0.6
# Rows are untrusted, and the work grows with the cube of the pairs.
MOST_PAIRS_READ = 50


class TurnChange(NamedTuple):
    """How one metric moved. 0.1 is a tenth more, and `low` to `high` is the 95% interval."""

    metric: Metric
    change: float
    low: float
    high: float
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class TurnsVerdict:
    outcome: Outcome
    pairs: int
    # The base's measurement of middling throughput.
    base: Measurement
    changes: tuple[TurnChange, ...]


class _MeasuredPair(NamedTuple):
    base: Measurement
    head: Measurement
    base_first: bool


def with_turn(head: Mapping[str, Any], base: Mapping[str, Any], base_first: bool) -> dict[str, Any]:
    """The change's row, holding the base's row that was measured right before or after it."""
    return {**head, "turn": {"first": "base" if base_first else "head", "base": dict(base)}}


def judge_turns(rows: Sequence[Measurement], settings: MeasurementSettings) -> TurnsVerdict | None:
    """The verdict on one point's measurements. None if none of them was taken in turns."""
    pairs = list(_sound_pairs(rows, settings))[:MOST_PAIRS_READ]
    if not pairs:
        return None
    changes = tuple(filter(None, (_change(metric, pairs) for metric in METRICS)))
    outcomes = {change.outcome for change in changes} or {"unclear"}
    gravest_first: tuple[Outcome, ...] = ("worse", "unclear", "better", "unchanged")
    outcome = next(each for each in gravest_first if each in outcomes)
    bases = sorted((pair.base for pair in pairs), key=lambda base: base.throughput or 0)
    return TurnsVerdict(outcome, len(pairs), bases[len(bases) // 2], changes)


def base_rows(rows: Sequence[Measurement], settings: MeasurementSettings) -> list[Measurement]:
    """The base's measurements that took turns with these."""
    return [pair.base for pair in _sound_pairs(rows, settings)]


def _sound_pairs(
    rows: Sequence[Measurement], settings: MeasurementSettings
) -> Iterator[_MeasuredPair]:
    for head in sorted(rows, key=lambda row: whole(row.raw.get("repeat")) or 1):
        if isinstance(raw := dig(head.raw, "turn", "base"), dict) and not head.defects:
            base = Measurement.parse(raw, head.source, settings)
            if not (base.defects or base.is_synthetic):
                yield _MeasuredPair(base, head, dig(head.raw, "turn", "first") == "base")


def _change(metric: Metric, measured: Sequence[_MeasuredPair]) -> TurnChange | None:
    sign = 1 if metric.more_is_better else -1
    pairs = [
        TurnPair(sign * math.log(base), sign * math.log(head), pair.base_first)
        for pair in measured
        if (base := metric.of(pair.base)) and (head := metric.of(pair.head))
    ]
    if not pairs:
        return None
    found = paired_change(pairs, metric.step_of_loss(_LIMITS.get(metric.key, _TAIL_LIMIT)))
    outcome = found.outcome
    # Only throughput must be shown to be no worse. Another metric holds up the verdict while it
    # looks worse, since a noisy tail would otherwise never let the turns end.
    if outcome == "unclear" and metric is not THROUGHPUT and not found.looks_worse:
        outcome = "unchanged"
    steps = (sign * found.gain + offset for offset in (0, -found.error, found.error))
    change, low, high = (math.expm1(min(max(step, -20), 20)) for step in steps)
    return TurnChange(metric, change, low, high, outcome)
