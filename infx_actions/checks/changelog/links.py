"""The `pr-link` of an entry: what it should be, and whether it is."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from infx_actions.core.change import Change
from infx_actions.core.findings import Finding
from infx_actions.planning.plan.alignment import PULL_URL, link_of
from infx_actions.planning.plan.log_change import LogChange

PLACEHOLDER = "XXX"
_PLACEHOLDER_LINK = re.compile(r"(?:https://github\.com/[\w.-]+/[\w.-]+/pull/)?XXX")
_REPOSITORY = rb"github\.com[:/]([\w.-]+/[\w.-]+?)"


class ChangelogSettings(NamedTuple):
    repository: str


class PullLink(NamedTuple):
    # Empty when nothing tells.
    repository: str
    number: int

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository or 'OWNER/NAME'}/pull/{self.number}"

    def is_at(self, link: str) -> bool:
        match = PULL_URL.fullmatch(link)
        if not match or int(match[2]) != self.number:
            return False
        return self.repository.lower() in ("", match[1].lower())


def find_repository(change: Change, base: bytes, head: bytes, hint: str) -> str:
    """The `OWNER/NAME` that a `pr-link` should name; empty if it is not known.

    Where pull requests go. A contributor's remote is often a fork, so it comes late.
    """
    configured = change.head.settings.section("changelog", ChangelogSettings).repository
    if configured or hint:
        return configured or hint
    # The latest entries, in case the repository was renamed.
    names = re.findall(rb"pr-link:[^\n]{0,20}" + _REPOSITORY + rb"/pull/", base[-50_000:])
    for remote in () if names else ("upstream", "origin"):
        url = change.git.attempt("remote", "get-url", remote).stdout.strip()
        names = names or re.findall(_REPOSITORY + rb"(?:\.git)?/?$", url)
    names = names or re.findall(_REPOSITORY + rb"/pull/XXX", head)
    return str(Counter(names).most_common(1)[0][0].decode()) if names else ""


def is_placeholder(link: str) -> bool:
    return bool(_PLACEHOLDER_LINK.fullmatch(link))


def is_unfilled(link: str) -> bool:
    """Whether a link stands in for one, and so can be replaced without losing anything."""
    return not re.search(r"[1-9][0-9]*/?$|/pull/[1-9]", link)


def link_findings(log: LogChange, pull: PullLink | None) -> Iterator[Finding]:
    for index in [*log.alignment.added, *log.alignment.relinked]:
        entry, where = log.head.data[index], (index, "pr-link")
        is_new, link = index not in log.alignment.relinked, link_of(entry)
        if is_new and not (isinstance(entry, dict) and isinstance(entry.get("pr-link"), str)):
            continue
        placeholder = is_placeholder(link)
        if pull and is_new and not pull.is_at(link):
            cause = "is a placeholder" if placeholder else "is not this pull request's own address"
            if (start := PULL_URL.match(link)) and pull.is_at(start[0]):
                cause = "has more after the pull request's number"
            remedy = f"Write `pr-link: {pull.url}`"
            if is_unfilled(link):
                remedy += f", or run `infx changelog fix --pr-number {pull.number}`"
            message = f"`{link}` {cause}. {remedy}."
            yield log.head.finding("pr-link", where, message, "warning" if placeholder else "error")
        elif not PULL_URL.fullmatch(link):
            cause = "is a placeholder" if placeholder else "is no pull request's URL"
            remedy = "Write `https://github.com/OWNER/NAME/pull/NUMBER`."
            if is_new and is_unfilled(link):
                remedy = "Once there is a pull request, run `infx changelog fix --pr-number N`."
            yield log.head.finding("pr-link", where, f"`{link}` {cause}. {remedy}", "warning")
