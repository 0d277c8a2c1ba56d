"""Where our checks, gate, plan or verdict differ from those of a run of InferenceX's workflow.

That workflow stores no plan, so its jobs and results are the witnesses. Everything is read as data.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple

from infx_actions.core.change import Change, open_change
from infx_actions.core.errors import InputError, OutsideError
from infx_actions.github.events import Payload
from infx_actions.github.pulls import Pull, pulls_with_commit
from infx_actions.jobs.dispatch.github_jobs import started_jobs
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import decide
from infx_actions.planning.plan.file import benchmark_jobs
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.pulls.reuse.coverage import RunCoverage, compare
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.reuse.scores import judged_today
from infx_actions.pulls.reuse.target import planned
from infx_actions.pulls.status.inspection import change_faults
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.artifacts import Unreadable, read_run
from infx_actions.sweeps.stored.runs import Run

# Their jobs that check the change, and that plan its sweep.
CHECK_JOB, PLAN_JOB = "check-changelog", "setup"


class Departure(NamedTuple):
    stage: Literal["check", "gate", "plan", "verdict"]
    theirs: str
    ours: str


@dataclass(slots=True)
class ShadowReport:
    # What was compared, and what could not be.
    notes: list[str] = field(default_factory=list)
    differences: list[Departure] = field(default_factory=list)


def shadow_run(finder: RunFinder, run: Run, today: date) -> ShadowReport:
    github = finder.github
    ends = {job.name: job.conclusion for job in started_jobs(list_jobs(github, run.id))}
    if run.status != "completed" or ends.get(CHECK_JOB) not in ("success", "failure"):
        return ShadowReport([f"Run {run.id} has not ended, or checked no change."])
    pull = next((p for p in pulls_with_commit(github, run.head_sha) if run.is_for(p)), None)
    if not pull:
        return ShadowReport([f"The commit of run {run.id} is in no pull request any more."])
    if not finder.clone.find(run.head_sha, pull.base_sha):
        raise OutsideError(f"This clone lacks {run.head_sha}. Fetch pull/{pull.number}/head.")
    # The branch may be older than our settings, so it is read by the checkout's.
    change = open_change(finder.root, pull.base_sha, run.head_sha, finder.project.settings)
    data = Payload(github.get(f"pulls/{pull.number}"), "GitHub's pull request")
    report = ShadowReport([f"The checks of pull request {pull.number} were compared."])
    faults = change_faults(lambda: change, data, github, today)
    if ends[CHECK_JOB] == "success":
        report.differences += (Departure("check", "Passed.", str(fault)) for fault in faults)
    elif not faults:
        report.differences.append(Departure("check", f"`{CHECK_JOB}` failed.", "No error."))
    if ends.get(PLAN_JOB) == "success":
        report.differences += _gate_differences(finder, pull, data)
        _compare_results(finder, run, pull, change, report)
    return report


def _gate_differences(finder: RunFinder, pull: Pull, data: Payload) -> Iterator[Departure]:
    event = Payload({"action": "synchronize", "pull_request": data.data}, data.source)
    labels = sweep_labels(finder.project.settings)
    decision = decide("pull_request", event, labels, pull.base_branch)
    if pull.is_open and not decision.sweep:
        yield Departure("gate", "Swept.", decision.reason)


def _compare_results(
    finder: RunFinder, run: Run, pull: Pull, change: Change, report: ShadowReport
) -> None:
    settings, has_passed = finder.project.settings, run.conclusion == "success"
    kind = sweep_labels(settings).kind(pull.labels)
    try:
        plan = planned(change, Modifiers(kind.trim_conc, kind.all_evals, kind.evals_only)).plan
        results = read_run(finder.github, run.id, measurement_settings(settings)).results
        results = replace(results, evals=judged_today(results.evals, [change.head]))
    except InputError as error:
        report.differences.append(Departure("plan", "Planned.", str(error.findings[0])))
    except Unreadable as error:
        report.notes.append(f"No plan was compared. Run {run.id} {error}")
    else:
        theirs = {each.fingerprint for each in results.benchmarks if each.fingerprint}
        # In the recipe formats only their own code gives their fingerprints, and none is run here.
        if theirs and theirs.isdisjoint(job.fingerprint for job in benchmark_jobs(plan)):
            results.benchmarks = [replace(each, fingerprint="") for each in results.benchmarks]
            report.notes.append("Its fingerprints are not ours, so rows were matched by labels.")
        coverage = compare(plan, results, None)
        report.notes.append(f"Its results were held against our plan. {coverage.sentence()}")
        report.differences += _point_differences(coverage, has_passed)


def _point_differences(coverage: RunCoverage, has_passed: bool) -> Iterator[Departure]:
    for name in coverage.extra:
        yield Departure("plan", f"Measured `{name}`.", "It is not planned.")
    for each in coverage.having("changed"):
        yield Departure("plan", f"Measured `{each.point}`.", f"It differs. {each.detail}")
    # A run that failed is expected to have gaps.
    for each in coverage.having("missing") if has_passed else ():
        yield Departure("plan", f"Passed without `{each.point}`.", f"That {each.kind} is planned.")
    for each in coverage.having("failed") if has_passed else ():
        yield Departure("verdict", f"Passed with `{each.point}`.", each.detail)
