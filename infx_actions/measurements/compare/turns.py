"""The verdict on a point at which the change took turns with its base.

Each of the change's rows holds its partner under `turn`, so no row of the base ever stands alone,
where it could be taken for a result of the change.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.core.text import plural
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, Metric
from infx_actions.measurements.compare.moves import VERDICTS, Move
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.compare.turn_statistics import (
    PairedChange,
    SetAside,
    TurnPair,
    paired_change,
)
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.values import whole

# Turns cancel the drift, so they see a loss of throughput of 2% where a baseline's limit is 3.5%.
_SHARE_OF_THROUGHPUT_LIMIT = 4 / 7
# Rows are untrusted, so the work for one point has a bound.
MOST_PAIRS_READ = 50


@dataclass(frozen=True, slots=True)
class TurnsVerdict:
    pairs: int
    # Whether more pairs are of no use.
    is_settled: bool
    # The base's measurement of middling throughput.
    base: Measurement
    # One for each metric that both versions state.
    moves: tuple[Move, ...]
    # Of the first of those metrics.
    set_aside: SetAside

    def __str__(self) -> str:
        """In our own words only, with no label of a row."""
        pairs = plural(self.pairs, "pair")
        if not self.moves:
            return f"the two versions share no figure after {pairs}"
        move = min(self.moves, key=lambda each: VERDICTS.index(each.verdict))
        direction = move.direction if self.is_settled else "not clear"
        disturbed = sum(self.set_aside)
        aside = f", without {plural(disturbed, 'disturbed turn')}" if disturbed else ""
        return f"{direction} after {pairs}: {move}{aside}"


class _MeasuredPair(NamedTuple):
    base: Measurement
    head: Measurement
    base_first: bool


def with_turn(head: Mapping[str, Any], base: Mapping[str, Any], base_first: bool) -> dict[str, Any]:
    """The change's row, holding the base's row that was measured right before or after it."""
    return {**head, "turn": {"first": "base" if base_first else "head", "base": dict(base)}}


def is_turn(row: Measurement) -> bool:
    return "turn" in row.raw


def judge_turns(
    rows: Sequence[Measurement], limits: MeasurementSettings, settings: CompareSettings
) -> TurnsVerdict | None:
    """The verdict on one point's measurements. None if none of them was taken in turns."""
    pairs = list(_sound_pairs(rows, limits))[:MOST_PAIRS_READ]
    if not pairs:
        return None
    changes = {metric: found for metric in METRICS if (found := _change(metric, pairs, settings))}
    moves = tuple(
        Move(metric, metric.change(found.gain), found.limit, found.error, found.verdict)
        for metric, found in changes.items()
    )
    is_confirmed = any(move.verdict == "confirmed" for move in moves)
    is_settled = is_confirmed or all(found.is_settled for found in changes.values())
    bases = sorted((pair.base for pair in pairs), key=lambda base: base.throughput or 0)
    set_aside = next((found.set_aside for found in changes.values()), SetAside())
    return TurnsVerdict(len(pairs), is_settled, bases[len(bases) // 2], moves, set_aside)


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


def _change(
    metric: Metric, measured: Sequence[_MeasuredPair], settings: CompareSettings
) -> PairedChange | None:
    pairs = [
        TurnPair(metric.merit(base), metric.merit(head), pair.base_first)
        for pair in measured
        if (base := metric.of(pair.base)) and (head := metric.of(pair.head))
    ]
    is_throughput = metric is THROUGHPUT
    share = settings.curve_limits[metric.key] * (_SHARE_OF_THROUGHPUT_LIMIT if is_throughput else 1)
    return paired_change(pairs, metric.step_of_loss(share), is_throughput) if pairs else None
