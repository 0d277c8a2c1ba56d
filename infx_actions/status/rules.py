"""From what GitHub says of a pull request to the reasons for its status."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from infx_actions.core.findings import Finding
from infx_actions.gate.labels import Labels
from infx_actions.gate.rules import APPROVAL_COMMAND, conflict
from infx_actions.github.pulls import Pull
from infx_actions.reuse.choice import RunChoice
from infx_actions.reuse.request import Request
from infx_actions.reuse.runs import Run
from infx_actions.status.reasons import Reason
from infx_actions.status.runs import SweepRun, deciding_run


@dataclass(frozen=True, slots=True)
class PullState:
    """All that a status depends on and that can change while the commit stays."""

    pull: Pull
    # The head commit's runs. For a fork, only those that a maintainer approved.
    runs: tuple[SweepRun, ...]
    request: Request | None


@dataclass(frozen=True, slots=True)
class Inspections:
    """Answers that take git or downloads, and so are asked for only when they matter."""

    # The errors of the changelog check and the submission rules, which no change can loosen.
    faults: Callable[[Pull], Sequence[Finding]]
    reuse: Callable[[Pull, Request], RunChoice]
    # The full id of the commit that an approved run swept; empty if its record is gone.
    swept_commit: Callable[[Run], str]


def pull_reasons(state: PullState, labels: Labels, inspect: Inspections) -> list[Reason]:
    pull = state.pull
    if len(primaries := labels.primaries(pull.labels)) > 1:
        return [Reason("failure", "label-conflict", conflict(primaries))]
    sweep = _fork_sweep(state, labels, inspect) if pull.from_fork else _branch_sweep(state, labels)
    reasons = [sweep]
    # A sweep that is running may yet meet the request.
    reuse_decides = state.request is not None and sweep.cause != "running"
    if state.request and reuse_decides:
        reasons = [_reuse_reason(inspect.reuse(pull, state.request))]
    # Only a branch's own green run shows that the change is valid. A fork can edit its workflow.
    if pull.from_fork or (reuse_decides and sweep.state != "success"):
        reasons += map(_fault_reason, inspect.faults(pull))
    return reasons


def run_reason(run: Run) -> Reason:
    name = f"Run {run.id}"
    if run.status != "completed":
        return Reason("pending", "running", f"{name} has not finished.", run.url)
    if run.conclusion == "success":
        return Reason("success", "run-passed", f"{name} passed.", run.url)
    if run.conclusion == "action_required":
        return Reason("pending", "run-held", f"{name} waits for approval.", run.url)
    if run.conclusion == "failure":
        return Reason("failure", "run-failed", f"{name} failed.", run.url)
    text = f"{name} ended as `{run.conclusion}`. Run it again."
    return Reason("error", "run-stopped", text, run.url)


def _branch_sweep(state: PullState, labels: Labels) -> Reason:
    if run := deciding_run(state.runs, state.pull, labels):
        return run_reason(run)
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
            return run_reason(run)
    if state.runs or (labels.primaries(pull.labels) and not pull.draft):
        text = f"A maintainer starts this sweep by commenting `{APPROVAL_COMMAND} {pull.head_sha}`."
        return Reason("pending", "needs-approval", text)
    return Reason("success", "no-sweep", "No sweep was asked for.")


def _reuse_reason(choice: RunChoice) -> Reason:
    url = choice.source.run.url if choice.source else ""
    if choice.usable:
        return Reason("success", "reused", choice.reason, url)
    return Reason("failure", "reuse-unmet", f"A merge would fail. {choice.reason}", url)


def _fault_reason(fault: Finding) -> Reason:
    place = f"`{fault.file}:{fault.line}`: " if fault.file else ""
    return Reason("failure", "invalid-change", place + fault.message)
