"""What a reviewer needs to know of a sweep: was it complete, accurate and better than before?"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from infx_actions.compare.pairs import (
    BaselinePair,
    ambiguity_findings,
    pair_with_baseline,
    throughput_difference,
)
from infx_actions.core.findings import Finding, errors
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.evals.judge import Judgement, judge, validity_findings
from infx_actions.evals.tables import score_table, verdict_table
from infx_actions.evals.thresholds import Thresholds
from infx_actions.plan.file import PlanJson
from infx_actions.points.coverage import Coverage
from infx_actions.points.eval_score import EvalScore
from infx_actions.points.measurement import Measurement
from infx_actions.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.results.files import Results, measurement_findings
from infx_actions.results.pareto import CurveVerdict, pareto_verdicts
from infx_actions.results.settings import ResultSettings

# A point whose throughput moves by less than this counts as unchanged.
NOISE = 0.02

Status = Literal["PASS", "WARN", "FAIL", "N/A"]


@dataclass(frozen=True, slots=True)
class ReviewAnswer:
    question: str
    status: Status
    reason: str


@dataclass(frozen=True, slots=True)
class SweepReview:
    answers: tuple[ReviewAnswer, ...]
    findings: tuple[Finding, ...]
    curves: Sequence[CurveVerdict]
    evals: Sequence[EvalScore]
    judgement: Judgement | None
    # Empty without a baseline.
    points: Sequence[BaselinePair[Measurement]]
    scores: Sequence[BaselinePair[EvalScore]]

    def eval_table(self) -> Table:
        return verdict_table(self.judgement.verdicts) if self.judgement else score_table(self.evals)


def review(
    results: Results,
    settings: ResultSettings,
    plan: PlanJson | None = None,
    thresholds: Thresholds | None = None,
    baseline: Results | None = None,
    agentx_fast: bool = False,
) -> SweepReview:
    measurements, evals = results.benchmarks, results.evals
    coverages: list[Coverage[Any]] = []
    if plan:
        benchmarks = reconcile_benchmarks(plan, measurements, results.settings, agentx_fast)
        coverages = [benchmarks, reconcile_evals(plan, evals, results.settings)]
        measurements = list(benchmarks.results)
    judgement = judge(evals, thresholds) if evals and thresholds else None
    curves = pareto_verdicts(measurements, settings)
    points = pair_with_baseline(measurements, baseline.benchmarks) if baseline else []
    scores = pair_with_baseline(evals, baseline.evals) if baseline and baseline.evals else []
    findings = (
        *results.findings,
        *measurement_findings(measurements),
        *(finding for coverage in coverages for finding in coverage.findings()),
        *(judgement.findings if judgement else validity_findings(evals)),
        *ambiguity_findings(points),
        *ambiguity_findings(scores),
    )
    no_baseline = ReviewAnswer("Against baseline", "N/A", "No baseline was given.")
    answers = (
        _complete(results, coverages),
        _accurate(evals, judgement),
        _compared(points) if baseline else no_baseline,
        _covered(curves),
    )
    return SweepReview(answers, findings, curves, evals, judgement, points, scores)


def _complete(results: Results, coverages: Sequence[Coverage[Any]]) -> ReviewAnswer:
    sentences = [coverage.sentence() for coverage in coverages] or [
        f"{plural(len(results.benchmarks), 'benchmark row')} and "
        f"{plural(len(results.evals), 'eval row')}; no plan to check them against."
    ]
    if damaged := {finding.file for finding in errors(results.findings)}:
        sentences.append(f"{plural(len(damaged), 'file')} could not be used in full.")
    failed = 0 if coverages else sum(bool(each.defects) for each in results.benchmarks)
    if failed:
        sentences.append(f"{plural(failed, 'point')} failed.")
    status: Status = "PASS" if coverages else "N/A"
    if damaged or failed or not all(each.complete for each in coverages):
        status = "FAIL"
    elif any(each.unplanned or each.unchecked for each in coverages):
        status = "WARN"
    return ReviewAnswer("Complete", status, " ".join(sentences))


def _accurate(evals: Sequence[EvalScore], judgement: Judgement | None) -> ReviewAnswer:
    if not evals:
        return ReviewAnswer("Accurate", "N/A", "There are no eval scores.")
    if not judgement:
        if invalid := sum(bool(score.defects) for score in evals):
            return ReviewAnswer(
                "Accurate", "FAIL", f"{plural(invalid, 'eval')} without a usable score."
            )
        return ReviewAnswer("Accurate", "WARN", "Unverifiable: the thresholds cannot be read.")
    statuses = [verdict.status for verdict in judgement.gated]
    reason = f"{statuses.count('PASS')} of {plural(len(statuses), 'score')} at or over threshold"
    partial = sum(finding.rule == "partial-samples" for finding in judgement.findings)
    reason += f"; {partial} on part of the samples." if partial else "."
    return ReviewAnswer(
        "Accurate", ("WARN" if partial else "PASS") if judgement.passed else "FAIL", reason
    )


def _compared(points: Sequence[BaselinePair[Measurement]]) -> ReviewAnswer:
    ratios = [change.ratio for pair in points if (change := throughput_difference(pair))]
    broken = sum(bool(pair.baseline and pair.result.defects) for pair in points)
    ambiguous = sum(bool(pair.candidates) for pair in points)
    if not (ratios or broken or ambiguous):
        return ReviewAnswer("Against baseline", "N/A", "No benchmark point is in the baseline too.")
    up, down = sum(r >= NOISE for r in ratios), sum(r <= -NOISE for r in ratios)
    sentences = []
    if ratios:
        sentences.append(
            f"Median throughput change {median(ratios):+.1%} over {plural(len(ratios), 'point')}: "
            f"{up} up and {down} down by {NOISE:.0%} or more."
        )
    if broken:
        sentences.append(f"{plural(broken, 'point')} that the baseline measured failed.")
    if ambiguous:
        sentences.append(f"{plural(ambiguous, 'point')} could not be told from look-alikes.")
    if rest := len(points) - len(ratios) - broken - ambiguous:
        sentences.append(f"{rest:,} not compared.")
    status: Status = "WARN" if down or broken or ambiguous else "PASS"
    return ReviewAnswer("Against baseline", status, " ".join(sentences))


def _covered(curves: Sequence[CurveVerdict]) -> ReviewAnswer:
    if not curves:
        return ReviewAnswer("Frontiers", "N/A", "There are no curves.")
    passed = sum(curve.status == "PASS" for curve in curves)
    reason = (
        f"{passed} of {plural(len(curves), 'curve')} with at least {curves[0].recommended} "
        "frontier points and no invalid one."
    )
    return ReviewAnswer("Frontiers", "PASS" if passed == len(curves) else "WARN", reason)
