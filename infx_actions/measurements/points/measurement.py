"""One benchmark result, be it fixed-length or agentic, flat or nested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.measurements.points.defects import Defect
from infx_actions.measurements.points.deployment import (
    BASELINE_LABELS,
    POINT_LABELS,
    Deployment,
    Key,
)
from infx_actions.measurements.points.figures import Figures
from infx_actions.measurements.points.latencies import row_latency
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.probe import PROBE_KEY, Probe
from infx_actions.measurements.points.provenance import PROVENANCE, Provenance
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.synthetic import is_marked_synthetic, marked
from infx_actions.measurements.points.validity import figure_defects, stated_conc
from infx_actions.measurements.points.values import positive, text, whole


@dataclass(frozen=True, slots=True, eq=False)
class Measurement:
    """What a job reported at one concurrency. It counts only if it has no defects."""

    deployment: Deployment
    conc: int
    fingerprint: str
    figures: Figures
    defects: tuple[Defect, ...]
    # The file that it came from, and its JSON, which is stored and sent on as it is.
    source: str
    raw: Mapping[str, Any]

    @classmethod
    def parse(
        cls, raw: Mapping[str, Any], source: str, settings: MeasurementSettings
    ) -> "Measurement":
        deployment, figures = Deployment.stated(raw, settings), Figures.stated(raw)
        fingerprint, conc = text(raw.get("recipe_fingerprint")), stated_conc(raw) or 0
        planned, makes_tokens = PlannedWork.of(deployment, conc), deployment.workload.makes_tokens
        defects = figure_defects(figures, settings, planned, needs_throughput=makes_tokens)
        return cls(deployment, conc, fingerprint, figures, tuple(defects), source, raw)

    @property
    def repeat(self) -> int:
        """Which of its point's measurements in one run it is, from 1."""
        return max(whole(self.raw.get("repeat")) or 1, 1)

    @property
    def provenance(self) -> Provenance:
        return Provenance.stated(self.raw.get(PROVENANCE))

    @property
    def probe(self) -> Probe | None:
        """None unless a search measured it."""
        return Probe.stated(self.raw.get(PROBE_KEY))

    @property
    def is_synthetic(self) -> bool:
        """Whether it says that its numbers are made up, as the example launcher's are."""
        return is_marked_synthetic(self.raw)

    @property
    def throughput(self) -> float | None:
        """Total tokens a second for each GPU."""
        return positive(self.figures.throughput)

    @property
    def joules_per_output_token(self) -> float | None:
        """Of the GPUs alone. None where it was not measured."""
        return positive(self.raw.get("joules_per_output_token"))

    def latency(self, statistic: str, metric: str) -> float | None:
        """Such as the `median` of `ttft`, in seconds, or of `intvty`, in tokens a second."""
        answer_tokens = self.figures.work.mean_output or self.deployment.osl
        return row_latency(self.raw, statistic, metric, answer_tokens)

    @property
    def curve_statistic(self) -> str:
        """Which end-to-end latency it is plotted by."""
        return self.deployment.workload.curve_statistic

    def curve_key(self, framework_aliases: Mapping[str, str]) -> Key:
        return self.deployment.curve_key(framework_aliases)

    def on_curve(self, framework_aliases: Mapping[str, str]) -> Deployment:
        return self.deployment.on_curve(framework_aliases)

    @property
    def baseline_key(self) -> Key:
        return (self.deployment.key(BASELINE_LABELS), self.conc)

    @property
    def point_key(self) -> Key:
        return (self.deployment.key(POINT_LABELS), self.conc, self.fingerprint)

    def __str__(self) -> str:
        return marked(self.deployment.name_at(self.conc), self.is_synthetic)
