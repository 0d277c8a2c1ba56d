"""Comparing eval scores with those of a baseline."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from infx_actions.measurements.compare.moves import DIRECTIONS, Direction
from infx_actions.measurements.compare.pairs import BaselinePair, pair_with_baseline
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.values import fraction, positive

# The labels that an earlier score had best share with a moved one, the weightiest first.
_LIKENESS = (("scenario", "isl", "osl"), ("params",), ("spec_decoding",), ("workers",))


@dataclass(frozen=True, slots=True)
class ScoreComparison:
    pair: BaselinePair[EvalScore]
    # In score, so 0.01 is one percentage point. None if the two cannot be compared.
    difference: float | None = None
    limit: float = 0
    # Such as `exact_match,flexible-extract`. Empty if the headline score decided.
    metric: str = ""
    # The result's score in that metric.
    value: float = 0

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
        where = f" in `{self.metric}`" if self.metric else ""
        if self.baseline and self.baseline.baseline_key != self.result.baseline_key:
            where += f" against `{self.baseline}`"
        return f"{self.difference * 100:+.2f} points{where}; noise is up to {self.limit * 100:.2f}."

    def to_json(self) -> dict[str, Any]:
        return {
            "point": str(self.result),
            "task": self.result.task,
            "score": self.result.score,
            "baseline": self.baseline and self.baseline.score,
            "direction": self.direction,
            "reason": self.sentence,
        }


class _Figure(NamedTuple):
    """A score under one metric and filter."""

    value: float
    error: float


def compare_scores(
    scores: Sequence[EvalScore], earlier: Sequence[EvalScore], settings: CompareSettings
) -> list[ScoreComparison]:
    """Each score against its baseline, in the order of `DIRECTIONS`."""
    by_subject: defaultdict[Key, list[EvalScore]] = defaultdict(list)
    for score in earlier:
        if not score.defects:
            by_subject[_subject(score)].append(score)
    judged = []
    for pair in pair_with_baseline(scores, earlier):
        if not (pair.baseline or pair.candidates):
            pair = BaselinePair(
                pair.result, _nearest(pair.result, by_subject[_subject(pair.result)])
            )
        judged.append(_compare_score(pair, settings))
    return sorted(judged, key=lambda score: DIRECTIONS.index(score.direction))


def _subject(score: EvalScore) -> Key:
    """Equal for scores that should be equal: a layout, load or flag must not change the answers."""
    return score.deployment.key(("model", "precision", "gpu", "framework")), score.task


def _nearest(score: EvalScore, alike: Sequence[EvalScore]) -> EvalScore | None:
    """For an eval that has moved: the middle score of the earlier points most like its own."""

    def likeness(other: EvalScore) -> tuple[bool, ...]:
        shared = (other.deployment.key(each) == score.deployment.key(each) for each in _LIKENESS)
        return other.is_partial == score.is_partial, *shared

    best = max(map(likeness, alike), default=None)
    nearest = [other for other in alike if likeness(other) == best]
    nearest.sort(key=lambda other: (other.score or 0, str(other)))
    return nearest[len(nearest) // 2] if nearest else None


def _compare_score(pair: BaselinePair[EvalScore], settings: CompareSettings) -> ScoreComparison:
    """By the largest fall beyond noise under any filter, or else by the headline score."""
    new, old = pair.result, pair.baseline
    if not old or new.defects or new.is_synthetic:
        return ScoreComparison(pair)
    after, before = _figures(new), _figures(old)
    compared = [
        ScoreComparison(
            pair,
            figure.value - before[name].value,
            settings.standard_errors * math.hypot(figure.error, before[name].error),
            name,
            figure.value,
        )
        for name, figure in after.items()
        if name in before
    ]
    if falls := [each for each in compared if each.direction == "worse"]:
        return min(falls, key=lambda each: each.difference or 0)
    return compared[0] if compared else ScoreComparison(pair)


def _figures(score: EvalScore) -> dict[str, _Figure]:
    """The headline, whose name is empty, then each metric under each filter."""
    raw = score.raw
    # InferenceX's rows have only these two, and ours have them beside lm-eval's own names.
    named = {name: fraction(raw.get(name)) for name in ("em_strict", "em_flexible")}
    errors = {value: raw.get(f"{name}_se") for name, value in named.items()}
    errors[score.score] = score.standard_error
    return {
        name: _Figure(value, error)
        for name, value in {"": score.score, **score.gated, **named}.items()
        if value is not None and (error := positive(errors.get(value)) or _error(value, score))
    }


def _error(value: float, score: EvalScore) -> float | None:
    """That of a share of the samples, for where the harness gives none, or 0 at a score of 1."""
    if not score.samples:
        return None
    # One more right and one more wrong answer keep this above zero.
    share = (value * score.samples + 1) / (score.samples + 2)
    return math.sqrt(share * (1 - share) / score.samples)
