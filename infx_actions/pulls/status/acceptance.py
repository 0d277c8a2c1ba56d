"""A maintainer's comment that accepts the regressions of one commit."""

from collections.abc import Callable, Iterable

from infx_actions.github.comments import Comment
from infx_actions.github.markdown import prose_lines

ACCEPT_COMMAND = "/accept-regression"


def accepted_commits(body: str) -> list[str]:
    """The word after each command that starts a line. A reason may follow it."""
    if ACCEPT_COMMAND not in body:
        return []
    lines = (line.plain.split() for line in prose_lines(body))
    return [words[1].lower() for words in lines if len(words) > 1 and words[0] == ACCEPT_COMMAND]


def accepted_by(comments: Iterable[Comment], commit: str, may_write: Callable[[str], bool]) -> str:
    """Who accepted this very commit, by its full id; empty if nobody did."""
    for comment in comments:
        # An edit may be someone else's, and a bot repeats what it is given.
        if comment.edited != comment.created or comment.author.endswith("[bot]"):
            continue
        if commit in accepted_commits(comment.body) and may_write(comment.author):
            return comment.author
    return ""
