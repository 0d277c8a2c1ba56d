"""Comparing a run with a baseline: each curve, and each eval score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

from infx_actions.core.settings import Settings
from infx_actions.core.text import in_number_order
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.capacity import compare_capacity
from infx_actions.measurements.compare.curves import CurveComparison, PointComparison
from infx_actions.measurements.compare.evidence import Evidence, scatter_of
from infx_actions.measurements.compare.frontier import Frontier, gain_over
from infx_actions.measurements.compare.groups import CurveMoves
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.looks import judge_move
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, Metric
from infx_actions.measurements.compare.moves import DIRECTIONS, Move
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.compare.pairs import BaselinePair
from infx_actions.measurements.compare.points import (
    PointPast,
    Repeats,
    newest_like,
    past_like,
    pasts_of,
    repeats_of,
)
from infx_actions.measurements.compare.scores import compare_scores
from infx_actions.measurements.compare.settings import CompareSettings, compare_settings
from infx_actions.measurements.compare.turns import is_turn, judge_turns
from infx_actions.measurements.points.curves import by_curve
from infx_actions.measurements.points.deployment import BASELINE_LABELS, LABELS_BUT_PARAMS, Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.ranking.standing import Standing, by_deployment, stated_goals

# Straight lines between points are only a guess at a frontier, so it gets twice a curve's limit.
_FRONTIER_MARGIN = 2


class CurveScope(Enum):
    """How a run's points stand to the earlier ones of their curve."""

    # They take the curve's place, so an earlier point that is not measured may be lost.
    WHOLE = auto()
    # They are a sample of it, as in a trimmed sweep.
    PART = auto()
    # They join it.
    APPENDED = auto()


def compare(
    measurements: Sequence[Measurement],
    scores: Sequence[EvalScore],
    baseline: Baseline,
    all_settings: Settings,
    scope: CurveScope,
) -> BaselineComparison:
    """The verdict on a run against its baseline.

    `measurements` may hold repeats, and rows that were measured in turns with the base.
    """
    settings, limits = compare_settings(all_settings), measurement_settings(all_settings)
    earlier = baseline.keys_by_curve()
    has_goals = bool(stated_goals(measurements))
    recent = baseline.recent_by_deployment() if has_goals else {}
    curves = []
    for key, rows in by_curve(measurements, baseline.framework_aliases).items():
        measured = [
            each._replace(turns=judge_turns(each.rows, limits, settings))
            for each in repeats_of(rows)
        ]
        curve = _compare_curve(key, measured, earlier.get(key, []), baseline, settings, scope)
        standings = map(Standing.of, by_deployment(rows) if has_goals else ())
        replaced = [] if scope is CurveScope.APPENDED else _not_measured(curve)
        changes = [compare_capacity(s, recent, replaced, limits) for s in standings if s.goals]
        curves.append(replace(curve, capacities=changes))
    return BaselineComparison(
        sorted(curves, key=_worst_first),
        compare_scores(scores, baseline.scores, settings),
        settings.fail_on_regression,
        measurements,
        baseline.has_measurements or bool(baseline.scores),
    )


def _not_measured(curve: CurveComparison) -> list[Measurement]:
    """The baseline's points of those deployments that the run lacks."""
    own = {result.deployment.key(BASELINE_LABELS) for result in curve.results}
    olds = (*curve.baseline, *filter(None, (point.pair.baseline for point in curve.points)))
    return [old for old in olds if old.deployment.key(BASELINE_LABELS) not in own]


def _worst_first(curve: CurveComparison) -> tuple[int, float, str]:
    losses = (move.gain for move in curve.all_moves if move.direction == "worse")
    return DIRECTIONS.index(curve.direction), min(losses, default=0), in_number_order(curve.name)


def _compare_curve(
    key: Key,
    measured: list[Repeats],
    earlier_keys: Sequence[Key],
    baseline: Baseline,
    settings: CompareSettings,
    scope: CurveScope,
) -> CurveComparison:
    measured.sort(key=lambda each: (each.first.deployment.layout_name, each.first.conc))
    results = [each.first for each in measured]
    name = results[0].on_curve(baseline.framework_aliases).curve_name
    if any(result.is_synthetic for result in results):
        return CurveComparison(key, name, [_point(each, PointPast()) for each in measured])

    own_keys = {result.baseline_key for result in results}
    absent_keys = [each for each in earlier_keys if each not in own_keys]
    absent_pasts, unlike = _absent_pasts(absent_keys, results[0], baseline, settings)
    absent = [past.typical for past in absent_pasts if past.typical]
    pasts = pasts_of(results, [] if scope is CurveScope.APPENDED else absent, baseline, settings)
    points = [_point(each, past) for each, past in zip(measured, pasts, strict=True)]
    moves = CurveMoves(settings)
    for metric in METRICS:
        if evidence := [found for point in points if (found := _evidence(point, metric))]:
            moves.judge(metric, evidence)

    standing = set(earlier_keys) & own_keys
    earlier = [p.typical for p in pasts if p.typical and p.typical.baseline_key in standing]
    earlier = earlier or [each.turns.base for each in measured if each.turns]
    before = Frontier([*earlier, *absent])
    kept = absent if scope is CurveScope.APPENDED else []
    after = Frontier([*(point.pair.result for point in points), *kept])
    replaces_curve = scope is CurveScope.WHOLE and settings.sweep_replaces_curve
    # A search moves its probes, so its capacity answers for the points that it leaves out.
    searched = {r.deployment.key(LABELS_BUT_PARAMS) for r in results if r.probe}
    wanted = [old for old in absent if old.deployment.key(LABELS_BUT_PARAMS) not in searched]
    lost = _lost_points(before, after, wanted, settings) if replaces_curve else []
    origins = {origin for past in pasts for origin in past.origins}
    is_new = not (origins or absent)
    layouts = {result.deployment.key(LABELS_BUT_PARAMS) for result in results}
    replaces_layout = any(old.deployment.key(LABELS_BUT_PARAMS) not in layouts for old in absent)
    frontier = _frontier_move(before, points, kept, replaces_layout, settings) if absent else None
    return CurveComparison(
        key=key,
        name=name,
        points=[replace(p, moves=tuple(moves.points[p.repeats.first])) for p in points],
        moves=tuple(moves.whole),
        part_moves=tuple(moves.parts),
        slides=tuple(moves.slides),
        frontier_move=frontier,
        baseline=[*earlier, *absent],
        origins=sorted(origins or {origin for past in absent_pasts for origin in past.origins}),
        lost=lost,
        dropped=[each for each in absent if each not in lost] if replaces_curve else [],
        unlike=[past.unlike for past in pasts if past.unlike] or (unlike if is_new else []),
    )


def _absent_pasts(
    keys: Sequence[Key], result: Measurement, baseline: Baseline, settings: CompareSettings
) -> tuple[list[PointPast], list[str]]:
    """The earlier points that this run lacks, if measured like it, and why others are left out."""
    like = Conditions.of(result)
    pasts: list[PointPast] = []
    unlike = []
    for recent in map(baseline.recent_of, keys):
        newest = newest_like(recent, like)
        pasts += (past_like(old, like, baseline, settings) for old in newest)
        if not newest:
            unlike.append(like.difference_from(Conditions.of(recent[-1][1])))
    return pasts, unlike


def _point(repeats: Repeats, past: PointPast) -> PointComparison:
    pair = BaselinePair(repeats.middle, past.typical, past.candidates)
    if repeats.turns:
        pair = BaselinePair(repeats.middle, repeats.turns.base)
    return PointComparison(repeats, past, pair)


def _evidence(point: PointComparison, metric: Metric) -> Evidence | None:
    repeats, level = point.repeats, point.past.levels.get(metric)
    turned = repeats.turns.moves if repeats.turns else ()
    in_turns = next((move for move in turned if move.metric is metric), None)
    over_base = (in_turns.gain,) if in_turns else ()
    # A turn is never held against the history: its base says how fast the machine was.
    alone = (row for row in repeats.sound if not (in_turns and is_turn(row)))
    figures = [figure for row in alone if (figure := metric.of(row))]
    if not (level and figures):
        return Evidence(repeats.first, over_base, in_turns=in_turns) if in_turns else None
    gains = (*(metric.merit(figure) - level.merit for figure in figures), *over_base)
    past = level.runs, level.noise, level.slide, level.repeats
    return Evidence(repeats.first, gains, *past, in_turns)


def _frontier_move(
    before: Frontier,
    points: Sequence[PointComparison],
    kept: Sequence[Measurement],
    replaces_layout: bool,
    settings: CompareSettings,
) -> Move | None:
    """Judges the points that have no baseline of their own, where they are on the new frontier.

    In place of an old layout, a point behind the others also answers for what is lost there.
    """
    widest = settings.limit(THROUGHPUT, 2) * _FRONTIER_MARGIN
    new = [point.repeats for point in points if not point.pair.baseline and point.repeats.sound]
    gains: defaultdict[Measurement, list[float]] = defaultdict(list)
    for count, after in enumerate(_frontiers(points, kept)):
        on_frontier = {point.measurement for point in after.points}
        for repeats in new:
            own = gains[repeats.first]
            is_due = len(own) == count < len(repeats.sound)
            if not is_due or (gain := gain_over(before, after, repeats.sound[count])) is None:
                continue
            if own or repeats.first in on_frontier or (replaces_layout and gain < -widest):
                own.append(gain)
    if not (evidence := [Evidence(result, tuple(own)) for result, own in gains.items() if own]):
        return None
    setting = max(widest, settings.limit(THROUGHPUT, len(evidence)))
    return judge_move(THROUGHPUT, evidence, setting, scatter_of(evidence))


def _frontiers(
    points: Sequence[PointComparison], kept: Sequence[Measurement]
) -> Iterator[Frontier]:
    """The run's frontier by its first measurements, then by its second ones, and so on."""
    sound = [point.repeats.sound for point in points if point.repeats.sound]
    for count in range(max(map(len, sound), default=0)):
        yield Frontier([*(rows[min(count, len(rows) - 1)] for rows in sound), *kept])


def _lost_points(
    before: Frontier, after: Frontier, absent: Sequence[Measurement], settings: CompareSettings
) -> list[Measurement]:
    tolerance, unmeasured = settings.curve_limits[THROUGHPUT.key], set(absent)
    return [
        point.measurement
        for point in before.points
        if point.measurement in unmeasured and not after.covers(point, tolerance)
    ]
