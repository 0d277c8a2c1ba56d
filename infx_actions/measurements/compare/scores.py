"""Comparing eval scores with those of a baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.measurements.compare.moves import DIRECTIONS, Direction
from infx_actions.measurements.compare.pairs import BaselinePair, pair_with_baseline
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.points.eval_score import EvalScore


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


def compare_scores(
    scores: Sequence[EvalScore], earlier: Sequence[EvalScore], settings: CompareSettings
) -> list[ScoreComparison]:
    """In the order of `DIRECTIONS`."""
    judged = (_compare_score(pair, settings) for pair in pair_with_baseline(scores, earlier))
    return sorted(judged, key=lambda score: DIRECTIONS.index(score.direction))


def _compare_score(pair: BaselinePair[EvalScore], settings: CompareSettings) -> ScoreComparison:
    new, old = pair.result, pair.baseline
    if not old or old.score is None or new.score is None or new.defects or new.is_synthetic:
        return ScoreComparison(pair)
    errors = [_standard_error(new), _standard_error(old)]
    if errors[0] is None or errors[1] is None:
        return ScoreComparison(pair)
    limit = settings.standard_errors * math.hypot(errors[0], errors[1])
    return ScoreComparison(pair, new.score - old.score, limit)


def _standard_error(result: EvalScore) -> float | None:
    """The harness's. Without one, or at a score of 0 or 1, that of a share of the samples."""
    if result.standard_error and result.standard_error > 0:
        return result.standard_error
    if not result.samples or result.score is None:
        return None
    # One more right and one more wrong answer keep this above zero.
    share = (result.score * result.samples + 1) / (result.samples + 2)
    return math.sqrt(share * (1 - share) / result.samples)
