"""From an event to a decision, with a reason for every skip."""

from collections.abc import Iterable
from dataclasses import replace

from infx_actions.core.text import listing
from infx_actions.github.events import Payload, PullRequest
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import Labels
from infx_actions.planning.gate.manual import decide_manual

LABEL_ACTIONS = ("labeled", "unlabeled")
PULL_REQUEST_ACTIONS = ("opened", "reopened", "ready_for_review", "synchronize", *LABEL_ACTIONS)
# GitHub reports a move to another base as `edited`, like a new title. This is our word for it.
RETARGETED = "retargeted"
# With a commit's id, a maintainer's comment that approves the sweep of a fork.
APPROVAL_COMMAND = "/sweep"


def decide(event_name: str, event: Payload, labels: Labels, main_branch: str = "") -> Decision:
    """The decision that the event alone allows; `honour_skip_marker` may still stop a sweep."""
    main_branch = main_branch or event.text("repository.default_branch") or "main"
    if event_name == "pull_request":
        decision = _decide_pull_request(event, labels, main_branch)
    elif event_name == "push":
        decision = _decide_push(event, main_branch)
    elif event_name == "merge_group":
        decision = Decision(False, "A merge queue's group is validated, not swept.", validate=True)
    elif event_name == "schedule":
        decision = Decision(True, "A scheduled run sweeps the configs that are due.")
    elif event_name == "workflow_dispatch":
        decision = decide_manual(event, labels)
    else:
        decision = Decision(False, f"A `{event_name}` event never starts a sweep.", ignored=True)
    return replace(decision, event=event_name)


def heeds_skip_marker(decision: Decision) -> bool:
    return decision.sweep and decision.event == "pull_request"


def honour_skip_marker(decision: Decision, labels: Labels, head_message: str) -> Decision:
    if heeds_skip_marker(decision) and labels.skip_marker in head_message:
        return decision.skipped(f"The head commit's message holds `{labels.skip_marker}`.")
    return decision


def conflict(primaries: list[str]) -> str:
    return f"The primary labels {_quoted(primaries)} conflict. Remove all but one."


def why_unrelated(action: str, label: str, labels: Labels) -> str:
    """Why a pull request's event says nothing about its sweep; empty if it does."""
    if action not in (*PULL_REQUEST_ACTIONS, RETARGETED):
        return f"The action `{action}` does not concern the sweep."
    if action in LABEL_ACTIONS and not labels.concerns(label):
        return "The label that changed is no sweep label, so it starts and cancels nothing."
    return ""


def _decide_push(event: Payload, main_branch: str) -> Decision:
    ref = event.need("ref", str)
    if ref != f"refs/heads/{main_branch}" or event.get("deleted", bool):
        return Decision(False, f"Only new commits on `{main_branch}` are swept.", ignored=True)
    reason = f"A push to `{main_branch}` sweeps its new entries, without canary or fail-fast."
    return Decision(True, reason, head_sha=event.text("after"), base_sha=event.text("before"))


def _decide_pull_request(event: Payload, labels: Labels, main_branch: str) -> Decision:
    pull = PullRequest.from_event(event)
    idle = Decision(
        sweep=False,
        reason="",
        validate=True,
        labels=pull.labels,
        pr_number=pull.number,
        head_sha=pull.head_sha,
        base_sha=pull.base_sha,
    )
    if reason := _why_ignored(event, pull, labels):
        return replace(idle, reason=reason, ignored=True, validate=pull.is_open)
    primaries = labels.primaries(pull.labels)
    if len(primaries) > 1:
        return replace(idle, reason=conflict(primaries), refused=True)
    if reason := _why_not_swept(pull, labels, main_branch):
        return replace(idle, reason=reason)
    asking = [*primaries, *labels.modifiers(pull.labels)]
    reason = f"The pull request is labelled {_quoted(asking)}."
    return replace(idle, sweep=True, reason=reason, kind=labels.kind(pull.labels))


def _why_ignored(event: Payload, pull: PullRequest, labels: Labels) -> str:
    action = event.need("action", str)
    if action == "edited" and event.get("changes.base", dict):
        action = RETARGETED
    if not pull.is_open:
        return "The pull request is closed."
    label = event.need("label.name", str) if action in LABEL_ACTIONS else ""
    return why_unrelated(action, label, labels)


def _why_not_swept(pull: PullRequest, labels: Labels, main_branch: str) -> str:
    if pull.base_branch not in ("", main_branch):
        return f"Only pull requests into `{main_branch}` are swept."
    if labels.holds_back(pull.draft):
        return "A draft is validated but not swept. Mark it ready for review."
    if pull.from_fork:
        return (
            "A pull request from a fork is validated but not swept here. When a maintainer "
            f"comments `{APPROVAL_COMMAND} {pull.head_sha}`, it is swept in a run of its own."
        )
    if labels.primaries(pull.labels):
        return ""
    alone = " A modifier does nothing alone." if labels.modifiers(pull.labels) else ""
    choices = ", ".join(f"`{name}`" for name in labels.primary_labels)
    return f"There is no primary label.{alone} To sweep, add one of {choices}."


def _quoted(names: Iterable[str]) -> str:
    return listing(f"`{name}`" for name in names)
