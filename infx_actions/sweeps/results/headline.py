"""A sweep's answer in one sentence, as a person would say it. It holds no label of a row."""

from infx_actions.core.findings import errors
from infx_actions.core.text import plural
from infx_actions.measurements.compare.curves import capital
from infx_actions.measurements.compare.metrics import SUCCESS
from infx_actions.measurements.compare.moves import Move, Verdict
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.sweeps.results.review import SweepReview


def headline(review: SweepReview) -> str:
    """Every piece of bad news, and the good news only if there is none."""
    comparison = review.comparison
    curves = [curve.direction for curve in comparison.curves]
    failures: list[str] = []
    worries: list[str] = []
    if review.answers.complete.status == "FAIL":
        failures.append("the sweep is incomplete")
    if review.answers.accurate.status == "FAIL":
        failures.append("an eval failed")
    losses = failures if comparison.fail_on_regression else worries
    if loss := _loss(comparison):
        (failures if comparison.status == "FAIL" else losses).append(loss)
    if lower := sum(score.direction == "worse" for score in comparison.scores):
        losses.append(f"{plural(lower, 'eval score')} fell")
    made_up = [each.is_synthetic for each in comparison.curves]
    if any(made_up) or any(each.is_synthetic for each in review.evals):
        worries.append("synthetic results: made up, not measured")
    if not (failures or worries) and (errors(review.findings) or comparison.status == "WARN"):
        worries.append("not everything could be checked")
    if failures or worries:
        return f"{'❌' if failures else '⚠️'} {capital('; '.join([*failures, *worries]))}"
    if gain := _plainest(comparison, "better"):
        return f"✅ It got better{_where(comparison, 'better')}: {gain}"
    if comparison.status == "N/A":
        return "ℹ️ Measured, with no baseline to compare with"
    if any(score.direction == "better" for score in comparison.scores):
        return "✅ Eval scores rose"
    if new := curves.count("not compared"):
        return f"ℹ️ {_of_curves(new, len(curves))} could not be compared; the rest is unchanged"
    return "✅ No change beyond noise"


def _loss(comparison: BaselineComparison) -> str:
    """What was lost and how sure that is, in our own words only. Empty if nothing was."""
    found = {verdict for curve in comparison.curves for verdict in curve.verdicts}
    certainties: tuple[tuple[Verdict, str, str], ...] = (
        ("confirmed", "it got worse", "and measuring again confirmed it"),
        ("suspected", "it may have got worse", "but that is not confirmed"),
    )
    for verdict, claim, evidence in certainties:
        if verdict in found:
            what = _plainest(comparison, verdict) or "a point that used to run failed"
            return f"{claim}{_where(comparison, verdict)}: {what}, {evidence}"
    if lost := sum(bool(curve.lost) for curve in comparison.curves):
        return f"{_of_curves(lost, len(comparison.curves))} lost part of the frontier"
    if "noisy" in found:
        return "the measurements are too noisy to tell"
    return "there were too few pairs of turns to tell" if "early" in found else ""


def _plainest(comparison: BaselineComparison, verdict: Verdict) -> str:
    """With this verdict: a capacity, or else the first curve's widest and plainest move."""
    for capacity in comparison.capacities:
        if capacity.verdict == verdict:
            return str(capacity)
    moves = (move for curve in comparison.curves for move in curve.all_moves)
    return next((_in_words(move) for move in moves if move.verdict == verdict), "")


def _in_words(move: Move) -> str:
    subject = "the share of requests that succeed" if move.metric is SUCCESS else move.metric.title
    verb = "rose" if move.change > 0 else "fell"
    return f"{subject} {verb} by {abs(move.change):.1%} ({move.margin})"


def _where(comparison: BaselineComparison, verdict: Verdict) -> str:
    count = sum(verdict in curve.verdicts for curve in comparison.curves)
    return f" on {_of_curves(count, len(comparison.curves))}" if len(comparison.curves) > 1 else ""


def _of_curves(count: int, total: int) -> str:
    return plural(count, "curve") if count == total else f"{count:,} of {total:,} curves"
