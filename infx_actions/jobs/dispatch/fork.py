"""Sweeping the one commit of a fork's pull request that a maintainer approved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, PullRequest, is_sha
from infx_actions.github.markdown import prose_lines
from infx_actions.github.permissions import permission_of
from infx_actions.planning.gate.labels import Labels
from infx_actions.planning.gate.manual import fork_inputs
from infx_actions.planning.gate.rules import APPROVAL_COMMAND, conflict

POLLS, POLL_SECONDS = 10, 3


@dataclass(frozen=True, slots=True)
class Approval:
    """What an event says was approved, and by whom."""

    number: int
    commit: str
    actor: str
    # The primary label that was added; empty for a comment.
    label: str = ""

    @property
    def again(self) -> str:
        if self.label:
            return "then remove the label and add it again."
        return f"then comment `{APPROVAL_COMMAND}` and the full id of the head commit."


def read_approval(event: Payload, labels: Labels, main_branch: str) -> Approval | str:
    """The approval in a comment's or a label's event, or else why there is none."""
    if event.get("comment", dict) is not None:
        return _from_comment(event)
    pull, label = PullRequest.from_event(event), event.text("label.name")
    if event.text("action") != "labeled" or not labels.primaries([label]):
        return "No primary label was added."
    reason = _why_not_eligible(pull, main_branch)
    return reason or Approval(pull.number, pull.head_sha, event.need("sender.login", str), label)


def _from_comment(event: Payload) -> Approval | str:
    # An edit may be someone else's, and would approve an old commit anew.
    if event.text("action") != "created" or event.get("issue.pull_request", dict) is None:
        return "Only a new comment on a pull request approves a sweep."
    for line in reversed(prose_lines(event.text("comment.body"))):
        command, *arguments = line.plain.split()
        if command == APPROVAL_COMMAND:
            commit, author = " ".join(arguments).lower(), event.need("comment.user.login", str)
            return Approval(event.need("issue.number", int), commit, author)
    return f"No line of the comment starts with `{APPROVAL_COMMAND}`."


def _why_not_eligible(pull: PullRequest, main_branch: str) -> str:
    if not pull.from_fork:
        return "The pull request is not from a fork, so a primary label sweeps it."
    if pull.base_branch != main_branch:
        return f"Only pull requests into `{main_branch}` are swept."
    return ""


def refusal(approval: Approval, live: PullRequest, labels: Labels, main_branch: str) -> str:
    """Why the pull request, as it is now, is not what was approved; empty if it is."""
    primaries = labels.primaries(live.labels)
    if not live.is_open:
        return "The pull request is closed."
    if live.draft:
        return f"The pull request is a draft. Mark it ready for review, {approval.again}"
    if reason := _why_not_eligible(live, main_branch):
        return reason
    # A fork can make two commits whose ids start alike, so a short id names no one commit.
    if not is_sha(approval.commit):
        return (
            "An approval names one commit by its full id. If you have reviewed the head, "
            f"comment `{APPROVAL_COMMAND} {live.head_sha}`."
        )
    if live.head_sha != approval.commit:
        return f"The approved commit is not the head. Review what changed, {approval.again}"
    if len(primaries) > 1:
        return conflict(primaries)
    if approval.label and primaries != labels.primaries([approval.label]):
        return "The label has been removed since."
    return ""


def approved_inputs(
    github: GitHub, approval: Approval, labels: Labels, main_branch: str
) -> dict[str, str]:
    """The inputs of the run, or an `InfxError` that says why there may be none."""
    if not permission_of(github, approval.actor).can_write:
        raise InfxError(
            f"`{approval.actor}` has no write access, and so approves nothing. A maintainer must "
            f"review the commit, {approval.again}"
        )
    # GitHub makes the merge commit in the background, and shows the old one until then.
    for poll in range(POLLS):
        github.sleep(POLL_SECONDS if poll else 0)
        data = Payload(github.get(f"pulls/{approval.number}"), "GitHub's reply")
        live = PullRequest.from_json(data)
        if reason := refusal(approval, live, labels, main_branch):
            raise InfxError(reason)
        if data.get("mergeable", bool) is False:
            break
        commit = github.find(f"commits/{live.merge_sha}") if live.merge_sha else None
        parents = [parent["sha"] for parent in commit["parents"]] if commit else []
        if parents[1:] == [live.head_sha]:
            if not labels.primaries(live.labels):
                live = replace(live, labels=(*live.labels, labels.full_sweep_label()))
            return fork_inputs(live, parents[0], labels)
    raise InfxError(
        f"GitHub has no merge commit for this head. Resolve any conflict, {approval.again}"
    )


def start_run(github: GitHub, workflow: str, branch: str, inputs: Mapping[str, str]) -> str:
    """Dispatch the workflow. Returns the run's address, or nothing if it has not shown yet."""

    def runs() -> list[Any]:
        path, title = f"actions/workflows/{workflow}/runs", f"e2e Test - {inputs['test-name']}"
        listed = github.get(path, event="workflow_dispatch", branch=branch, per_page=50)
        return [run for run in listed["workflow_runs"] if run["display_title"] == title]

    # The same commit may have been approved before, under the same title.
    earlier = {run["id"] for run in runs()}
    reply = github.post(f"actions/workflows/{workflow}/dispatches", ref=branch, inputs=dict(inputs))
    if reply and reply.get("html_url"):
        return str(reply["html_url"])
    for _ in range(POLLS):
        try:
            if new := [run for run in runs() if run["id"] not in earlier]:
                return str(new[0]["html_url"])
        except InfxError:
            break  # The run has started; only its link is lost.
        github.sleep(POLL_SECONDS)
    return ""
