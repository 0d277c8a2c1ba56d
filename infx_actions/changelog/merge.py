"""Merging changelogs by entry: main's bytes, then what the other side adds."""

from collections import Counter
from typing import Any

from infx_actions.changelog.blocks import Block, appended, replaced, split_blocks
from infx_actions.changelog.repair import Repaired, verify
from infx_actions.changelog.salvage import refusal
from infx_actions.core.files import decode
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.matrix.rows import digest
from infx_actions.plan.alignment import align, apart_from_link, link_of
from infx_actions.plan.log_change import entries_of


def merge(ancestor: bytes, main: bytes, branch: bytes, path: str) -> Repaired:
    """Raises `InputError` where the two sides truly conflict."""
    (old, old_comments), (ours, our_comments) = _read(ancestor, path), _read(main, path)
    theirs, their_comments = _read(branch, path)
    to_main, to_branch = align(_data(old), _data(ours)), align(_data(old), _data(theirs))
    in_main = {was: ours[index] for index, was in to_main.old.items()}
    in_branch = {was: theirs[index] for index, was in to_branch.old.items()}
    # A rebase replays edits to the branch's own earlier entries, so these are not rare.
    edits: dict[int, Block | None] = {}
    for index, before in enumerate(old):
        here, there = in_main.get(index), in_branch.get(index)
        if (there and there.lines == before.lines) or _same(here, there):
            continue
        if (here and here.lines == before.lines) or (
            _same(here, before) and not _same(there, before)
        ):
            assert here
            edits[here.start] = there
        elif not _same(there, before):
            raise refusal(path, before.start, "Both sides changed this entry. Choose by hand.")
    landed = Counter(apart_from_link(ours[index].data) for index in to_main.added)
    new_comments = their_comments - old_comments - (our_comments - old_comments)
    added, notes = [], []
    for entry in (theirs[index] for index in to_branch.added):
        if landed[apart_from_link(entry.data)]:
            landed[apart_from_link(entry.data)] -= 1
            notes.append(f"Main already has the entry {link_of(entry.data)}, so it is kept once.")
        else:
            added.append(entry._replace(comments=[c for c in entry.comments if c in new_comments]))
            new_comments -= Counter(entry.comments)
    changed = [(block, edits[block.start]) for block in ours if block.start in edits]
    texts = [entry.text for entry in added]
    texts += ["".join(f"{line}\n" for line in new_comments.elements())] * bool(new_comments)
    data = appended(
        replaced(main, [(block, new.lines if new else None) for block, new in changed]), texts
    )
    kept = [edits.get(block.start, block) for block in ours]
    verify(data, _data([block for block in kept if block] + added), path)
    return Repaired(data, notes)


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


def _same(first: Block | None, second: Block | None) -> bool:
    return bool((first and first.data) == (second and second.data))
