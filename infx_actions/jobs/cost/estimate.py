"""What some jobs will cost, from how long such jobs took before."""

from collections.abc import Iterable
from dataclasses import dataclass

from infx_actions.core.project import Project
from infx_actions.core.text import plural
from infx_actions.jobs.cost.durations import Durations, recorded_durations
from infx_actions.jobs.cost.settings import cost_settings
from infx_actions.measurements.points.validity import seconds_given
from infx_actions.planning.aim import USUAL_PROBES
from infx_actions.planning.configs.prices import Prices, dollars_text, load_prices
from infx_actions.planning.job import Job


@dataclass(frozen=True, slots=True)
class CostEstimate:
    gpu_hours: float
    # The jobs that the history does not know. With any, `gpu_hours` is a lower bound.
    unknown_jobs: int
    least_job_minutes: float
    # None unless the GPUs of every job have a price.
    dollars: float | None = None
    # Those of the unknown jobs that search.
    unknown_searches: int = 0

    def __str__(self) -> str:
        amount = gpu_hours_text(self.gpu_hours)
        if self.dollars:
            amount += f" ({dollars_text(self.dollars)})"
        if not self.unknown_jobs:
            return f"Cost: about {amount}, by the history's durations."
        searches = f", and a search as {USUAL_PROBES} jobs" if self.unknown_searches else ""
        return (
            f"Cost: at least {amount}. The history has no duration for "
            f"{plural(self.unknown_jobs, 'job')}, counted at the row's `duration` or else "
            f"{self.least_job_minutes:g} minutes each{searches}."
        )


def gpu_hours(job: Job, seconds: float) -> float:
    return job.gpu_count * seconds / 3600


def gpu_hours_text(hours: float) -> str:
    return f"{hours:,.0f} GPU-hours" if hours >= 100 else f"{hours:.1f} GPU-hours"


def estimate(
    jobs: Iterable[Job],
    durations: Durations,
    least_job_minutes: float,
    agentx_fast: bool = False,
    prices: Prices | None = None,
) -> CostEstimate:
    """The GPU-hours that some jobs should take."""
    total, unknown, searches, dollars = 0.0, 0, 0, list[float | None]()
    for job in jobs:
        is_timed = job.seconds and not job.is_eval
        given = seconds_given(job, durations.settings, agentx_fast) if is_timed else None
        # The history holds no shortened job.
        recorded = None if is_timed and agentx_fast else durations.seconds(job)
        if recorded is None:
            unknown += 1
            searches += bool(job.search)
            seconds = given or least_job_minutes * 60 * (USUAL_PROBES if job.search else 1)
        else:
            seconds = max(recorded, given or 0)
        total += gpu_hours(job, seconds)
        hourly = prices.of_job(job) if prices else None
        dollars.append(hourly and hourly * seconds / 3600)
    priced = None if None in dollars else sum(filter(None, dollars)) or None
    return CostEstimate(total, unknown, least_job_minutes, priced, searches)


def estimate_in(project: Project, jobs: Iterable[Job], agentx_fast: bool = False) -> CostEstimate:
    """The jobs' cost by a project's settings, and its history as this clone last fetched it."""
    least = cost_settings(project.settings).least_job_minutes
    return estimate(jobs, recorded_durations(project), least, agentx_fast, load_prices(project, []))
