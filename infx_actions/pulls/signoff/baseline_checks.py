"""Checks 18g and 18h: the sweep against the baseline, by the comparison that the comment shows."""

from collections.abc import Iterator

from infx_actions.core.text import listing, plural
from infx_actions.measurements.compare.curves import CurveComparison, PointComparison
from infx_actions.measurements.compare.judge import CurveScope
from infx_actions.measurements.compare.moves import Move
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.verdict import Result

# InferenceX's own limit for one point, whatever its noise.
RETUNED_LOSS = 0.10


def removed_points(case: Case) -> Iterator[Result]:
    known, unknown = _curves(case)
    if lost := [point for curve in known for point in curve.lost]:
        names = listing((f"`{point}`" for point in lost), 3)
        yield Result(
            "FAIL",
            f"The new frontier does not cover {names}, which the merge would remove. "
            "Keep such a point, or add one that is as good.",
        )
    elif case.submission.append_only:
        yield Result("PASS", "The change only adds points.")
    elif not (known and case.sweep and case.sweep.scope is CurveScope.WHOLE):
        yield Result("ATTESTED", "Not compared: whether removed points were off the frontier.")
    elif unknown:
        yield Result("ATTESTED", f"No baseline shows what {_names(unknown)} had before.")
    else:
        dropped = plural(sum(len(curve.dropped) for curve in known), "point")
        yield Result("PASS", f"The merge removes {dropped}, and the new frontier covers the old.")


def retuned_points(case: Case) -> Iterator[Result]:
    known, unknown = _curves(case)
    retuned = [point for curve in known for point in curve.points if _is_retuned(point)]
    losses = [(move, point) for point in retuned for move in point.moves if _is_large_loss(move)]
    if losses:
        losses.sort(key=lambda each: each[0].metric.gain(each[0].change))
        names = listing((f"{move} at `{point.pair.result}`" for move, point in losses), 3)
        yield Result("WARN", f"Re-tuned and over {RETUNED_LOSS:.0%} worse: {names}.")
    elif unknown or not known:
        yield Result("ATTESTED", "Not compared: whether a re-tuned point is much worse.")
    else:
        count = plural(len(retuned), "re-tuned point")
        yield Result("PASS", f"Of {count}, none is over {RETUNED_LOSS:.0%} worse.")


def _curves(case: Case) -> tuple[list[CurveComparison], list[CurveComparison]]:
    """The swept curves that have a baseline, and those that do not."""
    curves = case.sweep.comparison.curves if case.sweep and case.sweep.comparison else ()
    return [c for c in curves if c.baseline], [c for c in curves if not c.baseline]


def _is_retuned(point: PointComparison) -> bool:
    """Results without fingerprints may be, so they count."""
    new, old = point.pair.result, point.pair.baseline
    return old is not None and not (new.fingerprint and new.fingerprint == old.fingerprint)


def _is_large_loss(move: Move) -> bool:
    loss = -move.change if move.metric.more_is_better else move.change
    # InferenceX's limit is for medians. A tail moves further than this by itself.
    return loss > RETUNED_LOSS and not move.metric.statistic


def _names(curves: list[CurveComparison]) -> str:
    return listing((f"`{curve.name}`" for curve in curves), 3)
