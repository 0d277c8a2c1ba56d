"""Which entries of one changelog are which of another."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from infx_actions.planning.rows import digest, without

PULL_URL = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)/pull/([1-9][0-9]{0,9})")


class Alignment(NamedTuple):
    """Each mapping takes an index in the head to its index in the base."""

    kept: dict[int, int]
    relinked: dict[int, int]
    edited: dict[int, int]
    added: list[int]
    removed: list[int]

    @property
    def old(self) -> dict[int, int]:
        return dict(sorted((self.kept | self.relinked | self.edited).items()))


def apart_from_link(entry: Any) -> str:
    return digest(without(entry, ["pr-link"]) if isinstance(entry, dict) else entry)


def link_of(entry: Any) -> str:
    link = entry.get("pr-link") if isinstance(entry, dict) else None
    return link if isinstance(link, str) else ""


def _pull_request(entry: Any) -> Hashable:
    return link_of(entry) if PULL_URL.fullmatch(link_of(entry)) else None


def _description(entry: Any) -> Hashable:
    return digest(entry.get("description")) if isinstance(entry, dict) else None


def align(base: Sequence[Any], head: Sequence[Any]) -> Alignment:
    shorter, start, end = min(len(base), len(head)), 0, 0
    while start < shorter and _same(base[start], head[start]):
        start += 1
    while start + end < shorter and _same(base[-1 - end], head[-1 - end]):
        end += 1
    kept = {index: index for index in range(start)}
    kept |= {len(head) - 1 - back: len(base) - 1 - back for back in range(end)}
    removed = dict.fromkeys(range(start, len(base) - end))
    added = dict.fromkeys(range(start, len(head) - end))

    def pair(likeness: Callable[[Any], Hashable]) -> dict[int, int]:
        waiting: dict[Hashable, deque[int]] = {}
        for index in removed:
            waiting.setdefault(likeness(base[index]), deque()).append(index)
        waiting.pop(None, None)
        pairs = {}
        for index in list(added) if waiting else ():
            if partners := waiting.get(likeness(head[index])):
                pairs[index] = partners.popleft()
                del added[index], removed[pairs[index]]
        return pairs

    kept |= pair(digest)
    relinked = pair(apart_from_link)
    edited = pair(_pull_request) | pair(_description)
    return Alignment(kept, relinked, edited, list(added), list(removed))


def _same(first: Any, second: Any) -> bool:
    return first is second or first == second
