"""One task's score at one point: a row of the eval aggregate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.text import listing
from infx_actions.measurements.points.defects import Defect
from infx_actions.measurements.points.deployment import (
    BASELINE_LABELS,
    POINT_LABELS,
    Deployment,
    Key,
)
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.synthetic import is_marked_synthetic, marked
from infx_actions.measurements.points.validity import stated_conc
from infx_actions.measurements.points.values import (
    count_fault,
    fraction,
    number,
    shown,
    text,
    whole,
)


def is_eval_row(value: object) -> bool:
    return isinstance(value, dict) and bool(text(value.get("task"))) and "score" in value


@dataclass(frozen=True, slots=True, eq=False)
class EvalScore:
    deployment: Deployment
    conc: int
    fingerprint: str
    task: str
    suite: str
    # The nearest group of tasks that has a score of its own.
    group: str
    score: float | None
    standard_error: float | None
    # Every score that must reach the threshold, by its key. Empty if there are defects.
    gated: Mapping[str, float]
    samples: int | None
    all_samples: int | None
    # Whether it was scored on too few of its samples to stand for the task.
    is_partial: bool
    # Why it has no usable score, whatever the thresholds.
    defects: tuple[Defect, ...]
    # The harness's file, and the row's JSON, which is stored and sent on as it is.
    source: str
    raw: Mapping[str, Any]

    @classmethod
    def parse(cls, raw: Mapping[str, Any], settings: MeasurementSettings) -> "EvalScore":
        task, gated = text(raw.get("task")), _gated_scores(raw)
        defects = tuple(_defects(raw, gated))
        samples = whole(raw.get("n_eff"))
        # InferenceX's own aggregate does not say how many samples a task has.
        total = whole(raw.get("n_total")) or settings.task_samples.get(task)
        return cls(
            deployment=Deployment.stated(raw, settings),
            conc=stated_conc(raw) or 0,
            fingerprint=text(raw.get("recipe_fingerprint")),
            task=task,
            suite=text(raw.get("eval_suite")),
            group=text(raw.get("group")),
            score=fraction(raw.get("score")),
            standard_error=number(raw.get("score_se")),
            gated={} if defects else gated,
            samples=samples,
            all_samples=total,
            is_partial=bool(samples and total and samples < total * settings.min_sample_share),
            defects=defects,
            source=text(raw.get("source")),
            raw=raw,
        )

    @property
    def is_synthetic(self) -> bool:
        """Whether it says that its numbers are made up, as the example launcher's are."""
        return is_marked_synthetic(self.raw)

    @property
    def baseline_key(self) -> Key:
        return (self.deployment.key(BASELINE_LABELS), self.conc, self.task)

    @property
    def point_key(self) -> Key:
        """Equal for the tasks of one point."""
        return (self.deployment.key(POINT_LABELS), self.conc, self.fingerprint)

    def __str__(self) -> str:
        return marked(self.deployment.name_at(self.conc), self.is_synthetic)


def _gated_scores(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Our rows carry every metric; InferenceX's own carry the strict and flexible scores."""
    metrics = raw.get("metrics")
    if not (metrics and isinstance(metrics, dict)):
        metrics = {k: raw[k] for k in ("em_strict", "em_flexible") if raw.get(k) is not None}
    headline = raw.get("score")
    if fraction(headline) is not None and headline in metrics.values():
        return metrics
    return {**metrics, "score": headline}


def _defects(raw: Mapping[str, Any], gated: Mapping[str, Any]) -> Iterator[Defect]:
    error = raw.get("integration_error")
    bad = [f"`{key}` is {shown(value)}" for key, value in gated.items() if fraction(value) is None]
    if error is not None or raw.get("infrastructure_success") is False:
        cause = text(error) or text(dig(error, "message")) or "The harness reported a failure"
        kind = text(dig(error, "type"))
        yield Defect("harness-failed", cause.rstrip(".") + (f" ({kind})." if kind else "."))
    elif fault := count_fault(raw.get("n_eff")):
        yield Defect("sample-count", fault)
    elif bad:
        yield Defect("invalid-score", f"{listing(bad)}, not a number from 0 to 1.")
