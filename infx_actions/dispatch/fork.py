"""Sweeping the one commit of a fork's pull request that a maintainer's label approved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.gate.labels import Labels
from infx_actions.gate.manual import fork_inputs
from infx_actions.gate.rules import conflict
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, PullRequest
from infx_actions.github.permissions import permission_of

POLLS, POLL_SECONDS = 10, 3
AGAIN = "then remove the label and add it again."


@dataclass(frozen=True, slots=True)
class Approval:
    """What the event says was approved."""

    pull: PullRequest
    label: str
    actor: str


def why_no_approval(event: Payload, labels: Labels, main_branch: str) -> str:
    """Why the event asks for no sweep of a fork; empty if it does."""
    pull = PullRequest.from_event(event)
    if event.text("action") != "labeled" or not labels.primaries([event.text("label.name")]):
        return "No primary label was added."
    if not pull.from_fork:
        return "The pull request is not from a fork, so run-sweep.yml sweeps it."
    if pull.base_branch != main_branch:
        return f"Only pull requests into `{main_branch}` are swept."
    return ""


def refusal(approval: Approval, live: PullRequest, labels: Labels) -> str:
    """Why the pull request, as it is now, is not what was approved; empty if it is."""
    primaries = labels.primaries(live.labels)
    if not live.is_open:
        return "The pull request is closed."
    if live.draft:
        return f"The pull request is a draft. Mark it ready for review, {AGAIN}"
    if (live.head_sha, live.base_branch) != (approval.pull.head_sha, approval.pull.base_branch):
        return f"The pull request changed after the label was added. Review it, {AGAIN}"
    if len(primaries) > 1:
        return conflict(primaries)
    if primaries != labels.primaries([approval.label]):
        return "The label has been removed since."
    return ""


def approved_inputs(github: GitHub, approval: Approval, labels: Labels) -> dict[str, str]:
    """The inputs of the run, or an `InfxError` that says why there may be none."""
    if not permission_of(github, approval.actor).can_write:
        raise InfxError(
            f"`{approval.actor}` has no write access, so the label approves nothing. A maintainer "
            f"must review the commit, {AGAIN}"
        )
    # GitHub makes the merge commit in the background, and shows the old one until then.
    for poll in range(POLLS):
        github.sleep(POLL_SECONDS if poll else 0)
        data = Payload(github.get(f"pulls/{approval.pull.number}"), "GitHub's reply")
        live = PullRequest.from_json(data)
        if reason := refusal(approval, live, labels):
            raise InfxError(reason)
        if data.get("mergeable", bool) is False:
            break
        commit = github.find(f"commits/{live.merge_sha}") if live.merge_sha else None
        parents = [parent["sha"] for parent in commit["parents"]] if commit else []
        if parents[1:] == [live.head_sha]:
            return fork_inputs(live, parents[0], labels)
    raise InfxError(f"GitHub has no merge commit for this head. Resolve any conflict, {AGAIN}")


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
