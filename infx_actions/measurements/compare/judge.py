"""Comparing a run with a baseline: each curve as a whole, each point alone, and each score."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from infx_actions.measurements.compare import noise
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.frontier import Frontier, changes_at_equal_interactivity
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, Metric, change_between
from infx_actions.measurements.compare.outcome import (
    DIRECTIONS,
    BaselineComparison,
    CurveComparison,
    Move,
    ParamsMove,
    PointComparison,
    ScoreComparison,
)
from infx_actions.measurements.compare.pairs import BaselinePair, pair_with_baseline
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.planning.params import ParamsKey, params_name

# Straight lines between points are only a guess at a frontier, so it gets twice a curve's limit.
_FRONTIER_MARGIN = 2
# The median of fewer points is too noisy for a curve's limit.
_LEAST_PARAMS_POINTS = 3


class CurveScope(Enum):
    """How a run's points stand to the earlier ones of their curve."""

    # They take the curve's place, so an earlier point that is not measured may be lost.
    WHOLE = auto()
    # They are a sample of it, as in a trimmed sweep.
    PART = auto()
    # They join it.
    APPENDED = auto()


UsualMoves = dict[Metric, float | None]


def compare(
    measurements: Sequence[Measurement],
    scores: Sequence[EvalScore],
    baseline: Baseline,
    settings: CompareSettings,
    scope: CurveScope,
) -> BaselineComparison:
    plotted = [each for each in measurements if each.deployment.workload.makes_tokens]
    by_curve: defaultdict[Key, list[BaselinePair[Measurement]]] = defaultdict(list)
    for pair in pair_with_baseline(plotted, baseline.measurements):
        by_curve[pair.result.curve_key(baseline.framework_aliases)].append(pair)
    earlier = baseline.curves()
    curves = [
        _compare_curve(key, pairs, earlier.get(key, []), baseline, settings, scope)
        for key, pairs in by_curve.items()
    ]
    judged = [
        _compare_score(pair, settings) for pair in pair_with_baseline(scores, baseline.scores)
    ]
    return BaselineComparison(
        sorted(curves, key=lambda curve: (DIRECTIONS.index(curve.direction), curve.name)),
        sorted(judged, key=lambda score: DIRECTIONS.index(score.direction)),
        settings.fail_on_regression,
    )


def _compare_curve(
    key: Key,
    pairs: list[BaselinePair[Measurement]],
    earlier: list[Measurement],
    baseline: Baseline,
    settings: CompareSettings,
    scope: CurveScope,
) -> CurveComparison:
    pairs.sort(key=lambda pair: (pair.result.deployment.layout_name, pair.result.conc))
    results = [pair.result for pair in pairs]
    name = results[0].on_curve(baseline.framework_aliases).curve_name
    if any(result.is_synthetic for result in results):
        unpaired = [PointComparison(BaselinePair(result, None), ()) for result in results]
        return CurveComparison(key, name, unpaired, (), None, (), None, (), ())
    usuals = [_usual_moves(pair.result, baseline, settings) for pair in pairs]
    points = [_compare_point(p, usual, settings) for p, usual in zip(pairs, usuals, strict=True)]
    measured = {result.baseline_key for result in results}
    absent = [each for each in earlier if each.baseline_key not in measured]
    before = Frontier(earlier)
    after = Frontier([*results, *absent] if scope is CurveScope.APPENDED else results)
    replaces_curve = scope is CurveScope.WHOLE and settings.sweep_replaces_curve
    # Where most points pair, they say more than a frontier does.
    is_reshaped = sum(bool(pair.baseline) for pair in pairs) * 2 < len(pairs) and bool(absent)
    lost = _lost_points(before, after, absent, settings) if replaces_curve else []
    paired = [pair.baseline for pair in pairs if pair.baseline]
    return CurveComparison(
        key=key,
        name=name,
        points=points,
        moves=tuple(_curve_moves(points, usuals, settings)),
        frontier_move=_frontier_move(before, after, settings) if is_reshaped else None,
        baseline=earlier,
        origin=max(map(baseline.origin_of, paired or earlier), default=None),
        lost=lost,
        dropped=[each for each in absent if each not in lost] if replaces_curve else [],
        params_moves=tuple(_params_moves(points, usuals, settings)),
    )


def _usual_moves(result: Measurement, baseline: Baseline, settings: CompareSettings) -> UsualMoves:
    past = baseline.past_of(result)
    return {
        metric: noise.usual_move([figures.values[place] for figures in past], settings)
        for place, metric in enumerate(METRICS)
    }


def _compare_point(
    pair: BaselinePair[Measurement], usual: UsualMoves, settings: CompareSettings
) -> PointComparison:
    moves = []
    if pair.baseline and not pair.result.defects:
        for metric in METRICS:
            before, after = metric.of(pair.baseline), metric.of(pair.result)
            if before and after:
                limit = noise.point_limit(metric, usual[metric], settings)
                moves.append(Move(metric, change_between(before, after), limit))
    return PointComparison(pair, tuple(moves), has_history=usual[THROUGHPUT] is not None)


def _curve_moves(
    points: Sequence[PointComparison], usuals: Sequence[UsualMoves], settings: CompareSettings
) -> Iterator[Move]:
    for metric in METRICS:
        found = [
            (move, usual[metric])
            for point, usual in zip(points, usuals, strict=True)
            for move in point.moves
            if move.metric is metric
        ]
        if len(found) == 1:
            # One point is as noisy as any other point.
            yield found[0][0]
        elif found:
            change = noise.cautious_median([move.change for move, _ in found])
            yield Move(metric, change, noise.curve_limit(metric, [u for _, u in found], settings))


def _params_moves(
    points: Sequence[PointComparison], usuals: Sequence[UsualMoves], settings: CompareSettings
) -> Iterator[ParamsMove]:
    """A change often touches one value of an axis, which the whole curve's median would hide."""
    by_params: defaultdict[ParamsKey, list[tuple[PointComparison, UsualMoves]]] = defaultdict(list)
    for point, usual in zip(points, usuals, strict=True):
        if point.moves:
            by_params[point.pair.result.deployment.params or ()].append((point, usual))
    for params, own in by_params.items():
        if len(by_params) > 1 and len(own) >= _LEAST_PARAMS_POINTS:
            own_points, own_usuals = zip(*own, strict=True)
            for move in _curve_moves(own_points, own_usuals, settings):
                yield ParamsMove(params_name(params) or "no params", move)


def _frontier_move(before: Frontier, after: Frontier, settings: CompareSettings) -> Move | None:
    if not (changes := changes_at_equal_interactivity(before, after)):
        return None
    limit = noise.curve_limit(THROUGHPUT, [None], settings) * _FRONTIER_MARGIN
    if len(changes) == 1:
        limit = max(limit, noise.point_limit(THROUGHPUT, None, settings))
    return Move(THROUGHPUT, noise.cautious_median(changes), limit)


def _lost_points(
    before: Frontier, after: Frontier, absent: Sequence[Measurement], settings: CompareSettings
) -> list[Measurement]:
    tolerance, unmeasured = settings.curve_limits[THROUGHPUT.key], set(absent)
    return [
        point.measurement
        for point in before.points
        if point.measurement in unmeasured and not after.covers(point, tolerance)
    ]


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
