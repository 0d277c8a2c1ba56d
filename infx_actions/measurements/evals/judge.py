"""Eval scores against thresholds. Whatever cannot be shown to pass, fails."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from infx_actions.core.findings import Finding, Level, errors
from infx_actions.core.text import listing
from infx_actions.measurements.evals.thresholds import (
    NO_THRESHOLD,
    Misspelling,
    Threshold,
    Thresholds,
)
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.eval_score import EvalScore


@dataclass(frozen=True, slots=True)
class ScoreVerdict:
    score: EvalScore
    # GROUP: a valid subtask that has no threshold of its own, so its group's score decides.
    # N/A: a made-up score that reaches its threshold, which shows nothing.
    # NOT JUDGED: a valid score that has no threshold.
    status: Literal["PASS", "FAIL", "GROUP", "N/A", "NOT JUDGED"]
    threshold: Threshold
    # The lowest of the gated scores; None if any of them is invalid.
    lowest: float | None

    @property
    def margin(self) -> float:
        return (self.lowest or 0) - (self.bar or 0)

    @property
    def bar(self) -> float | None:
        """The threshold's value, if one applies."""
        applies = self.threshold != NO_THRESHOLD and self.status != "GROUP"
        return self.threshold.value if applies else None


@dataclass(frozen=True, slots=True)
class Judgement:
    verdicts: tuple[ScoreVerdict, ...]
    findings: tuple[Finding, ...]

    @property
    def gated(self) -> list[ScoreVerdict]:
        """The verdicts that decide, which leaves out subtasks that their group answers for."""
        return [verdict for verdict in self.verdicts if verdict.status != "GROUP"]

    @property
    def passed(self) -> bool:
        return not errors(self.findings)


def validity_findings(scores: Iterable[EvalScore]) -> Iterator[Finding]:
    """Tasks without a usable score, and tasks scored on part of their samples."""
    for score in scores:
        if score.defects:
            message = (
                f"has no usable score. {sentences(score.defects)} "
                "Read the job's log, and run it again."
            )
            yield _finding("invalid-score", "error", score, message)
        elif score.is_partial and not score.group:
            message = (
                f"was scored on {score.samples} of {score.all_samples} samples. "
                "Drop the limit for a full score."
            )
            yield _finding("partial-samples", "warning", score, message)


def judge(scores: Sequence[EvalScore], thresholds: Thresholds) -> Judgement:
    findings = list(validity_findings(scores))
    scored = {(score.source, score.task) for score in scores}
    tasks = {score.task for score in scores}
    verdicts = []
    for score in scores:
        prefix = score.deployment.model_prefix
        slips = [s for s in thresholds.misspellings(prefix, score.task) if s.name not in tasks]
        findings += (f for slip in slips if (f := _misspelt(slip, score.task)) not in findings)
        # Until the name is mended, it must not lower the bar.
        bars = [thresholds.lookup(prefix, score.task), *(slip.threshold for slip in slips)]
        threshold = max(bars, key=lambda bar: bar.value)
        lowest = min(score.gated.values(), default=None)
        if score.defects or lowest is None:
            verdicts.append(ScoreVerdict(score, "FAIL", threshold, None))
        elif not threshold.origin and (score.source, score.group) in scored:
            verdicts.append(ScoreVerdict(score, "GROUP", threshold, lowest))
        elif threshold == NO_THRESHOLD:
            is_dead = not any(score.gated.values())
            verdicts.append(
                ScoreVerdict(score, "FAIL" if is_dead else "NOT JUDGED", threshold, lowest)
            )
            findings.append(_without_threshold(score, is_dead))
        else:
            low = [key for key, value in score.gated.items() if value < threshold.value]
            reached: Literal["PASS", "N/A"] = "N/A" if score.is_synthetic else "PASS"
            verdicts.append(ScoreVerdict(score, "FAIL" if low else reached, threshold, lowest))
            findings += _threshold_findings(score, threshold, low)
    if all(verdict.status == "GROUP" for verdict in verdicts):
        message = "No score was checked. Check that the eval ran, and where it left its results."
        findings.append(Finding("nothing-checked", "error", "", 0, message))
    return Judgement(tuple(verdicts), tuple(findings))


def concurrency_findings(scores: Sequence[EvalScore], expected: Iterable[int]) -> list[Finding]:
    """Findings unless the scored concurrencies are exactly those that the job was asked for."""
    wanted, scored = set(expected), {score.conc for score in scores}
    causes = {"has no score": wanted - scored, "was scored but not asked for": scored - wanted}
    remedy = "Check `conc` in the job's metadata, and the job's log."
    return [
        Finding("missing-concurrency", "error", "", 0, f"Concurrency {named} {cause}. {remedy}")
        for cause, concs in causes.items()
        if wanted and (named := listing(sorted(concs)))
    ]


def _misspelt(slip: Misspelling, task: str) -> Finding:
    message = (
        f"`{slip.threshold.origin}` names no task that ran. Did you mean `{task}`? If both are "
        f"tasks, give `{task}` a threshold beside it."
    )
    return Finding("misspelt-threshold", "error", slip.file, slip.line, message, task, slip.name)


def _without_threshold(score: EvalScore, is_dead: bool) -> Finding:
    if is_dead:
        message = (
            "scored 0, so not one answer was right. Read the samples to find what broke. If that "
            "is expected, give the task a threshold of 0."
        )
        return _finding("below-threshold", "error", score, message)
    message = "has no threshold, so only a baseline can judge it. Add one to the thresholds file."
    return _finding("no-threshold", "notice", score, message)


def _threshold_findings(
    score: EvalScore, threshold: Threshold, low_keys: Iterable[str]
) -> Iterator[Finding]:
    origin = f"`{threshold.origin}`" if threshold.origin else "the fallback"
    for key in low_keys:
        value = score.gated[key]
        # Rounding must not make a failing score look equal to its threshold.
        printed = round(value, 4) if round(value, 4) < threshold.value else value
        message = (
            f"scored {printed} in `{key}`, below {threshold.value} ({origin}). "
            "Read the samples to find what broke."
        )
        yield _finding("below-threshold", "error", score, message, key)
    if not threshold.origin:
        message = f"has no threshold, so {threshold.value} applies. Add one to the thresholds file."
        yield _finding("no-threshold", "notice", score, message)
    if score.deployment.model_prefix is None:
        message = "names no model, so the task's highest threshold applies. Give `--model-prefix`."
        yield _finding("unknown-model", "warning", score, message)


def _finding(rule: str, level: Level, score: EvalScore, message: str, cause: str = "") -> Finding:
    where = f" on `{score}`" if score.deployment.gpu else ""
    message = f"`{score.task}`{where} {message}"
    return Finding(rule, level, score.source, 1, message, score.task, cause)
