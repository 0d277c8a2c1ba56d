"""Which comment of a pull request asks for reuse, and whether its author may."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from infx_actions.github.client import GitHub
from infx_actions.github.comments import ACTIONS_BOT, Comment, list_comments
from infx_actions.github.permissions import writers
from infx_actions.pulls.reuse.syntax import Pin, parse_command


@dataclass(frozen=True, slots=True)
class Request:
    comment: Comment
    pin: Pin | None
    # All of the pull request's comments, among them any reply to this one.
    conversation: Sequence[Comment] = ()


def find_request(comments: Sequence[Comment], may_ask: Callable[[str], bool]) -> Request | None:
    """The newest command by someone who may ask. `comments` are oldest first."""
    for comment in reversed(comments):
        command = None if comment.is_by([ACTIONS_BOT]) else parse_command(comment.body)
        if command and may_ask(comment.author):
            return Request(comment, command.pin, comments)
    return None


def standing_request(github: GitHub, number: int) -> Request | None:
    return find_request(list_comments(github, number), writers(github))
