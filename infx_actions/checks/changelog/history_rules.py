"""The rules that keep old entries as they were, and new ones behind them."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing, shorten
from infx_actions.planning.plan.alignment import link_of
from infx_actions.planning.plan.log_change import LogChange


def rewritten(log: LogChange) -> Iterator[Finding]:
    """Old entries that were edited or removed."""
    way_out = "or pass --allow-revert if this change reverts it"
    for index, old in log.alignment.edited.items():
        before, after = log.base.data[old], log.head.data[index]
        fields = [key for key in before | after if before.get(key) != after.get(key)]
        message = (
            f"{listing(f'`{field}`' for field in fields)} of an old entry changed. "
            f"Restore it and append a new entry, {way_out}."
        )
        yield log.head.finding("history-changed", [index, *fields[:1]], message)
    following = sorted((old, index) for index, old in log.alignment.old.items())
    for old in log.alignment.removed[:50]:
        near = next((index for was, index in following if was > old), len(following) - 1)
        link = shorten(link_of(log.base.data[old])) or "no link"
        message = (
            f"The old entry on line {log.base.line([old])} of the base ({link}) is gone. "
            f"Restore it, {way_out}."
        )
        yield log.head.finding("history-changed", [near], message)


def reordered(log: LogChange) -> Iterator[Finding]:
    for (_, first), (index, second) in pairwise(log.alignment.old.items()):
        if second < first:
            message = "This old entry has moved behind later ones. Put it back."
            yield log.head.finding("history-changed", [index], message)


def misplaced(log: LogChange) -> Iterator[Finding]:
    last_old = max(log.alignment.old, default=-1)
    for index in log.alignment.added:
        if index < last_old:
            message = "This new entry stands before an old one. Move it to the end of the file."
            yield log.head.finding("not-at-end", [index], message)


def repeated_keys(log: LogChange) -> Iterator[Finding]:
    """Repeated keys that the change brings into old entries."""
    old = log.alignment.old
    for index in {path[0] for path, _, _ in log.head.duplicates} & old.keys():
        findings = log.head.duplicate_findings((index,))
        if len(findings) > len(log.base.duplicate_findings((old[int(index)],))):
            yield from findings


def reformatted(log: LogChange) -> Iterator[Finding]:
    alignment, base, head = log.alignment, log.base.text, log.head.text
    explained = alignment.edited or alignment.removed or any(misplaced(log)) or any(reordered(log))
    if explained or head.startswith(base.rstrip("\n")) or not alignment.old:
        return
    before, after = base.split("\n"), head.split("\n")
    for index, old in alignment.relinked.items():
        line = log.head.line([index, "pr-link"]) - 1
        before[log.base.line([old, "pr-link"]) - 1] = after[line]
    while before and before[-1].strip() in ("", "..."):
        before.pop()
    pairs = enumerate(zip_longest(before, after[: len(before)]), 1)
    if first := next((number for number, (old, new) in pairs if old != new), None):
        message = "Old entries mean the same, but their text changed from here on. Restore it."
        yield Finding("history-reformatted", "warning", log.head.file, first, message)
