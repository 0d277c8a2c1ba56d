"""The three kinds of comment that can hold a sign-off, from an event, an address or a listing."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from infx_actions.core.errors import UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload

CONVERSATION, REVIEW, INLINE = "issuecomment-", "pullrequestreview-", "discussion_r"
# By event: the kind of comment, where the payload holds it, and where its pull request is.
EVENTS = {
    "issue_comment": (CONVERSATION, "comment", "issue"),
    "pull_request_review": (REVIEW, "review", "pull_request"),
    "pull_request_review_comment": (INLINE, "comment", "pull_request"),
}
_ADDRESS = re.compile(
    r"https?://[^/\s]+/([\w.-]+/[\w.-]+)/(?:pull|issues)/([0-9]{1,10})[^#\s]*"
    rf"#({CONVERSATION}|{REVIEW}|{INLINE}|r)([0-9]{{1,18}})"
)


@dataclass(frozen=True, slots=True)
class Posting:
    # As in the comment's address, such as `issuecomment-12`.
    key: str
    author: str
    is_bot: bool
    # Empty once it is deleted or dismissed, and while it is a draft.
    body: str
    time: str
    # The commit that GitHub ties it to. A conversation comment has none.
    commit: str = ""
    # Someone other than its author who has just edited it.
    editor: str = ""

    @classmethod
    def from_json(cls, kind: str, data: Any, source: str = "GitHub's comment") -> "Posting":
        comment = Payload(data, source)
        stands = comment.text("state").lower() not in ("dismissed", "pending")
        author = comment.text("user.login")
        return cls(
            f"{kind}{comment.need('id', int)}",
            author,
            comment.text("user.type") == "Bot" or author.endswith("[bot]"),
            comment.text("body") if stands else "",
            comment.text("submitted_at") or comment.text("created_at"),
            comment.text("original_commit_id") or comment.text("commit_id"),
        )


class Address(NamedTuple):
    number: int
    kind: str
    id: int


def parse_address(url: str, repository: str) -> Address:
    found = _ADDRESS.fullmatch(url.strip())
    if not found:
        raise UsageError("That is no address of a comment. Use `Copy link` in the comment's menu.")
    if found[1].lower() != repository.lower():
        raise UsageError(f"That comment is not in `{repository}`. Check GITHUB_REPOSITORY.")
    return Address(int(found[2]), INLINE if found[3] == "r" else found[3], int(found[4]))


def postings(github: GitHub, number: int, *kinds: str) -> list[Posting]:
    """A pull request's comments of these kinds, oldest first."""
    paths = {
        CONVERSATION: f"issues/{number}/comments",
        REVIEW: f"pulls/{number}/reviews",
        INLINE: f"pulls/{number}/comments",
    }
    found = [Posting.from_json(k, data) for k in kinds or paths for data in github.pages(paths[k])]
    return sorted(found, key=lambda posting: posting.time)
