"""The points that a plan asks for."""

from collections.abc import Iterable
from dataclasses import dataclass

from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment, Key
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.validity import seconds_given
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import (
    PlanJson,
    benchmark_jobs,
    eval_jobs,
)


@dataclass(frozen=True, slots=True, eq=False)
class PlannedPoint:
    """One concurrency of a planned job."""

    deployment: Deployment
    conc: int
    fingerprint: str
    # Only an eval has a suite, and only an agentic benchmark is given a time.
    suite: str
    seconds: float | None
    # All that the row says of its deployment, which is more than a result can state.
    shape: str
    job: Job

    @property
    def key(self) -> Key:
        """Equal only for the same point, in this plan or another."""
        return (self.shape, self.conc, self.suite)

    @property
    def baseline_key(self) -> Key:
        """The key by which this point's baseline is found, the same as its measurement's."""
        return (self.deployment.key(BASELINE_LABELS), self.conc)

    def __str__(self) -> str:
        return f"{self.deployment.name_at(self.conc)} {self.suite}".rstrip()


def planned_benchmarks(
    plan: PlanJson, settings: MeasurementSettings, agentx_fast: bool = False
) -> list[PlannedPoint]:
    points = []
    for job in benchmark_jobs(plan):
        seconds = seconds_given(job, settings, agentx_fast)
        points += _points(job, job.concurrencies, settings, seconds=seconds)
    return _distinct(points)


def planned_evals(plan: PlanJson, settings: MeasurementSettings) -> list[PlannedPoint]:
    points = []
    for job in eval_jobs(plan):
        points += _points(job, job.eval_concurrencies, settings, suite=job.eval_suite)
    return _distinct(points)


def _points(
    job: Job,
    concs: Iterable[int],
    settings: MeasurementSettings,
    suite: str = "",
    seconds: float | None = None,
) -> list[PlannedPoint]:
    deployment, own_shape = Deployment.planned(job, settings), job.shape
    fingerprint = job.fingerprint
    return [PlannedPoint(deployment, c, fingerprint, suite, seconds, own_shape, job) for c in concs]


def _distinct(points: Iterable[PlannedPoint]) -> list[PlannedPoint]:
    return list({point.key: point for point in points}.values())
