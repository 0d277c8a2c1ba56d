"""Merging changelogs by entry: main's bytes, then what the other side adds."""

from collections import Counter
from typing import Any

from infx_actions.checks.changelog.blocks import Block, appended, replaced, split_blocks
from infx_actions.checks.changelog.guard import Repaired, refusal, verify
from infx_actions.checks.changelog.links import is_unfilled
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, decode_leniently
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.plan.alignment import align, apart_from_link, link_of
from infx_actions.planning.plan.log_change import entries_of
from infx_actions.planning.rows import digest


class BothChanged(InputError):
    """A true conflict: the two sides changed one entry in different ways."""


def merge(ancestor: bytes, main: bytes, branch: bytes, path: str) -> Repaired:
    """The changelog merged by entry. Raises `InputError` where the two sides truly conflict."""
    (old, old_comments), (ours, our_comments) = _read(ancestor, path), _read(main, path)
    theirs, their_comments = _read(branch, path)
    to_main, to_branch = align(_data(old), _data(ours)), align(_data(old), _data(theirs))
    in_main = {was: ours[index] for index, was in to_main.old.items()}
    in_branch = {was: theirs[index] for index, was in to_branch.old.items()}
    unplaced = their_comments - (old_comments | our_comments)

    def own_comments(block: Block | None) -> list[str]:
        own = Counter(block.comments if block else ()) & unplaced
        unplaced.subtract(own)
        return [line for line in block.comments if line in own] if block else []

    # A rebase replays edits to the branch's own earlier entries, so these are not rare.
    outcome: dict[int, Block | None] = {}
    for index, before in enumerate(old):
        here, there = in_main.get(index), in_branch.get(index)
        winner = _winner(before, here, there, path)
        if here and winner:
            outcome[here.start] = winner._replace(lines=own_comments(there) + winner.lines)
        elif here:
            outcome[here.start] = None
    new_on_main = [ours[index].data for index in to_main.added]
    # Pull requests often say the same of the same configs, so only an equal link makes two one.
    landed, alike = Counter(map(digest, new_on_main)), set(map(apart_from_link, new_on_main))
    added, notes = [], []
    for entry in (theirs[index] for index in to_branch.added):
        link = link_of(entry.data)
        if landed[digest(entry.data)]:
            landed[digest(entry.data)] -= 1
            notes.append(f"Main already has the entry {link}, so it is kept once.")
            continue
        added.append(entry._replace(comments=own_comments(entry)))
        if is_unfilled(link) and apart_from_link(entry.data) in alike:
            notes.append(
                f"Main has an entry like this branch's with the link {link}. Both are kept. "
                "If they are one change, remove this branch's."
            )
    merged = [(block, outcome.get(block.start, block)) for block in ours]
    edits = [(was, now and now.lines) for was, now in merged if not now or now.lines != was.lines]
    closing = "".join(f"{line}\n" for line in unplaced.elements())
    texts = [entry.text for entry in added]
    data = appended(replaced(main, edits), [*texts, closing] if closing else texts)
    verify(data, _data([now for _, now in merged if now] + added), path)
    return Repaired(data, notes)


def _winner(before: Block, here: Block | None, there: Block | None, path: str) -> Block | None:
    """The side that changed an entry's meaning, or else its text. None stands for removal."""
    ours, theirs = here and here.data, there and there.data
    if ours == theirs:
        return there if here and here.lines == before.lines else here
    if before.data not in (ours, theirs):
        cause = "Both sides changed this entry. Choose by hand."
        raise BothChanged(refusal(path, before.start, cause).findings)
    return here if theirs == before.data else there


def added_entries(ancestor: bytes, side: bytes, path: str) -> Counter[str]:
    """The digests of the entries that a side adds, as far as they can be read."""
    old, new = (_data(split_blocks(decode_leniently(data)).blocks) for data in (ancestor, side))
    return Counter(digest(new[index]) for index in align(old, new).added if new[index])


def entries_on(tip: bytes, ancestor: bytes, side: bytes, path: str) -> int:
    """How many of the entries that a side adds or alters are in `tip`."""
    on_tip, old, own = (
        {*map(digest, entries_of(load_yaml(d, path)))} for d in (tip, ancestor, side)
    )
    return len((own - old) & on_tip)


def _read(data: bytes, path: str) -> tuple[list[Block], Counter[str]]:
    """The blocks, and the comments between them."""
    entries, split = entries_of(load_yaml(data, path)), split_blocks(decode(data, path))
    if len(entries) != len(split.blocks):
        raise refusal(path, 0, "Entries must start with `- ` in column 0. Merge by hand.")
    blocks = [
        block._replace(data=entry) for block, entry in zip(split.blocks, entries, strict=True)
    ]
    return blocks, Counter(
        [line for block in blocks for line in block.comments] + split.closing_comments
    )


def _data(blocks: list[Block]) -> list[Any]:
    return [block.data for block in blocks]
