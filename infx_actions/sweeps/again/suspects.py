"""The jobs that a comparison wants measured again, and how many of them a run can afford."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.jobs import ScheduledJob
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.moves import MOST_MEASUREMENTS, WITNESSES
from infx_actions.measurements.compare.turn_statistics import MOST_PAIRS, PAIRS_IF_DISTURBED
from infx_actions.measurements.points.reconcile import reconcile_benchmarks
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.results.files import Results
from infx_actions.sweeps.results.review import review

# Beside the sweep's own measurement.
MOST_REPEATS = MOST_MEASUREMENTS - 1
# Turns with a lower cap could settle nothing once one of them is disturbed.
LEAST_PAIRS = PAIRS_IF_DISTURBED


@dataclass(frozen=True, slots=True)
class Suspect:
    job: ScheduledJob
    # Of one measurement.
    gpu_hours: float
    takes_turns: bool

    @property
    def hours_of_round(self) -> float:
        """The GPU-hours of one round, which is one repeat or one pair of turns."""
        return self.gpu_hours * (2 if self.takes_turns else 1)

    @property
    def least_rounds(self) -> int:
        return LEAST_PAIRS if self.takes_turns else MOST_REPEATS

    @property
    def most_rounds(self) -> int:
        return MOST_PAIRS if self.takes_turns else MOST_REPEATS


def suspected_jobs(
    jobs: Iterable[ScheduledJob],
    results: Results,
    settings: Settings,
    baseline: Baseline,
    plan: PlanJson,
    kind: SweepKind,
) -> list[ScheduledJob]:
    """The jobs that would settle the verdict if they ran again, the worst first."""
    again = review(results, settings, baseline, plan, kind, None).comparison.measure_again
    coverage = reconcile_benchmarks(plan, again, results.settings, kind.agentx_fast)
    by_point = {(job.shape, c): job for job in jobs if not job.is_eval for c in job.concurrencies}
    pairs = (*coverage.found, *coverage.probes)
    job_of = {id(row.raw): by_point.get((p.shape, p.conc)) for p, row in pairs}
    suspected = filter(None, (job_of.get(id(row.raw)) for row in again))
    return list({job.id: job for job in suspected}.values())


def share_out(suspects: Sequence[Suspect], allowance: float, budget_left: float) -> dict[str, int]:
    """By a job's id, the most rounds that it may take. The worst suspects come first.

    The allowance, in GPU-hours, is raised to what the witnesses of one curve may need, or a small
    sweep could settle nothing. The budget is never passed.
    """
    one_curve = sum(each.hours_of_round * each.most_rounds for each in suspects[:WITNESSES])
    allowance, spent = min(max(allowance, one_curve), budget_left) * (1 + 1e-9), 0.0
    rounds = dict.fromkeys((suspect.job.id for suspect in suspects), 0)

    def grant(suspect: Suspect, more: int) -> None:
        nonlocal spent
        total = spent + more * suspect.hours_of_round
        if total <= allowance:
            spent = total
            rounds[suspect.job.id] += more

    for suspect in suspects:
        grant(suspect, suspect.least_rounds)
    for _ in range(MOST_PAIRS):
        for suspect in suspects:
            if 0 < rounds[suspect.job.id] < suspect.most_rounds:
                grant(suspect, 1)
    return {job_id: count for job_id, count in rounds.items() if count}
