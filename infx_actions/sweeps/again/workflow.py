"""Measuring again in a workflow run: which jobs do so, and what one of them does."""

import math
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import Project
from infx_actions.core.text import listing, plural
from infx_actions.jobs.cost.durations import recorded_durations
from infx_actions.jobs.cost.estimate import CostEstimate, estimate, gpu_hours_text
from infx_actions.jobs.cost.settings import cost_settings
from infx_actions.jobs.dispatch.budget import why_held
from infx_actions.jobs.dispatch.jobs import MATRIX_JOBS, Schedule, ScheduledJob
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.running.process import Cancelled
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.rows import digest
from infx_actions.sweeps.again.partners import is_one_server, partners
from infx_actions.sweeps.again.series import Series, SeriesPlace
from infx_actions.sweeps.again.suspects import MOST_REPEATS, Suspect, share_out
from infx_actions.sweeps.again.versions import copy_of_commit, copy_of_working_tree, project_at

# GitHub's limit for a job on a self-hosted runner.
_MOST_MINUTES = 5 * 24 * 60


@dataclass(frozen=True, slots=True)
class AgainJob:
    """One job of the sweep, to be measured again on one runner."""

    job: ScheduledJob
    # The most pairs of turns; without a base, the repeats.
    rounds: int
    # The commit that takes turns with the change. Empty if none does.
    base: str

    def matrix_entry(self) -> dict[str, Any]:
        job, token = self.job, digest([self.job.queue_token, "again"])[:32]
        measurements = self.rounds * (2 if self.base else 1)
        again = replace(
            job,
            name=job.again_name,
            runs_on=[label.replace(job.queue_token, token) for label in job.runs_on],
            timeout_minutes=min(job.timeout_minutes * measurements, _MOST_MINUTES),
        )
        return again.matrix_entry() | {"rounds": self.rounds, "base": self.base}


@dataclass(frozen=True, slots=True)
class AgainPlan:
    jobs: list[AgainJob]
    sentence: str
    findings: list[Finding]


def base_commit(git: Git, decision: Decision) -> str:
    """What the checked-out commit is a change to. Empty if the run names no such commit."""
    header = git.attempt("cat-file", "commit", decision.checkout_sha or "HEAD").stdout
    parents = re.findall(rb"(?m)^parent (\w+)$", header.partition(b"\n\n")[0])
    # A pull request is swept as its trial merge. The event's base may be older than that one's.
    if decision.pr_number and parents[1:] == [decision.head_sha.encode()]:
        return str(parents[0].decode())
    return decision.base_sha if decision.base_sha != decision.checkout_sha else ""


def plan_again(
    suspected: Sequence[ScheduledJob],
    planned: Schedule,
    decision: Decision,
    head: Project,
    policy: Project,
    base: Project | None,
    base_sha: str,
    environ: Mapping[str, str],
) -> AgainPlan:
    """The jobs that measure a run's suspected points again.

    `policy` is the project whose share and budget hold: for a pull request, its base.
    """
    if not suspected:
        return AgainPlan([], "No point is suspected, so none is measured again.", [])
    settings, durations = compare_settings(policy.settings), recorded_durations(policy)
    least_minutes = cost_settings(policy.settings).least_job_minutes

    def hours(jobs: Sequence[ScheduledJob]) -> float:
        return estimate(jobs, durations, least_minutes, decision.kind.agentx_fast).gpu_hours

    found = partners(suspected, head, base) if base and settings.take_turns else {}
    in_turns = {j.id for j in suspected if j.id in found and not is_one_server(j, found[j.id])}
    suspects = [Suspect(job, hours([job]), job.id in in_turns) for job in suspected[:MATRIX_JOBS]]
    sweep = hours([*planned.jobs, *planned.carried])
    left = _budget_left(hours(list(planned.jobs)), decision, policy, environ)
    share = cost_settings(policy.settings).measure_again_share
    rounds = share_out(suspects, share * sweep, left) if share else {}
    chosen = [suspect for suspect in suspects if suspect.job.id in rounds]
    most = sum(suspect.hours_of_round * rounds[suspect.job.id] for suspect in chosen)
    sentence = (
        f"{len(chosen):,} of {plural(len(suspected), 'suspected job')} will be measured again, "
        f"for at most {gpu_hours_text(most)}. The sweep's cost is {gpu_hours_text(sweep)}."
    )
    jobs = [AgainJob(s.job, rounds[s.job.id], base_sha if s.takes_turns else "") for s in chosen]
    return AgainPlan(jobs, sentence, _left_out([j for j in suspected if j.id not in rounds]))


def _budget_left(
    spent: float, decision: Decision, policy: Project, environ: Mapping[str, str]
) -> float:
    """Without end if there is no budget, or a maintainer has lifted it."""
    budget = cost_settings(policy.settings).budget_gpu_hours
    over = CostEstimate(budget + 1, 0, 0)
    return budget - spent if why_held(over, decision, policy.settings, environ) else math.inf


def _left_out(jobs: Sequence[ScheduledJob]) -> list[Finding]:
    message = (
        f"There is no room to measure {listing((f'`{job_title(job)}`' for job in jobs), 3)} again. "
        "Raise `cost.measure-again-share`, or have a maintainer lift the budget."
    )
    return [Finding("not-measured-again", "warning", "", 0, message)] if jobs else []


def measure_again(again: AgainJob, root: Path, project: Project, place: SeriesPlace) -> Series:
    """Run one such job. If the base cannot be measured, the change is only repeated."""
    copies = place.folder / "versions"
    shutil.rmtree(copies, ignore_errors=True)
    # The folder stands in the checkout, whose rows would otherwise say that it was edited.
    write_bytes(copies / ".gitignore", b"*\n")
    try:
        series = Series(copy_of_working_tree(root, project, place.folder, copies / "change"), place)
        series.note_first([again.job])
        if again.base:
            _take_turns(series, again, root, copies / "base")
        if not series.verdicts(again.job.id):
            for repeat in range(series.times_measured(again.job), MOST_REPEATS + 1):
                series.repeat([again.job], f"Repeat {repeat + 1} of {MOST_REPEATS + 1}")
    finally:
        shutil.rmtree(copies, ignore_errors=True)
    return series


def _take_turns(series: Series, again: AgainJob, root: Path, copy: Path) -> None:
    try:
        base = copy_of_commit(project_at(root, again.base), copy)
        base = replace(base, name="the base")
        if found := partners([again.job], series.head.project, base.project):
            series.take_turns([again.job], base, found, again.rounds)
    except InfxError as error:
        if isinstance(error, Cancelled):
            raise
        message = f"The base cannot take turns, so the change is only repeated. {error}"
        series.findings.append(Finding("no-partner", "warning", "", 0, message))
