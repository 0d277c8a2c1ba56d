"""From what GitHub says of a pull request to the reasons for its status."""

from collections.abc import Iterator
from dataclasses import replace

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.text import listing, shorten
from infx_actions.planning.gate.labels import Labels, among
from infx_actions.planning.gate.rules import APPROVAL_COMMAND, conflict
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.status.acceptance import ACCEPT_FAILURE, ACCEPT_REGRESSION
from infx_actions.pulls.status.reasons import Reason
from infx_actions.pulls.status.runs import SweepRun, deciding_run
from infx_actions.pulls.status.standing import CommitSweeps
from infx_actions.pulls.status.state import Inspections, PullState
from infx_actions.sweeps.stored.artifacts import Unreadable
from infx_actions.sweeps.stored.runs import Run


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
    passed = reasons[0].passed_run
    if passed:
        reasons += _regression_reasons(passed, state, inspect)
    if reasons[0].state == "success":
        reasons += _standing_reasons(CommitSweeps(state, labels, inspect), passed)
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


def _pull_run_reason(run: Run, state: PullState, labels: Labels, inspect: Inspections) -> Reason:
    reason = run_reason(run)
    if reason.cause == "run-failed" and inspect.is_over_budget(run):
        label = labels.budget_label
        action = "remove and add" if among([label], state.pull.labels) else "add"
        text = f"The sweep is over the budget. A maintainer must {action} `{label}`."
        if run.approved:
            text += f" Then comment `{APPROVAL_COMMAND}` again."
        return Reason("pending", "over-budget", text, run.url)
    # A run that started no job failed its checks, which nobody can accept.
    accepter = state.accepted_by(ACCEPT_FAILURE)
    if reason.cause == "run-failed" and accepter and inspect.jobs(run) != "none":
        text = f"`{accepter}` accepted that run {run.id} failed."
        return Reason("success", "failure-accepted", text, run.url)
    if reason.cause == "run-passed" and not state.request and _reused(run, state, labels, inspect):
        text = f"Run {run.id} swept nothing, as reuse was asked for. Ask again, or run it again."
        return Reason("pending", "reuse-withdrawn", text, run.url)
    return reason


def _reused(run: Run, state: PullState, labels: Labels, inspect: Inspections) -> bool:
    decision = inspect.decision(run) if labels.primaries(state.pull.labels) else None
    return bool(decision and decision.reused_run_id)


def _branch_sweep(state: PullState, labels: Labels, inspect: Inspections) -> Reason:
    if run := deciding_run(state.runs, state.pull, labels):
        return _pull_run_reason(run, state, labels, inspect)
    text = (
        "No run has this commit with these labels. If none starts, resolve any conflict, "
        "or close and reopen the pull request."
    )
    return Reason("pending", "no-run", text)


def _fork_sweep(state: PullState, labels: Labels, inspect: Inspections) -> Reason:
    pull = state.pull
    approved = [found.run for found in state.runs if found.run.is_for(pull)]
    if approved:
        run = approved[-1]
        # Its title holds only the start of an id, and a fork can make two commits that share it.
        decision = inspect.decision(run) if run.status == "completed" else None
        reason = _pull_run_reason(run, state, labels, inspect)
        if reason.state != "success" or (decision and decision.head_sha == pull.head_sha):
            return reason
    if approved or (labels.primaries(pull.labels) and not labels.holds_back(pull.draft)):
        text = f"A maintainer starts this sweep by commenting `{APPROVAL_COMMAND} {pull.head_sha}`."
        return Reason("pending", "needs-approval", text)
    return Reason("success", "no-sweep", "No sweep was asked for.")


def _reuse_reason(choice: RunChoice) -> Reason:
    run = choice.source.run if choice.source else None
    url = run.url if run else ""
    if choice.usable:
        return Reason("success", "reused", choice.reason, url, run)
    return Reason("failure", "reuse-unmet", f"A merge would fail. {choice.reason}", url)


def _standing_reasons(sweeps: CommitSweeps, passed: Run | None) -> Iterator[Reason]:
    """What the commit's other sweeps found. No change of labels takes that back."""
    state = sweeps.state
    for sweep in sweeps.standing():
        run = sweep.run
        if passed and run.id == passed.id:
            continue
        has_failed = sweeps.has_failed(sweep)
        if has_failed and not _is_failure_accepted(sweep, state):
            command = f"{ACCEPT_FAILURE} {state.pull.head_sha}"
            text = f"Run {run.id} failed. Sweep its points again, or accept it: `{command}`."
            yield Reason("failure", "earlier-failure", text, run.url)
            continue
        # A run that failed, or was stopped the first time, may never have had results to lose.
        had_results = run.conclusion == "success" or (run.attempt > 1 and not has_failed)
        for reason in _regression_reasons(run, state, sweeps.inspect):
            if had_results or reason.cause != "not-compared":
                yield replace(reason, text=f"{reason.text} That is from run {run.id}.")


def _is_failure_accepted(sweep: SweepRun, state: PullState) -> bool:
    """To pin a run for reuse is to choose it over those that had ended by then."""
    request = state.request
    is_passed_over = request and request.pin and "" < sweep.ended <= request.comment.edited
    return bool(is_passed_over or state.accepted_by(ACCEPT_FAILURE))


def _regression_reasons(run: Run, state: PullState, inspect: Inspections) -> list[Reason]:
    try:
        worse = inspect.regressions(run)
    except Unreadable as error:
        text = f"Nothing can be compared with the baseline. Run {run.id} {error}"
        return [Reason("error", "not-compared", text, run.url)]
    except InputError as error:
        text = f"The baseline cannot be read. {_with_place(errors(error.findings)[0])}"
        return [Reason("error", "no-baseline", text, run.url)]
    if not worse:
        return []
    names = listing((f"`{shorten(name)}`" for name in worse), 3)
    if accepter := state.accepted_by(ACCEPT_REGRESSION):
        text = f"`{accepter}` accepted the regression of {names}."
        return [Reason("success", "regression-accepted", text, run.url)]
    # GitHub cuts a description short, so the command comes before the names.
    command = f"{ACCEPT_REGRESSION} {state.pull.head_sha}"
    text = f"A regression. To accept it: `{command}`. Worse: {names}."
    return [Reason("failure", "regression", text, run.url)]


def _fault_reason(fault: Finding) -> Reason:
    return Reason("failure", "invalid-change", _with_place(fault))


def _with_place(fault: Finding) -> str:
    return f"`{fault.file}:{fault.line}`: {fault.message}" if fault.file else fault.message
