"""What a comparison found. Every verdict carries the figures that it rests on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing, plural
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.compare.metrics import Metric
from infx_actions.measurements.compare.pairs import BaselinePair, ambiguity_findings
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement

Status = Literal["PASS", "WARN", "FAIL", "N/A"]
# Worst news first. `mixed` is a loss beside a gain, and counts as a regression.
Direction = Literal["worse", "mixed", "better", "unchanged", "not compared"]
DIRECTIONS: tuple[Direction, ...] = ("worse", "mixed", "better", "unchanged", "not compared")


@dataclass(frozen=True, slots=True)
class Move:
    """How one metric changed."""

    metric: Metric
    # 0.1 for a tenth more.
    change: float
    # On the scale of `Metric.gain`.
    limit: float

    @property
    def direction(self) -> Direction:
        gain = self.metric.gain(self.change)
        if abs(gain) <= self.limit:
            return "unchanged"
        return "better" if gain > 0 else "worse"

    def __str__(self) -> str:
        return f"{self.metric.title} {self.change:+.1%}"

    def to_json(self) -> dict[str, Any]:
        return {"change": round(self.change, 6), "direction": self.direction}


def beyond_noise(moves: Iterable[Move]) -> list[Move]:
    """Losses first."""
    moved = (move for move in moves if move.direction != "unchanged")
    return sorted(moved, key=lambda move: move.direction != "worse")


@dataclass(frozen=True, slots=True)
class ParamsMove:
    """The median move of those points of a curve that share their `params`."""

    # Such as `max-num-seqs=64`.
    params: str
    move: Move

    def __str__(self) -> str:
        return f"{self.move} with {self.params}"

    def to_json(self) -> dict[str, Any]:
        return {"params": self.params, "metric": self.move.metric.key, **self.move.to_json()}


@dataclass(frozen=True, slots=True)
class PointComparison:
    pair: BaselinePair[Measurement]
    # Empty if it has no baseline, or failed.
    moves: tuple[Move, ...]
    has_history: bool = False

    @property
    def broke(self) -> bool:
        return bool(self.pair.baseline and self.pair.result.defects)

    @property
    def place(self) -> str:
        result = self.pair.result
        return f"{result.deployment.layout_name} conc {result.conc}".strip()

    def to_json(self) -> dict[str, Any]:
        return {
            "point": str(self.pair.result),
            "failed": bool(self.pair.result.defects),
            "limits": "history" if self.has_history else "default",
            "metrics": {move.metric.key: move.to_json() for move in self.moves},
        }


@dataclass(frozen=True, slots=True)
class CurveComparison:
    key: Key
    name: str
    points: Sequence[PointComparison]
    # The median over its paired points, each metric judged only if there are two or more.
    moves: tuple[Move, ...]
    # Throughput at equal interactivity, where the layouts differ from the baseline's.
    frontier_move: Move | None
    # The curve as the baseline has it.
    baseline: Sequence[Measurement]
    origin: Origin | None
    # Points of the baseline's frontier that this run neither measured nor covers.
    lost: Sequence[Measurement]
    # Those of its points that this run did not measure, and that are no loss.
    dropped: Sequence[Measurement]
    # Empty unless its points differ in their `params`.
    params_moves: tuple[ParamsMove, ...] = ()

    @property
    def results(self) -> list[Measurement]:
        return [point.pair.result for point in self.points]

    @property
    def is_synthetic(self) -> bool:
        return any(point.pair.result.is_synthetic for point in self.points)

    @property
    def all_moves(self) -> list[Move]:
        moves = [*self.moves, *filter(None, [self.frontier_move])]
        moves += (each.move for each in self.params_moves)
        moves += (move for point in self.points for move in point.moves)
        return moves

    @property
    def direction(self) -> Direction:
        found = {move.direction for move in self.all_moves}
        if self.lost or any(point.broke for point in self.points):
            found.add("worse")
        if {"worse", "better"} <= found:
            return "mixed"
        return next((each for each in DIRECTIONS if each in found), "not compared")

    @property
    def sentence(self) -> str:
        """Plain text, which may hold labels from result rows."""
        if self.is_synthetic:
            return "Its numbers are made up, so they are not compared."
        parts = [*self._whole_curve(), *self._single_params(), *self._single_points()]
        if self.lost:
            places = (f"{each.deployment.layout_name} conc {each.conc}" for each in self.lost)
            parts.append(f"The new frontier does not cover the baseline's {listing(places, 3)}.")
        if ambiguous := sum(bool(point.pair.candidates) for point in self.points):
            parts.append(f"{plural(ambiguous, 'point')} could not be told from look-alikes.")
        if parts:
            return " ".join(parts)
        if self.baseline:
            return "No point pairs with the baseline, and the frontiers do not overlap."
        return "The baseline does not have this curve."

    def _whole_curve(self) -> Iterable[str]:
        if paired := sum(bool(point.moves) for point in self.points):
            moved = ", ".join(map(str, beyond_noise(self.moves) or self.moves[:1]))
            remark = "" if beyond_noise(self.moves) else ", within noise"
            yield f"{_capital(moved)} over {plural(paired, 'point')}{remark}."
        if move := self.frontier_move:
            remark = ", within noise" if move.direction == "unchanged" else ""
            yield f"At equal interactivity, {move}{remark}."

    def _single_params(self) -> Iterable[str]:
        """Only what the curve's own move does not already say."""
        said = {(move.metric, move.direction) for move in self.moves}
        apart = [
            each
            for each in self.params_moves
            if each.move.direction != "unchanged"
            and (each.move.metric, each.move.direction) not in said
        ]
        apart.sort(key=lambda each: each.move.direction != "worse")
        if apart:
            yield f"{_capital(listing(map(str, apart), 3))}."

    def _single_points(self) -> Iterable[str]:
        """Only what the curve's own move does not already say."""
        said = {(move.metric, move.direction) for move in self.moves}
        apart = [
            (move, point)
            for point in self.points
            for move in beyond_noise(point.moves)
            if (move.metric, move.direction) not in said
        ]
        apart.sort(
            key=lambda each: (each[0].direction != "worse", each[0].metric.gain(each[0].change))
        )
        if apart:
            yield f"{_capital(listing((f'{move} at {point.place}' for move, point in apart), 3))}."
        if broken := [point.place for point in self.points if point.broke]:
            yield f"The baseline measured {listing(broken, 3)}, which failed now."

    def to_json(self) -> dict[str, Any]:
        return {
            "curve": self.name,
            "direction": self.direction,
            "reason": self.sentence,
            "baseline": self.origin and _origin_json(self.origin),
            "metrics": {move.metric.key: move.to_json() for move in self.moves},
            "frontier": self.frontier_move and self.frontier_move.to_json(),
            "by-params": [each.to_json() for each in self.params_moves],
            "points": [point.to_json() for point in self.points],
            "lost": [str(each) for each in self.lost],
        }


@dataclass(frozen=True, slots=True)
class ScoreComparison:
    pair: BaselinePair[EvalScore]
    # In score, so 0.01 is one percentage point. None if the two cannot be compared.
    difference: float | None = None
    limit: float = 0

    @property
    def result(self) -> EvalScore:
        return self.pair.result

    @property
    def baseline(self) -> EvalScore | None:
        return self.pair.baseline

    @property
    def direction(self) -> Direction:
        if self.difference is None:
            return "not compared"
        if abs(self.difference) <= self.limit:
            return "unchanged"
        return "better" if self.difference > 0 else "worse"

    @property
    def sentence(self) -> str:
        if self.difference is None:
            return "It is not compared."
        return f"{self.difference * 100:+.2f} points; noise is up to {self.limit * 100:.2f}."

    def to_json(self) -> dict[str, Any]:
        return {
            "point": str(self.result),
            "task": self.result.task,
            "score": self.result.score,
            "baseline": self.baseline and self.baseline.score,
            "direction": self.direction,
            "reason": self.sentence,
        }


@dataclass(frozen=True, slots=True)
class BaselineComparison:
    """Curves and scores each stand in the order of `DIRECTIONS`."""

    curves: Sequence[CurveComparison]
    scores: Sequence[ScoreComparison]
    fail_on_regression: bool = False

    @property
    def regressions(self) -> list[CurveComparison | ScoreComparison]:
        everything: list[CurveComparison | ScoreComparison] = [*self.curves, *self.scores]
        return [each for each in everything if each.direction in ("worse", "mixed")]

    @property
    def status(self) -> Status:
        if self.regressions:
            return "FAIL" if self.fail_on_regression else "WARN"
        if any(point.pair.candidates for curve in self.curves for point in curve.points):
            return "WARN"
        directions = {each.direction for each in self.curves} | {s.direction for s in self.scores}
        return "PASS" if directions - {"not compared"} else "N/A"

    @property
    def sentence(self) -> str:
        if self.status == "N/A":
            if any(curve.is_synthetic for curve in self.curves):
                return "The numbers are made up, so they are not compared."
            return "There is no baseline for these results: no earlier one has the same labels."
        parts = [
            _tally("curve", [curve.direction for curve in self.curves]),
            _tally("eval score", [score.direction for score in self.scores]),
        ]
        return " ".join(filter(None, parts))

    def findings(self) -> Iterator[Finding]:
        yield from ambiguity_findings(point.pair for curve in self.curves for point in curve.points)
        yield from ambiguity_findings(score.pair for score in self.scores)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "reason": self.sentence,
            "curves": [curve.to_json() for curve in self.curves],
            "scores": [score.to_json() for score in self.scores],
        }


def _tally(noun: str, directions: Sequence[Direction]) -> str:
    counts = (f"{directions.count(each):,} {each}" for each in DIRECTIONS if each in directions)
    return f"Of {plural(len(directions), noun)}: {', '.join(counts)}." if directions else ""


def _origin_json(origin: Origin) -> Mapping[str, Any]:
    return {"date": origin.date, "commit": origin.commit, "run-id": origin.run_id or None}


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
