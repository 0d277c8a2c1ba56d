"""What some jobs will cost, from how long such jobs took before."""

from collections.abc import Iterable
from dataclasses import dataclass

from infx_actions.core.project import Project
from infx_actions.core.text import plural
from infx_actions.jobs.cost.durations import Durations, recorded_durations
from infx_actions.jobs.cost.settings import cost_settings
from infx_actions.measurements.points.validity import seconds_given
from infx_actions.planning.rows import Row, gpu_count


@dataclass(frozen=True, slots=True)
class CostEstimate:
    gpu_hours: float
    # The jobs that the history does not know. With any, `gpu_hours` is a lower bound.
    unknown_jobs: int
    least_job_minutes: float

    def __str__(self) -> str:
        if not self.unknown_jobs:
            return f"Cost: about {gpu_hours_text(self.gpu_hours)}, by the history's durations."
        return (
            f"Cost: at least {gpu_hours_text(self.gpu_hours)}. The history has no duration for "
            f"{plural(self.unknown_jobs, 'job')}, counted at the row's `duration` or else "
            f"{self.least_job_minutes:g} minutes each."
        )


def gpu_hours(row: Row, seconds: float) -> float:
    return gpu_count(row) * seconds / 3600


def gpu_hours_text(hours: float) -> str:
    return f"{hours:,.0f} GPU-hours" if hours >= 100 else f"{hours:.1f} GPU-hours"


def estimate(
    rows: Iterable[Row], durations: Durations, least_job_minutes: float, agentx_fast: bool = False
) -> CostEstimate:
    """An eval's row must say `eval-only`."""
    total, unknown = 0.0, 0
    for row in rows:
        is_timed = "duration" in row and not row.get("eval-only")
        given = seconds_given(row, durations.settings, agentx_fast) if is_timed else None
        # The history holds no shortened job.
        recorded = None if is_timed and agentx_fast else durations.seconds(row)
        if recorded is None:
            unknown += 1
            total += gpu_hours(row, given or least_job_minutes * 60)
        else:
            total += gpu_hours(row, max(recorded, given or 0))
    return CostEstimate(total, unknown, least_job_minutes)


def estimate_in(project: Project, rows: Iterable[Row], agentx_fast: bool = False) -> CostEstimate:
    """By this project's settings, and its history as this clone last fetched it."""
    least = cost_settings(project.settings).least_job_minutes
    return estimate(rows, recorded_durations(project), least, agentx_fast)
