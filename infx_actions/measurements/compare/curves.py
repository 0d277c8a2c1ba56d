"""What the comparison of one curve found, and how that is said."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.text import listing, plural
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.compare.capacity import CapacityChange
from infx_actions.measurements.compare.metrics import SUCCESS, THROUGHPUT, failed_share
from infx_actions.measurements.compare.moves import (
    DIRECTIONS,
    MOST_MEASUREMENTS,
    VERDICTS,
    Direction,
    Move,
    Verdict,
    beyond_noise,
)
from infx_actions.measurements.compare.pairs import BaselinePair
from infx_actions.measurements.compare.points import PointPast, Repeats
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.measurement import Measurement

_REMARKS: Mapping[Verdict, str] = {
    "confirmed": "The loss repeated when it was measured again.",
    "suspected": "The loss is only suspected: it needs more measurements.",
    "noisy": "The measurements are too noisy to tell.",
    "early": "There were too few pairs of turns to tell.",
    "cleared": "A suspected loss did not repeat.",
}


@dataclass(frozen=True, slots=True)
class PartMove:
    """The move of those points of a curve that share a layout or their `params`."""

    kind: Literal["layout", "params"]
    # Such as `TP8` or `max-num-seqs=64`.
    name: str
    move: Move

    def __str__(self) -> str:
        return f"{self.move} {'at' if self.kind == 'layout' else 'with'} {self.name}"

    def to_json(self) -> dict[str, Any]:
        return {self.kind: self.name, "metric": self.move.metric.key, **self.move.to_json()}


@dataclass(frozen=True, slots=True)
class PointComparison:
    repeats: Repeats
    past: PointPast
    # The result and the earlier one that stand for the point in tables and plots.
    pair: BaselinePair[Measurement]
    # Empty if it has no baseline, or failed.
    moves: tuple[Move, ...] = ()

    @property
    def broke(self) -> bool:
        """Whether the baseline measured it, and it now failed mostly, or the second time of two."""
        rows = self.repeats.rows
        is_open = len(rows) == 2 and bool(rows[1].defects)
        return bool(self.pair.baseline) and (self.failures * 2 > len(rows) or is_open)

    @property
    def failures(self) -> int:
        return len(self.repeats.rows) - len(self.repeats.sound)

    @property
    def verdicts(self) -> list[Verdict]:
        if self.broke:
            return ["confirmed" if self.failures > 1 else "suspected"]
        return [move.verdict for move in self.moves]

    @property
    def place(self) -> str:
        return place_of(self.pair.result)

    def to_json(self) -> dict[str, Any]:
        level = self.past.levels.get(THROUGHPUT)
        return {
            "point": str(self.pair.result),
            "failed": bool(self.pair.result.defects),
            "measurements": len(self.repeats.rows),
            "failed-requests": failed_share(*self.repeats.rows),
            "limits": "history" if level and level.noise is not None else "default",
            "metrics": {move.metric.key: move.to_json() for move in self.moves},
        }


@dataclass(frozen=True, slots=True)
class CurveComparison:
    key: Key
    name: str
    points: Sequence[PointComparison]
    # The median over its paired points, for each metric.
    moves: tuple[Move, ...] = ()
    # Empty unless its points differ in their layouts or `params`.
    part_moves: tuple[PartMove, ...] = ()
    # Losses against its best level since the last step, where no single run shows one.
    slides: tuple[Move, ...] = ()
    # Throughput at equal interactivity, where the layouts differ from the baseline's.
    frontier_move: Move | None = None
    # The curve as the baseline has it, and the runs that this rests on, oldest first.
    baseline: Sequence[Measurement] = ()
    origins: Sequence[Origin] = ()
    # Points of the baseline's frontier that this run neither measured nor covers.
    lost: Sequence[Measurement] = ()
    # Those of its points that this run did not measure, and that are no loss.
    dropped: Sequence[Measurement] = ()
    # Why earlier results were left out. Each follows "the baseline".
    unlike: Sequence[str] = ()
    # One for each of its deployments that has goals.
    capacities: Sequence[CapacityChange] = ()

    @property
    def results(self) -> list[Measurement]:
        """One for each point."""
        return [point.pair.result for point in self.points]

    @property
    def is_synthetic(self) -> bool:
        return any(point.pair.result.is_synthetic for point in self.points)

    @property
    def all_moves(self) -> list[Move]:
        """The widest first: the curve's, then its parts', then its points'."""
        moves = [*self.moves, *self.slides, *filter(None, [self.frontier_move])]
        moves += (each.move for each in self.part_moves)
        moves += (move for point in self.points for move in point.moves)
        return moves

    @property
    def verdicts(self) -> list[Verdict]:
        """All that was found, the worst first."""
        found = {move.verdict for move in self.all_moves}
        found.update(verdict for point in self.points for verdict in point.verdicts)
        found.update(each.verdict for each in self.capacities if each.verdict)
        return [verdict for verdict in VERDICTS if verdict in found]

    @property
    def direction(self) -> Direction:
        found = {move.direction for move in self.all_moves}
        found.update(each.direction for each in self.capacities)
        if self.lost or any(point.broke for point in self.points):
            found.add("worse")
        if any(point.pair.candidates for point in self.points):
            found.add("unclear")
        if {"worse", "better"} <= found:
            return "mixed"
        return next((each for each in DIRECTIONS if each in found), "not compared")

    @property
    def measure_again(self) -> list[Measurement]:
        """The fewest points whose repeat would settle all that is open. One may serve several."""
        chosen = dict.fromkeys(p.repeats.first for p in self.points if p.broke and p.failures == 1)
        chosen.update(dict.fromkeys(row for each in self.capacities for row in each.suspects))
        spent = {p.repeats.first for p in self.points if len(p.repeats.rows) >= MOST_MEASUREMENTS}
        wanted = (move.suspects for move in self.all_moves)
        for points, needed in sorted(wanted, key=lambda suspects: len(suspects.points)):
            lacking = needed - sum(each in chosen for each in points)
            others = [each for each in points if each not in chosen and each not in spent]
            chosen.update(dict.fromkeys(others[: max(lacking, 0)]))
        return list(chosen)

    @property
    def failed_shares(self) -> tuple[float | None, float | None]:
        """The share of requests that failed, before and now."""
        before = (point.pair.baseline for point in self.points if point.pair.baseline)
        now = (row for point in self.points for row in point.repeats.rows)
        return failed_share(*before), failed_share(*now)

    @property
    def sentence(self) -> str:
        """The verdict as plain text, which may hold labels from result rows."""
        if self.is_synthetic:
            return "Its numbers are made up, so they are not compared."
        apart = list(self._parts_and_points())
        parts = [*self._whole_curve(bool(apart)), *apart, *self._worst_point()]
        parts = [*self._capacities(), *parts, *self._gaps()]
        if not parts and self.baseline:
            parts = ["No point pairs with the baseline, and neither frontier beats the other."]
        parts = parts or ["The baseline does not have this curve."]
        remarks = [_REMARKS[verdict] for verdict in self.verdicts if verdict in _REMARKS]
        return " ".join([*parts, *self._failures(), *remarks[:1]])

    def _capacities(self) -> Iterator[str]:
        moved = [each for each in self.capacities if each.has_moved]
        moved.sort(key=lambda each: DIRECTIONS.index(each.direction))
        if words := [f"{each} at {each.now.deployment.layout_name}" for each in moved]:
            yield f"{capital(listing(words, 3))}."

    def _whole_curve(self, has_exceptions: bool) -> Iterator[str]:
        if paired := sum(bool(point.moves) for point in self.points):
            yield self._median(plural(paired, "point"), has_exceptions)
        if self.slides:
            slid = ", ".join(map(str, self.slides))
            yield f"Against its best level, after small steps over earlier runs: {slid}."
        if move := self.frontier_move:
            remark = _why_unchanged(move) if move.direction == "unchanged" else ""
            yield f"At equal interactivity, {move}{remark}."

    def _median(self, points: str, has_exceptions: bool) -> str:
        if moved := beyond_noise(self.moves):
            return f"{capital(', '.join(map(str, moved)))} over {points}."
        whole = self.moves[0]
        if has_exceptions:
            return f"At the median of {points}, {whole}."
        return f"{capital(str(whole))} over {points}{_why_unchanged(whole)}."

    def _parts_and_points(self) -> Iterator[str]:
        """Only what a wider move does not already say."""
        said = {(move.metric, move.verdict) for move in self.moves}
        parts = [(each.move, str(each)) for each in self.part_moves]
        points = [(move, f"{move} at {p.place}") for p in self.points for move in p.moves]
        for moves in (parts, points):
            apart = [
                (move, words)
                for move, words in moves
                if move.direction != "unchanged" and (move.metric, move.verdict) not in said
            ]
            apart.sort(key=lambda each: (VERDICTS.index(each[0].verdict), each[0].gain))
            said.update((move.metric, move.verdict) for move, _ in apart)
            if apart:
                yield f"{capital(listing((words for _, words in apart), 3))}."

    def _worst_point(self) -> Iterator[str]:
        """A loss that is too small for one point's limit is still said, or the median hides it."""
        if len(self.points) < 2 or not self.moves or self.direction not in ("better", "unchanged"):
            return
        whole = self.moves[0]
        own = ((m, p.place) for p in self.points for m in p.moves if m.metric is whole.metric)
        move, place = min(own, key=lambda each: each[0].gain)
        if move.verdict == "unchanged" and move.gain < -whole.limit:
            yield f"The worst point is {place}, with {move.amount}{_why_unchanged(move)}."

    def _gaps(self) -> Iterator[str]:
        if broken := [point.place for point in self.points if point.broke]:
            yield f"The baseline measured {listing(broken, 3)}, which failed now."
        if self.lost:
            places = listing(map(place_of, self.lost), 3)
            yield f"The new frontier does not cover the baseline's {places}."
        if ambiguous := sum(bool(point.pair.candidates) for point in self.points):
            yield f"{plural(ambiguous, 'point')} could not be told from look-alikes."
        turns = filter(None, (point.repeats.turns for point in self.points))
        if disturbed := sum(sum(each.set_aside) for each in turns):
            yield f"That is without {plural(disturbed, 'disturbed turn')}."
        if self.unlike:
            count = sum(bool(point.past.unlike) for point in self.points)
            subject = f"Not compared at {plural(count, 'point')}" if count else "Not compared"
            yield f"{subject}: the baseline {self.unlike[0]}."

    def _failures(self) -> Iterator[str]:
        before, now = self.failed_shares
        if now:
            then = "" if before is None else f", against {before:.1%} before"
            yield f"{now:.1%} of the requests failed{then}; the figures are of the others."
        elif before and any(m.metric is SUCCESS for m in beyond_noise(self.all_moves)):
            yield f"Before, {before:.1%} of the requests failed."

    def to_json(self) -> dict[str, Any]:
        newest = self.origins[-1] if self.origins else None
        return {
            "curve": self.name,
            "direction": self.direction,
            "reason": self.sentence,
            "baseline": newest and _origin_json(newest) | {"runs": len(self.origins)},
            "metrics": {move.metric.key: move.to_json() for move in self.moves},
            "slides": {move.metric.key: move.to_json() for move in self.slides},
            "frontier": self.frontier_move and self.frontier_move.to_json(),
            "by-layout": [each.to_json() for each in self.part_moves if each.kind == "layout"],
            "by-params": [each.to_json() for each in self.part_moves if each.kind == "params"],
            "points": [point.to_json() for point in self.points],
            "lost": [str(each) for each in self.lost],
        }


def _why_unchanged(move: Move) -> str:
    """A change that is larger than its uncertainty is not called noise."""
    if move.error < abs(move.gain) <= move.limit:
        limit = move.metric.change(math.copysign(move.limit, move.gain))
        return f", within the limit of {limit:+.1%}"
    return ", within noise"


def place_of(result: Measurement) -> str:
    return f"{result.deployment.layout_name} conc {result.conc}".strip()


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _origin_json(origin: Origin) -> dict[str, Any]:
    return {"date": origin.date, "commit": origin.commit, "run-id": origin.run_id or None}
