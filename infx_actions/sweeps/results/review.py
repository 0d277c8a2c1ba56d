"""What a reviewer needs to know of a sweep: was it complete, accurate and better than before?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from infx_actions.core.findings import Finding, errors
from infx_actions.core.settings import Settings
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.compare.outcome import BaselineComparison, Status
from infx_actions.measurements.compare.pairs import BaselinePair
from infx_actions.measurements.compare.scores import ScoreComparison
from infx_actions.measurements.evals.judge import Judgement, judge, validity_findings
from infx_actions.measurements.evals.tables import score_table, verdict_table
from infx_actions.measurements.evals.thresholds import Thresholds
from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.planning.configs.prices import Prices
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.results.files import Results, measurement_findings
from infx_actions.sweeps.results.pareto import CurveVerdict, pareto_verdicts
from infx_actions.sweeps.results.ranking import CapacityLead
from infx_actions.sweeps.results.settings import result_settings


@dataclass(frozen=True, slots=True)
class ReviewAnswer:
    question: str
    status: Status
    reason: str


class ReviewAnswers(NamedTuple):
    complete: ReviewAnswer
    accurate: ReviewAnswer
    against_baseline: ReviewAnswer
    frontiers: ReviewAnswer


@dataclass(frozen=True, slots=True)
class SweepReview:
    answers: ReviewAnswers
    findings: tuple[Finding, ...]
    curves: Sequence[CurveVerdict]
    evals: Sequence[EvalScore]
    judgement: Judgement | None
    comparison: BaselineComparison
    baseline: Baseline
    prices: Prices = field(default_factory=Prices)

    @property
    def lead(self) -> CapacityLead:
        return CapacityLead.of(self.comparison, self.prices)

    @property
    def points(self) -> list[BaselinePair[Measurement]]:
        """Each point beside its baseline; empty without a baseline."""
        pairs = [point.pair for curve in self.comparison.curves for point in curve.points]
        return (
            pairs if self.baseline.has_measurements or any(pair.baseline for pair in pairs) else []
        )

    def eval_table(self) -> Table:
        return verdict_table(self.judgement.verdicts) if self.judgement else score_table(self.evals)


def review(
    results: Results,
    settings: Settings,
    baseline: Baseline,
    plan: PlanJson | None,
    kind: SweepKind,
    thresholds: Thresholds | None,
) -> SweepReview:
    measurements, evals = results.benchmarks, results.evals
    coverages: list[Coverage[Any]] = []
    if plan:
        benchmarks = reconcile_benchmarks(plan, measurements, results.settings, kind.agentx_fast)
        coverages = [benchmarks, reconcile_evals(plan, evals, results.settings)]
        measurements = list(benchmarks.results)
    judgement = judge(evals, thresholds) if evals and thresholds else None
    curves = pareto_verdicts(measurements, result_settings(settings))
    scope = scope_of(plan, kind)
    comparison = compare(measurements, evals, baseline, settings, scope)
    findings = (
        *results.findings,
        *measurement_findings(measurements),
        *(finding for coverage in coverages for finding in coverage.findings()),
        *(judgement.findings if judgement else validity_findings(evals)),
        *comparison.findings(),
    )
    answers = ReviewAnswers(
        _complete(results, coverages),
        _accurate(evals, judgement, comparison.scores),
        _against_baseline(comparison, len(coverages[0].missing) if coverages else 0),
        _covered(curves),
    )
    return SweepReview(answers, findings, curves, evals, judgement, comparison, baseline)


def scope_of(plan: PlanJson | None, kind: SweepKind) -> CurveScope:
    """How much of its curves a run is known to hold.

    Only the full sweep of a changelog entry is known to hold its curves whole.
    """
    entries = plan["changelog_metadata"]["entries"] if plan else []
    if any(entry.get("append-only") for entry in entries):
        return CurveScope.APPENDED
    return CurveScope.WHOLE if entries and not kind.trim_conc else CurveScope.PART


def _complete(results: Results, coverages: Sequence[Coverage[Any]]) -> ReviewAnswer:
    concerned = [each for each in coverages if each.planned or each.unplanned or each.unchecked]
    sentences = [coverage.sentence() for coverage in concerned or coverages] or [
        f"{plural(len(results.benchmarks), 'benchmark row')} and "
        f"{plural(len(results.evals), 'eval row')}; no plan to check them against."
    ]
    if damaged := {finding.file for finding in errors(results.findings)}:
        sentences.append(f"{plural(len(damaged), 'file')} could not be used in full.")
    failed = 0 if coverages else sum(bool(each.defects) for each in results.benchmarks)
    if failed:
        sentences.append(f"{plural(failed, 'point')} failed.")
    made_up = sum(each.is_synthetic for each in results.benchmarks)
    made_up += sum(each.is_synthetic for each in results.evals)
    if made_up and not coverages:
        sentences.append(synthetic_sentence(made_up))
    status: Status = "PASS" if coverages else "N/A"
    if damaged or failed or not all(each.complete for each in coverages):
        status = "FAIL"
    elif made_up or any(each.unplanned or each.unchecked for each in coverages):
        status = "WARN"
    return ReviewAnswer("Complete", status, " ".join(sentences))


def _accurate(
    evals: Sequence[EvalScore], judgement: Judgement | None, compared: Sequence[ScoreComparison]
) -> ReviewAnswer:
    if not evals:
        return ReviewAnswer("Accurate", "N/A", "There are no eval scores.")
    if not judgement:
        if invalid := sum(bool(score.defects) for score in evals):
            return ReviewAnswer(
                "Accurate", "FAIL", f"{plural(invalid, 'eval')} without a usable score."
            )
        return ReviewAnswer("Accurate", "WARN", "Unverifiable: the thresholds cannot be read.")
    statuses = [verdict.status for verdict in judgement.gated]
    # A score without a threshold has only its baseline to answer to.
    directions = {each.result: each.direction for each in compared}
    unbarred = [directions[each.score] for each in judgement.gated if each.status == "NOT JUDGED"]
    unjudged, fallen = unbarred.count("not compared"), unbarred.count("worse")
    barred, held = len(statuses) - len(unbarred), len(unbarred) - unjudged - fallen
    clauses = [
        barred and f"{statuses.count('PASS')} of {plural(barred, 'score')} at or over threshold",
        held and f"{plural(held, 'score')} without a threshold, no worse than the baseline",
        fallen and f"{plural(fallen, 'score')} without a threshold, below the baseline",
        unjudged and f"{plural(unjudged, 'score')} not judged, with no threshold and no baseline",
    ]
    reason = "; ".join(clause for clause in clauses if clause) or "No score was checked"
    partial = sum(finding.rule == "partial-samples" for finding in judgement.findings)
    reason += f"; {partial} on part of the samples." if partial else "."
    if made_up := sum(verdict.score.is_synthetic for verdict in judgement.gated):
        reason += f" {synthetic_sentence(made_up, 'score')}"
    if not judgement.passed:
        return ReviewAnswer("Accurate", "FAIL", reason)
    if unjudged == len(statuses):
        return ReviewAnswer("Accurate", "N/A", reason)
    has_doubts = partial or made_up or unjudged or fallen
    return ReviewAnswer("Accurate", "WARN" if has_doubts else "PASS", reason)


def _against_baseline(comparison: BaselineComparison, missing: int) -> ReviewAnswer:
    """A point whose job crashed has no row to compare, and may be the worst loss of all."""
    status, reason = comparison.status, comparison.sentence
    if missing and status != "N/A":
        status = "WARN" if status == "PASS" else status
        reason += f" That leaves out {plural(missing, 'planned point')} with no result."
    return ReviewAnswer("Against baseline", status, reason)


def _covered(curves: Sequence[CurveVerdict]) -> ReviewAnswer:
    if not curves:
        return ReviewAnswer("Frontiers", "N/A", "There are no curves.")
    passed = sum(curve.status == "PASS" for curve in curves)
    is_doubtful = any(each.invalid or each.curve.synthetic_points for each in curves)
    if not (passed or is_doubtful) and all(len(each.curve.points) == 1 for each in curves):
        return ReviewAnswer("Frontiers", "N/A", "One point makes no curve.")
    reason = (
        f"{passed} of {plural(len(curves), 'curve')} with at least {curves[0].recommended} "
        "frontier points and no invalid one."
    )
    if any(len(each.frontier) < each.recommended for each in curves):
        reason += " A point is on the frontier unless another is as fast, with more throughput."
    if made_up := sum(bool(verdict.curve.synthetic_points) for verdict in curves):
        reason += f" {synthetic_sentence(made_up, 'curve')}"
    return ReviewAnswer("Frontiers", "PASS" if passed == len(curves) else "WARN", reason)
