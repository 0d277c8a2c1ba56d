"""A pull request as the API tells of it, and the one that a commit on the main branch came from."""

import re
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, PullRequest
from infx_actions.github.failures import NotFound

_NUMBER_IN_SUBJECT = re.compile(r"^Merge pull request #([0-9]{1,9}) |\(#([0-9]{1,9})\)$")


@dataclass(frozen=True, slots=True)
class Pull(PullRequest):
    branch: str
    merged: bool
    # As GitHub writes times, which sort as text. Empty if unknown, or not yet.
    created: str = ""
    merged_at: str = ""
    author: str = ""


def parse_pull(data: Any, repository: str) -> Pull:
    pull = Payload(data, "GitHub's pull request")
    return Pull(
        **asdict(PullRequest.from_json(pull, repository)),
        branch=pull.text("head.ref"),
        merged=bool(pull.get("merged", bool) or pull.text("merged_at")),
        created=pull.text("created_at"),
        merged_at=pull.text("merged_at"),
        author=pull.text("user.login"),
    )


def get_pull(github: GitHub, number: int) -> Pull:
    return parse_pull(github.get(f"pulls/{number}"), github.repository)


class LabelAddition(NamedTuple):
    # As GitHub writes times, which sort as text.
    time: str
    login: str


def last_addition(github: GitHub, number: int, label: str) -> LabelAddition:
    """When the label was added last, and by whom; both empty if GitHub has no record of that."""
    events = (Payload(data, "GitHub's event") for data in github.pages(f"issues/{number}/events"))
    additions = [
        (event.text("created_at"), event.need("id", int), event.text("actor.login"))
        for event in events
        if event.text("event") == "labeled"
        and event.text("label.name").casefold() == label.casefold()
    ]
    time, _, login = max(additions, default=("", 0, ""))
    return LabelAddition(time, login)


def pushed_at(github: GitHub, workflow: str, commit: str, branch: str | None = None) -> str:
    """When the commit's first run began; empty if it has none. A commit's own date is no proof."""
    path = f"actions/workflows/{workflow}/runs"
    try:
        runs = [*github.pages(path, "workflow_runs", event="pull_request", head_sha=commit)]
    except NotFound:
        return ""
    on_branch = (run for run in runs if branch in (None, run["head_branch"]))
    return min((str(run["created_at"]) for run in on_branch), default="")


def pulls_with_commit(github: GitHub, sha: str) -> list[Pull]:
    return [parse_pull(data, github.repository) for data in github.pages(f"commits/{sha}/pulls")]


def pulls_behind(github: GitHub, sha: str, subject: str) -> list[Pull]:
    """The pull request whose merge made the commit; all that hold it, if none stands out."""
    holders = pulls_with_commit(github, sha)
    if made := [pull for pull in holders if pull.merged and pull.merge_sha == sha]:
        return made
    # That listing can lag behind a merge, which would then sweep in spite of its request.
    named = _NUMBER_IN_SUBJECT.search(subject)
    if named and (data := github.find(f"pulls/{named[1] or named[2]}")):
        pull = parse_pull(data, github.repository)
        if pull.merged and pull.merge_sha == sha:
            return [pull]
    return holders
