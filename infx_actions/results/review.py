"""What a reviewer needs to know of a sweep: was it complete, accurate and better than before?"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import plural
from infx_actions.evals.coverage import Coverage
from infx_actions.evals.judge import Judgement, judge, row_failure, validity_findings
from infx_actions.evals.reconcile import reconcile_evals
from infx_actions.evals.tables import Table, score_table, verdict_table
from infx_actions.evals.thresholds import Thresholds
from infx_actions.matrix.rows import Row
from infx_actions.plan.file import PlanJson
from infx_actions.results.baseline import Pair, pair_with_baseline
from infx_actions.results.files import Results
from infx_actions.results.metrics import point_failure
from infx_actions.results.pareto import CurveVerdict, pareto_verdicts
from infx_actions.results.reconcile import reconcile_results, row_findings
from infx_actions.results.settings import ResultSettings

# A point whose throughput moves by less than this counts as unchanged.
NOISE = 0.02

Status = Literal["PASS", "WARN", "FAIL", "N/A"]


@dataclass(frozen=True, slots=True)
class Answer:
    question: str
    status: Status
    reason: str


@dataclass(frozen=True, slots=True)
class Review:
    answers: tuple[Answer, ...]
    findings: tuple[Finding, ...]
    curves: Sequence[CurveVerdict]
    evals: Sequence[Row]
    judgement: Judgement | None
    # Empty without a baseline.
    points: Sequence[Pair]
    scores: Sequence[Pair]

    def eval_table(self) -> Table:
        return verdict_table(self.judgement.verdicts) if self.judgement else score_table(self.evals)


def review(
    results: Results,
    settings: ResultSettings,
    plan: PlanJson | None = None,
    thresholds: Thresholds | None = None,
    baseline: Results | None = None,
) -> Review:
    rows, evals = results.benchmarks, results.evals
    findings = [*results.findings, *row_findings(rows, results.sources)]
    coverage: dict[str, Coverage] = {}
    if plan:
        coverage = {"point": reconcile_results(plan, rows), "eval": reconcile_evals(plan, evals)}
    findings += (finding for noun, each in coverage.items() for finding in each.findings(noun))
    judgement = judge(evals, thresholds) if evals and thresholds else None
    findings += judgement.findings if judgement else validity_findings(evals)
    curves = pareto_verdicts(rows, settings)
    points = pair_with_baseline(rows, baseline.benchmarks) if baseline else []
    answers = (
        _complete(results, coverage),
        _accurate(evals, judgement),
        _compared(points)
        if baseline
        else Answer("Against baseline", "N/A", "No baseline was given."),
        _covered(curves),
    )
    scores = pair_with_baseline(evals, baseline.evals) if baseline and baseline.evals else []
    return Review(answers, tuple(findings), curves, evals, judgement, points, scores)


def _complete(results: Results, coverage: dict[str, Coverage]) -> Answer:
    sentences = [each.sentence(noun) for noun, each in coverage.items()] or [
        f"{plural(len(results.benchmarks), 'benchmark row')} and "
        f"{plural(len(results.evals), 'eval row')}; no plan to check them against."
    ]
    if damaged := {finding.file for finding in errors(results.findings)}:
        sentences.append(f"{plural(len(damaged), 'file')} could not be used in full.")
    failed = 0 if coverage else sum(bool(point_failure(row)) for row in results.benchmarks)
    if failed:
        sentences.append(f"{plural(failed, 'point')} failed.")
    status: Status = "PASS" if coverage else "N/A"
    if damaged or failed or not all(each.complete for each in coverage.values()):
        status = "FAIL"
    elif any(each.unplanned or each.unchecked for each in coverage.values()):
        status = "WARN"
    return Answer("Complete", status, " ".join(sentences))


def _accurate(evals: Sequence[Row], judgement: Judgement | None) -> Answer:
    if not evals:
        return Answer("Accurate", "N/A", "There are no eval scores.")
    if not judgement:
        if invalid := sum(bool(row_failure(row)) for row in evals):
            return Answer("Accurate", "FAIL", f"{plural(invalid, 'eval')} without a usable score.")
        return Answer("Accurate", "WARN", "Unverifiable: the thresholds cannot be read.")
    statuses = [verdict.status for verdict in judgement.gated]
    reason = f"{statuses.count('PASS')} of {plural(len(statuses), 'score')} at or over threshold"
    partial = sum(finding.rule == "partial-samples" for finding in judgement.findings)
    reason += f"; {partial} on part of the samples." if partial else "."
    return Answer(
        "Accurate", ("WARN" if partial else "PASS") if judgement.passed else "FAIL", reason
    )


def _compared(points: Sequence[Pair]) -> Answer:
    ratios = [change.ratio for pair in points if (change := pair.throughput())]
    broken = sum(bool(pair.baseline and point_failure(pair.row)) for pair in points)
    if not (ratios or broken):
        return Answer("Against baseline", "N/A", "No benchmark point is in the baseline too.")
    up, down = sum(r >= NOISE for r in ratios), sum(r <= -NOISE for r in ratios)
    sentences = []
    if ratios:
        sentences.append(
            f"Median throughput change {median(ratios):+.1%} over {plural(len(ratios), 'point')}: "
            f"{up} up and {down} down by {NOISE:.0%} or more."
        )
    if broken:
        sentences.append(f"{plural(broken, 'point')} that the baseline measured failed.")
    if rest := len(points) - len(ratios) - broken:
        sentences.append(f"{rest:,} not compared.")
    return Answer("Against baseline", "WARN" if down or broken else "PASS", " ".join(sentences))


def _covered(curves: Sequence[CurveVerdict]) -> Answer:
    if not curves:
        return Answer("Frontiers", "N/A", "There are no curves.")
    passed = sum(curve.status == "PASS" for curve in curves)
    reason = (
        f"{passed} of {plural(len(curves), 'curve')} with at least {curves[0].recommended} "
        "frontier points and no invalid one."
    )
    return Answer("Frontiers", "PASS" if passed == len(curves) else "WARN", reason)
