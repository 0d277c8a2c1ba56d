"""A pull request as reuse needs it, and the one that a commit on the main branch came from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, PullRequest


@dataclass(frozen=True, slots=True)
class Pull(PullRequest):
    branch: str
    merged: bool


def parse_pull(data: Any, repository: str) -> Pull:
    pull = Payload(data, "GitHub's pull request")
    return Pull(
        **asdict(PullRequest.from_json(pull, repository)),
        branch=pull.text("head.ref"),
        merged=bool(pull.get("merged", bool) or pull.text("merged_at")),
    )


def get_pull(github: GitHub, number: int) -> Pull:
    return parse_pull(github.get(f"pulls/{number}"), github.repository)


def pulls_with_commit(github: GitHub, sha: str) -> list[Pull]:
    return [parse_pull(data, github.repository) for data in github.pages(f"commits/{sha}/pulls")]


def merged_by(sha: str, pulls: Sequence[Pull]) -> list[Pull]:
    """The pull request whose merge made the commit; all of them, if none stands out."""
    return [pull for pull in pulls if pull.merged and pull.merge_sha == sha] or list(pulls)
