"""The confirmed losses of a run on the main branch, each with the last run that was without it."""

from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.curves import CurveComparison, PointComparison
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.moves import Move
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.compare.points import samples_of
from infx_actions.measurements.points.measurement import Measurement


class ConfirmedLoss(NamedTuple):
    curve: CurveComparison
    # The widest that was confirmed. None if a point failed instead.
    move: Move | None
    # The point that shows it best.
    witness: Measurement
    # Empty if the history has no such run.
    last_good: Origin


def confirmed_losses(comparison: BaselineComparison, baseline: Baseline) -> list[ConfirmedLoss]:
    """The worst first."""
    return [_loss(curve, baseline) for curve in comparison.curves if "confirmed" in curve.verdicts]


def _loss(curve: CurveComparison, baseline: Baseline) -> ConfirmedLoss:
    move = next((each for each in curve.all_moves if each.verdict == "confirmed"), None)

    def mildness(point: PointComparison) -> tuple[bool, float]:
        gains = (own.gain for own in point.moves if move and own.metric is move.metric)
        return not (move or point.broke), next(gains, 0)

    point = min(curve.points, key=mildness)
    last_good = move and _last_run_before(move, point, baseline)
    return ConfirmedLoss(
        curve, move, point.repeats.first, last_good or max(curve.origins, default=Origin())
    )


def _last_run_before(move: Move, point: PointComparison, baseline: Baseline) -> Origin | None:
    """The newest run may have had the loss already, unconfirmed. So go back by half of it."""
    metric = move.metric
    merits = [metric.merit(figure) for row in point.repeats.sound if (figure := metric.of(row))]
    if not (point.past.typical and merits):
        return None
    loss = min([move.gain, *(own.gain for own in point.moves if own.metric is metric)])
    runs = baseline.past_of(point.past.typical, Conditions.of(point.repeats.first))
    better = (
        origin
        for origin, sample in samples_of(runs, metric, baseline.accepted).items()
        if median(merits) - median(sample.merits) <= loss / 2
    )
    return max(better, default=None)
