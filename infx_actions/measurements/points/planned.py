"""The points that a plan asks for."""

from collections.abc import Iterable
from dataclasses import dataclass

from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment, Key
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.validity import seconds_given
from infx_actions.planning.plan.file import PlanJson, eval_rows, throughput_rows
from infx_actions.planning.rows import FINGERPRINT, Row, concurrencies, eval_concurrencies, shape


@dataclass(frozen=True, slots=True, eq=False)
class PlannedPoint:
    """One concurrency of a plan's row."""

    deployment: Deployment
    conc: int
    fingerprint: str
    # Only an eval has a suite, and only an agentic benchmark is given a time.
    suite: str
    seconds: float | None
    # All that the row says of its deployment, which is more than a result can state.
    shape: str
    row: Row

    @property
    def key(self) -> Key:
        """Equal only for the same point, in this plan or another."""
        return (self.shape, self.conc, self.suite)

    @property
    def baseline_key(self) -> Key:
        """As its measurement's."""
        return (self.deployment.key(BASELINE_LABELS), self.conc)

    def __str__(self) -> str:
        return f"{self.deployment.name_at(self.conc)} {self.suite}".rstrip()


def planned_benchmarks(
    plan: PlanJson, settings: MeasurementSettings, agentx_fast: bool = False
) -> list[PlannedPoint]:
    points = []
    for row in throughput_rows(plan):
        seconds = seconds_given(row, settings, agentx_fast)
        points += _points(row, concurrencies(row), settings, seconds=seconds)
    return _distinct(points)


def planned_evals(plan: PlanJson, settings: MeasurementSettings) -> list[PlannedPoint]:
    points = []
    for row in eval_rows(plan):
        points += _points(row, eval_concurrencies(row), settings, suite=row.get("eval-suite", ""))
    return _distinct(points)


def _points(
    row: Row,
    concs: Iterable[int],
    settings: MeasurementSettings,
    suite: str = "",
    seconds: float | None = None,
) -> list[PlannedPoint]:
    deployment, own_shape = Deployment.planned(row, settings), shape(row)
    fingerprint = row.get(FINGERPRINT, "")
    return [PlannedPoint(deployment, c, fingerprint, suite, seconds, own_shape, row) for c in concs]


def _distinct(points: Iterable[PlannedPoint]) -> list[PlannedPoint]:
    return list({point.key: point for point in points}.values())
