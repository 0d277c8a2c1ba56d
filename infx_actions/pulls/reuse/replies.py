"""Answering a comment: one reaction on it, and one reply that is edited from then on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from infx_actions.github.client import GitHub
from infx_actions.github.comments import Comment, first_marked, write_comment
from infx_actions.pulls.reuse.pins import AcceptedGaps, recorded_in

Reaction = Literal["+1", "-1", ""]


class Reply(NamedTuple):
    comment_id: int
    markdown: str
    # Empty when the comment asks nothing any more: no reaction, and no reply if it had none.
    reaction: Reaction
    accepted: AcceptedGaps | None = None


def reply_marker(comment_id: int) -> str:
    return f"<!-- infx-reuse request={comment_id} -->"


def deliver(
    github: GitHub, number: int, reply: Reply, comments: Sequence[Comment], authors: Sequence[str]
) -> None:
    marker = reply_marker(reply.comment_id)
    existing = first_marked(comments, marker, authors)
    if existing or reply.reaction:
        # A check that never came as far as the gaps must not erase their record.
        accepted = reply.accepted or recorded_in(existing)
        text = f"{accepted.line}\n\n{reply.markdown}" if accepted else reply.markdown
        write_comment(github, number, marker, text, existing)
    if any(comment.id == reply.comment_id for comment in comments):
        _react(github, reply, {author.casefold() for author in authors})


def _react(github: GitHub, reply: Reply, authors: set[str]) -> None:
    path = f"issues/comments/{reply.comment_id}/reactions"
    ours = {
        reaction["content"]: reaction["id"]
        for reaction in github.pages(path)
        if (reaction.get("user") or {}).get("login", "").casefold() in authors
    }
    for stale in ours.keys() & {"+1", "-1"} - {reply.reaction}:
        github.delete(f"{path}/{ours[stale]}")
    if reply.reaction and reply.reaction not in ours:
        github.post(path, content=reply.reaction)
