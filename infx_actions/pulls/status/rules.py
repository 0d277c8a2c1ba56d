"""From what GitHub says of a pull request to the reasons for its status."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import listing, shorten
from infx_actions.github.pulls import Pull
from infx_actions.planning.gate.labels import Labels
from infx_actions.planning.gate.rules import APPROVAL_COMMAND, conflict
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.reuse.request import Request
from infx_actions.pulls.status.acceptance import ACCEPT_COMMAND
from infx_actions.pulls.status.reasons import Reason
from infx_actions.pulls.status.runs import SweepRun, deciding_run
from infx_actions.sweeps.stored.artifacts import Unreadable
from infx_actions.sweeps.stored.runs import Run


@dataclass(frozen=True, slots=True)
class PullState:
    """All that a status depends on and that can change while the commit stays."""

    pull: Pull
    # The head commit's runs. For a fork, only those that a maintainer approved.
    runs: tuple[SweepRun, ...]
    request: Request | None
    # The maintainer who accepted this commit's regressions, if one did.
    accepted_by: str = ""


@dataclass(frozen=True, slots=True)
class Inspections:
    """Answers that take git or downloads, and so are asked for only when they matter."""

    # The errors of the changelog check and the submission rules, which no change can loosen.
    faults: Callable[[Pull], Sequence[Finding]]
    reuse: Callable[[Pull, Request], RunChoice]
    # The full id of the commit that an approved run swept; empty if its record is gone.
    swept_commit: Callable[[Run], str]
    # What got worse in a run, if the main branch's settings make that a failure.
    regressions: Callable[[Run], Sequence[str]]
    # Whether a run failed only because its sweep waits for the budget's label.
    is_over_budget: Callable[[Run], bool]


def pull_reasons(state: PullState, labels: Labels, inspect: Inspections) -> list[Reason]:
    pull = state.pull
    if len(primaries := labels.primaries(pull.labels)) > 1:
        return [Reason("failure", "label-conflict", conflict(primaries))]
    sweep_reason = _fork_sweep if pull.from_fork else _branch_sweep
    sweep = sweep_reason(state, labels, inspect)
    reasons = [sweep]
    # A sweep that is running may yet meet the request.
    reuse_decides = state.request is not None and sweep.cause != "running"
    if state.request and reuse_decides:
        reasons = [_reuse_reason(inspect.reuse(pull, state.request))]
    if passed := reasons[0].passed_run:
        reasons += _regression_reasons(passed, state, inspect)
    # Only a branch's own green run shows that the change is valid. A fork can edit its workflow.
    if pull.from_fork or (reuse_decides and sweep.state != "success"):
        reasons += map(_fault_reason, inspect.faults(pull))
    return reasons


def run_reason(run: Run) -> Reason:
    name = f"Run {run.id}"
    if run.status != "completed":
        return Reason("pending", "running", f"{name} has not finished.", run.url)
    if run.conclusion == "success":
        return Reason("success", "run-passed", f"{name} passed.", run.url, run)
    if run.conclusion == "action_required":
        return Reason("pending", "run-held", f"{name} waits for approval.", run.url)
    if run.conclusion == "failure":
        return Reason("failure", "run-failed", f"{name} failed.", run.url)
    text = f"{name} ended as `{run.conclusion}`. Run it again."
    return Reason("error", "run-stopped", text, run.url)


def _pull_run_reason(run: Run, labels: Labels, inspect: Inspections) -> Reason:
    if run.status == "completed" and run.conclusion == "failure" and inspect.is_over_budget(run):
        text = f"The sweep is over the budget. A maintainer must add `{labels.budget_label}`."
        if run.approved:
            text += f" Then comment `{APPROVAL_COMMAND}` again."
        return Reason("pending", "over-budget", text, run.url)
    return run_reason(run)


def _branch_sweep(state: PullState, labels: Labels, inspect: Inspections) -> Reason:
    if run := deciding_run(state.runs, state.pull, labels):
        return _pull_run_reason(run, labels, inspect)
    text = (
        "No run has this commit with these labels. If none starts, resolve any conflict, "
        "or close and reopen the pull request."
    )
    return Reason("pending", "no-run", text)


def _fork_sweep(state: PullState, labels: Labels, inspect: Inspections) -> Reason:
    pull = state.pull
    if state.runs:
        run = max((approved.run for approved in state.runs), key=lambda run: run.id)
        # Its title holds only the start of an id, and a fork can make two commits that share it.
        if run.conclusion != "success" or inspect.swept_commit(run) == pull.head_sha:
            return _pull_run_reason(run, labels, inspect)
    if state.runs or (labels.primaries(pull.labels) and not pull.draft):
        text = f"A maintainer starts this sweep by commenting `{APPROVAL_COMMAND} {pull.head_sha}`."
        return Reason("pending", "needs-approval", text)
    return Reason("success", "no-sweep", "No sweep was asked for.")


def _reuse_reason(choice: RunChoice) -> Reason:
    run = choice.source.run if choice.source else None
    url = run.url if run else ""
    if choice.usable:
        return Reason("success", "reused", choice.reason, url, run)
    return Reason("failure", "reuse-unmet", f"A merge would fail. {choice.reason}", url)


def _regression_reasons(run: Run, state: PullState, inspect: Inspections) -> list[Reason]:
    try:
        worse = inspect.regressions(run)
    except Unreadable as error:
        text = f"Nothing can be compared with the baseline. Run {run.id} {error}"
        return [Reason("error", "not-compared", text, run.url)]
    except InputError as error:
        text = f"The baseline cannot be read. {errors(error.findings)[0].message}"
        return [Reason("error", "no-baseline", text, run.url)]
    if not worse:
        return []
    names = listing((f"`{shorten(name)}`" for name in worse), 3)
    if state.accepted_by:
        text = f"`{state.accepted_by}` accepted the regression of {names}."
        return [Reason("success", "regression-accepted", text, run.url)]
    # GitHub cuts a description short, so the command comes before the names.
    command = f"{ACCEPT_COMMAND} {state.pull.head_sha}"
    text = f"A regression. To accept it: `{command}`. Worse: {names}."
    return [Reason("failure", "regression", text, run.url)]


def _fault_reason(fault: Finding) -> Reason:
    place = f"`{fault.file}:{fault.line}`: " if fault.file else ""
    return Reason("failure", "invalid-change", place + fault.message)
