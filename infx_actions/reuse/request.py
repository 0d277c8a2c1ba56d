"""Which comment of a pull request asks for reuse, and whether its author may."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from infx_actions.github.client import GitHub
from infx_actions.github.comments import ACTIONS_BOT, Comment
from infx_actions.github.permissions import permission_of
from infx_actions.reuse.syntax import Pin, parse_command

MayAsk = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Request:
    comment: Comment
    pin: Pin | None


def find_request(comments: Sequence[Comment], may_ask: MayAsk) -> Request | None:
    """The newest command by someone who may ask. `comments` are oldest first."""
    for comment in reversed(comments):
        command = None if comment.is_by([ACTIONS_BOT]) else parse_command(comment.body)
        if command and may_ask(comment.author):
            return Request(comment, command.pin)
    return None


def writers(github: GitHub) -> MayAsk:
    """Whether a login has write permission, asked of GitHub once each."""
    return cache(lambda login: permission_of(github, login).can_write)


def conversation(github: GitHub, number: int) -> list[Comment]:
    """The comments by their time of creation, which an edit does not alter."""
    listed = github.pages(f"issues/{number}/comments")
    return [Comment.from_json(c) for c in sorted(listed, key=lambda c: c.get("created_at") or "")]


def standing_request(github: GitHub, number: int) -> Request | None:
    return find_request(conversation(github, number), writers(github))
