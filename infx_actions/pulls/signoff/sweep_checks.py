"""Checks 1, 2 and 14: what the sweep measured."""

import math
from collections.abc import Iterator, Sequence

from infx_actions.core.findings import errors
from infx_actions.core.text import listing, plural
from infx_actions.measurements.evals.judge import ScoreVerdict
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.measurements.points.values import fraction
from infx_actions.pulls.signoff.case import Case
from infx_actions.pulls.signoff.lookups import BYPASS_COMMAND
from infx_actions.pulls.signoff.rule_checks import located
from infx_actions.pulls.signoff.verdict import Result, gravest, some

_NOTHING_SWEPT = "The change asks for no sweep."
_NEEDS_REAL_NUMBERS = "Sweep with a launcher that measures."


def check_sweep(case: Case) -> Result:
    submission, sweep = case.submission, case.sweep
    if submission.faults:
        return Result("FAIL", f"The change cannot be planned. {located(submission.faults)}")
    unswept = {job.config_key for job in submission.jobs} - {
        job.config_key for job in submission.swept
    }
    names = listing((f"`{key}`" for key in sorted(unswept)), 3)
    if not sweep:
        if unswept:
            return Result("FAIL", f"No changelog entry sweeps {names}. Add one, and sweep.")
        if submission.review.deployments:
            return Result("WARN", "The change edits a recipe or script, and sweeps nothing.")
        return Result("N/A", _NOTHING_SWEPT)
    source = sweep.choice.source
    if not source:
        return Result("FAIL", sweep.choice.reason)
    run, link = f"Run {source.run.id}", source.run.url
    said = f"{run} swept `{source.head_sha[:12]}`. {source.sentences()}"
    if source.run.conclusion != "success":
        return Result("FAIL", f"{said} It ended as `{source.run.conclusion}`.", link)
    if source.coverage.synthetic:
        return Result("FAIL", f"{said} {_NEEDS_REAL_NUMBERS}", link)
    if source.coverage.gaps or source.trimmed:
        gaps = some(f"`{gap.point}`: {gap.detail}" for gap in source.coverage.gaps)
        return Result("FAIL", f"{said} {gaps}".strip(), link)
    doubts = [f"No changelog entry sweeps {names}."] if unswept else []
    doubts += [] if sweep.is_own else ["That commit is not in this pull request."]
    if source.drift and source.drift.edited:
        doubts.append(f"A maintainer must judge {listing(f'`{p}`' for p in source.drift.edited)}.")
    is_sure = source.drift and not (doubts or source.coverage.having("unchecked"))
    return Result("PASS" if is_sure else "WARN", " ".join([said, *doubts]), link)


def check_evals(case: Case) -> Result:
    submission, source = case.submission, case.sweep and case.sweep.choice.source
    if not (case.sweep or submission.jobs or submission.faults):
        return Result("N/A", _NOTHING_SWEPT)
    if not (case.sweep and source):
        return Result("FAIL", "There is no sweep whose scores could be read; see Check 1.")
    planned = [point for point in source.coverage.points if point.kind == "eval"]
    judgement, link = case.sweep.evals, source.run.url
    if not (planned or source.contents.results.evals):
        if submission.append_only or all(not j.workload.makes_tokens for j in submission.swept):
            return Result("N/A", "A change of this kind runs no evals.")
        return Result("WARN", "The change plans no eval, so nothing shows its accuracy.")
    if made_up := sum(score.is_synthetic for score in source.contents.results.evals):
        return Result("FAIL", f"{synthetic_sentence(made_up, 'score')} {_NEEDS_REAL_NUMBERS}", link)
    faults = [f"`{p.point}`: {p.detail}" for p in planned if p.state != "measured"]
    if faults := [*(finding.message for finding in errors(judgement.findings)), *faults]:
        return Result("FAIL", some(faults), link)
    scored = [verdict for verdict in judgement.verdicts if verdict.status == "PASS"]
    reason = f"{plural(len(scored), 'score')} passed."
    if worst := min(scored, key=lambda verdict: verdict.margin, default=None):
        reason = (
            f"{plural(len(scored), 'score')} passed; the closest is {worst.lowest:.4f} in "
            f"`{worst.score.task}`, against {worst.bar}."
        )
    doubts = [finding.message for finding in judgement.findings if finding.level == "warning"]
    doubts += _laggards(scored)
    if unjudged := sum(verdict.status == "NOT JUDGED" for verdict in judgement.verdicts):
        doubts.append(f"No threshold judges {plural(unjudged, 'score')}.")
    # An eval's result records no image, so the run's plan or commit has to show it.
    if source.contents.plan or source.drift:
        images = listing((f"`{i}`" for i in sorted({p.point.job.image for p in planned})), 3)
        reason += f" They ran on {images}." if images else ""
    else:
        doubts.append("Nothing shows which image the evals ran on.")
    return Result("WARN" if doubts else "PASS", f"{some(doubts)} {reason}".strip(), link)


def _laggards(verdicts: Sequence[ScoreVerdict]) -> Iterator[str]:
    """Scores that the run's best on the same model and task leads by two standard errors."""
    groups: dict[Key, list[tuple[float, float, EvalScore]]] = {}
    for result in (verdict.score for verdict in verdicts):
        score, error = result.score, fraction(result.standard_error)
        if score is not None and error is None and result.samples:
            error = math.sqrt(score * (1 - score) / result.samples)
        if score is not None and error is not None:
            key = (result.deployment.key(("model", "precision")), result.task)
            groups.setdefault(key, []).append((score, error, result))
    for group in groups.values():
        best, best_error, _ = max(group, key=lambda entry: entry[0])
        for score, error, result in group:
            if best - score > 2 * math.hypot(error, best_error):
                yield f"`{result}` scored {score:.4f}, over two standard errors below {best:.4f}."


def check_pareto(case: Case) -> Result:
    submission = case.submission
    throughput = [job for job in submission.swept if not job.is_eval]
    if not (submission.faults or any(job.workload.makes_tokens for job in throughput)):
        return Result("N/A", "The change measures no throughput curve.")
    curves = case.sweep.curves if case.sweep else []
    results = [Result(c.status, f"`{c.curve.name}`: {c.reason}") for c in curves]
    source = case.sweep and case.sweep.choice.source
    if curves and source and any(gap.kind == "benchmark" for gap in source.coverage.gaps):
        results.append(Result("WARN", "Some planned points have no result; see Check 1."))
    result = gravest(results or [Result("WARN", "Unverifiable: there are no benchmark results.")])
    if result.status == "PASS":
        return result
    notes = ["The curve's published points were not counted."] if submission.append_only else []
    if case.bypass_by:
        notes.append(f"The admin `{case.bypass_by}` accepted this.")
    else:
        notes.append(f"An admin can accept this with `{BYPASS_COMMAND} REASON`.")
    return Result("WARN", " ".join([result.reason, *notes]), bypassed=bool(case.bypass_by))
