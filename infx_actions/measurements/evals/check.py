"""One eval job's scores against their thresholds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.measurements.evals.collect import collect_job
from infx_actions.measurements.evals.judge import (
    Judgement,
    concurrency_findings,
    judge,
    validity_findings,
)
from infx_actions.measurements.evals.thresholds import Thresholds
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.settings import MeasurementSettings


@dataclass(frozen=True, slots=True)
class CheckedScores:
    scores: list[EvalScore]
    # None if the thresholds cannot be read.
    judgement: Judgement | None
    findings: list[Finding]


def check_job(
    folder: Path,
    expected_concs: Sequence[int],
    settings: MeasurementSettings,
    read_thresholds: Callable[[], Thresholds],
    model_prefix: str | None = None,
    fallback_prefix: str = "",
) -> CheckedScores:
    """One eval job's scores against their thresholds.

    `model_prefix` wins over the job's metadata, which wins over `fallback_prefix`.
    """
    collected = collect_job(folder, settings)
    scores = [
        _with_prefix(score, model_prefix or score.deployment.model_prefix or fallback_prefix)
        for score in collected.scores
    ]
    findings = [*collected.findings, *concurrency_findings(scores, expected_concs)]
    try:
        thresholds = read_thresholds()
    except InputError as error:
        return CheckedScores(scores, None, [*findings, *error.findings, *validity_findings(scores)])
    judgement = judge(scores, thresholds)
    return CheckedScores(scores, judgement, [*findings, *judgement.findings])


def _with_prefix(score: EvalScore, prefix: str) -> EvalScore:
    deployment = replace(score.deployment, model_prefix=prefix.strip().lower() or None)
    return replace(score, deployment=deployment)
