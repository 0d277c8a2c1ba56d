"""The three kinds of comment that can hold a sign-off, from an event, an address or a listing."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from infx_actions.core.errors import UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.permissions import writers
from infx_actions.pulls.signoff.checklist import is_signoff

CONVERSATION, REVIEW, INLINE = "issuecomment-", "pullrequestreview-", "discussion_r"
# By event: the kind of comment, where the payload holds it, and where its pull request is.
EVENTS = {
    "issue_comment": (CONVERSATION, "comment", "issue"),
    "pull_request_review": (REVIEW, "review", "pull_request"),
    "pull_request_review_comment": (INLINE, "comment", "pull_request"),
}
_LISTINGS = {
    CONVERSATION: "issues/{}/comments",
    REVIEW: "pulls/{}/reviews",
    INLINE: "pulls/{}/comments",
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
    # When it was last written.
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
            max(map(comment.text, ("submitted_at", "created_at", "updated_at"))),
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


def find_posting(github: GitHub, number: int, kind: str, key: str) -> Posting | None:
    return next((p for p in _postings(github, number, kind) if p.key == key), None)


def standing_signoffs(github: GitHub, number: int, phrase: str) -> list[Posting]:
    """The sign-offs of people with write permission, oldest first."""
    may_sign = writers(github)
    postings = (posting for kind in _LISTINGS for posting in _postings(github, number, kind))
    found = [p for p in postings if is_signoff(p.body, phrase) and not p.is_bot]
    return sorted((p for p in found if may_sign(p.author)), key=lambda posting: posting.time)


def _postings(github: GitHub, number: int, kind: str) -> list[Posting]:
    return [Posting.from_json(kind, data) for data in github.pages(_LISTINGS[kind].format(number))]
