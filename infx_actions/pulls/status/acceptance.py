"""A maintainer's comment that accepts the regressions, or the failed sweeps, of one commit."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from infx_actions.github.comments import Comment
from infx_actions.github.markdown import prose_lines
from infx_actions.github.pulls import Pull

ACCEPT_REGRESSION, ACCEPT_FAILURE = "/accept-regression", "/accept-failure"
_COMMANDS = (ACCEPT_REGRESSION, ACCEPT_FAILURE)
# As GitHub shows a commit: seven characters or more, perhaps as code or as a link to it.
_COMMIT = re.compile(r"`?(?:https?://\S+/commits?/)?([0-9a-f]{7,64})`?[.,:;]?")


class AcceptLine(NamedTuple):
    """A line that is one of the commands, or seems meant as one."""

    command: str
    is_misspelt: bool
    # The id that follows the command, or its start; empty if none does.
    commit: str


@dataclass(frozen=True, slots=True)
class Acceptance:
    command: str
    comment_id: int
    author: str
    # Why it does not count, and what to do; empty if it counts.
    refusal: str


def is_by_bot(comment: Comment) -> bool:
    """Whether a bot wrote the comment.

    A bot repeats what it is given, so it is neither obeyed nor answered.
    """
    return comment.author.endswith("[bot]")


def accept_lines(body: str) -> list[AcceptLine]:
    """The lines of a comment that accept something. Code, quotes and HTML comments hold none."""
    found = []
    for line in prose_lines(body) if "/ac" in body.lower() else ():
        name, *rest = line.text.lower().split()
        meant = get_close_matches(name, _COMMANDS, 1, 0.85)
        if meant and line.plain.lower().startswith(name):
            commit = _COMMIT.fullmatch(rest[0]) if rest else None
            found.append(AcceptLine(meant[0], name != meant[0], commit[1] if commit else ""))
    return found


@dataclass(frozen=True, slots=True)
class AcceptanceRules:
    pull: Pull
    # Since when the head is known to be this commit; empty if it has no run to show that.
    head_since: str
    may_write: Callable[[str], bool]
    has_other_writers: Callable[[], bool]

    def apply(self, comments: Iterable[Comment]) -> Iterator[Acceptance]:
        for comment in (each for each in comments if not is_by_bot(each)):
            for line in accept_lines(comment.body):
                refusal = self._why_not_them(comment.author) or self._why_not(comment, line)
                yield Acceptance(line.command, comment.id, comment.author, refusal)

    def _why_not_them(self, login: str) -> str:
        if not self.may_write(login):
            return "Only someone with write permission can accept that. Ask a maintainer."
        if login.casefold() == self.pull.author.casefold() and self.has_other_writers():
            return "This is your own pull request, so ask another maintainer to accept it."
        return ""

    def _why_not(self, comment: Comment, line: AcceptLine) -> str:
        head = self.pull.head_sha
        remedy = f"Write `{line.command} {head}` in a new comment."
        if line.is_misspelt:
            return f"The command is misspelt. {remedy}"
        if not line.commit:
            return f"The command names no commit. {remedy}"
        if not head.startswith(line.commit):
            return f"`{line.commit}` is not the head commit. {remedy}"
        if comment.edited != comment.created:
            return f"An edited comment does not count, as others can edit it. {remedy}"
        # Someone could push another commit whose id starts alike.
        if line.commit != head and not (self.head_since and self.head_since <= comment.created):
            return f"A short id counts only once the commit's sweep has started. {remedy}"
        return ""
