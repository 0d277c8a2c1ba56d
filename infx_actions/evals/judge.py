"""Aggregate eval rows against thresholds. Whatever cannot be shown to pass, fails."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.document import dig
from infx_actions.core.findings import Finding, Level, errors
from infx_actions.core.text import listing
from infx_actions.evals.thresholds import Threshold, Thresholds
from infx_actions.evals.traits import describe, result_traits
from infx_actions.evals.values import count_fault, fraction, shown, text, whole
from infx_actions.matrix.rows import Row


@dataclass(frozen=True, slots=True)
class Verdict:
    row: Row
    # GROUP: a valid subtask that has no threshold of its own, so its group's score decides.
    status: Literal["PASS", "FAIL", "GROUP"]
    threshold: Threshold
    # The lowest of the row's gated scores; None if any of them is invalid.
    lowest: float | None


@dataclass(frozen=True, slots=True)
class Judgement:
    verdicts: tuple[Verdict, ...]
    findings: tuple[Finding, ...]

    @property
    def gated(self) -> list[Verdict]:
        """The verdicts that decide, which leaves out subtasks that their group answers for."""
        return [verdict for verdict in self.verdicts if verdict.status != "GROUP"]

    @property
    def passed(self) -> bool:
        return not errors(self.findings)


def gated_scores(row: Row) -> dict[str, Any]:
    """Our rows carry every metric; InferenceX's own carry the strict and flexible scores."""
    metrics = row.get("metrics")
    if not (metrics and isinstance(metrics, dict)):
        metrics = {k: row[k] for k in ("em_strict", "em_flexible") if row.get(k) is not None}
    headline = row.get("score")
    if fraction(headline) is not None and headline in metrics.values():
        return metrics
    return {**metrics, "score": headline}


def row_failure(row: Row) -> str:
    """Why a row has no usable score, whatever the thresholds; empty if it has one."""
    error = row.get("integration_error")
    if error is not None or row.get("infrastructure_success") is False:
        cause = text(error) or text(dig(error, "message")) or "The harness reported a failure"
        kind = text(dig(error, "type"))
        return cause.rstrip(".") + (f" ({kind})." if kind else ".")
    if fault := count_fault(row.get("n_eff")):
        return fault
    scores = gated_scores(row)
    bad = [f"`{key}` is {shown(value)}" for key, value in scores.items() if fraction(value) is None]
    return f"{listing(bad)}, not a number from 0 to 1." if bad else ""


def validity_findings(rows: Iterable[Row]) -> Iterator[Finding]:
    """Rows without a usable score, and rows scored on part of their samples."""
    for row in rows:
        used, total = whole(row.get("n_eff")), whole(row.get("n_total"))
        if failure := row_failure(row):
            message = f"has no usable score. {failure} Read the job's log, and run it again."
            yield _finding("invalid-score", "error", row, message)
        elif used and total and used < total and not row.get("group"):
            message = f"was scored on {used} of {total} samples. Drop the limit for a full score."
            yield _finding("partial-samples", "warning", row, message)


def judge(rows: Sequence[Row], thresholds: Thresholds) -> Judgement:
    findings = list(validity_findings(rows))
    scored = {(text(row.get("source")), text(row.get("task"))) for row in rows}
    verdicts = []
    for row in rows:
        prefix = result_traits(row).get("prefix")
        threshold = thresholds.lookup(prefix, text(row.get("task")))
        if row_failure(row):
            verdicts.append(Verdict(row, "FAIL", threshold, None))
            continue
        lowest = min(gated_scores(row).values())
        group = text(row.get("group"))
        if group and not threshold.origin and (text(row.get("source")), group) in scored:
            verdicts.append(Verdict(row, "GROUP", threshold, lowest))
            continue
        status: Literal["PASS", "FAIL"] = "PASS" if lowest >= threshold.value else "FAIL"
        verdicts.append(Verdict(row, status, threshold, lowest))
        findings += _threshold_findings(row, threshold, prefix)
    if all(verdict.status == "GROUP" for verdict in verdicts):
        message = "No score was checked. Check that the eval ran, and where it left its results."
        findings.append(Finding("nothing-checked", "error", "", 0, message))
    return Judgement(tuple(verdicts), tuple(findings))


def concurrency_findings(rows: Sequence[Row], expected: Iterable[int]) -> list[Finding]:
    """The scored concurrencies must be exactly those that the job was asked for."""
    wanted, scored = set(expected), {row["conc"] for row in rows}
    causes = {"has no score": wanted - scored, "was scored but not asked for": scored - wanted}
    remedy = "Check `conc` in the job's metadata, and the job's log."
    return [
        Finding("missing-concurrency", "error", "", 0, f"Concurrency {named} {cause}. {remedy}")
        for cause, concs in causes.items()
        if wanted and (named := listing(sorted(concs)))
    ]


def _threshold_findings(row: Row, threshold: Threshold, prefix: str | None) -> Iterator[Finding]:
    origin = f"`{threshold.origin}`" if threshold.origin else "the fallback"
    for key, value in gated_scores(row).items():
        if value < threshold.value:
            # Rounding must not make a failing score look equal to its threshold.
            score = round(value, 4) if round(value, 4) < threshold.value else value
            message = (
                f"scored {score} in `{key}`, below {threshold.value} ({origin}). "
                "Read the samples to find what broke."
            )
            yield _finding("below-threshold", "error", row, message)
    if not threshold.origin:
        message = f"has no threshold, so {threshold.value} applies. Add one to the thresholds file."
        yield _finding("no-threshold", "notice", row, message)
    if prefix is None:
        message = "names no model, so the task's highest threshold applies. Give `--model-prefix`."
        yield _finding("unknown-model", "warning", row, message)


def _finding(rule: str, level: Level, row: Row, message: str) -> Finding:
    traits = result_traits(row)
    where = f" on `{describe(traits)}`" if "gpu" in traits else ""
    subject = f"`{text(row.get('task'))}`{where}"
    return Finding(rule, level, text(row.get("source")), 1, f"{subject} {message}")
