"""`changelog fix`: the base's bytes, then this branch's entries. It never guesses."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from infx_actions.changelog.blocks import Block, appended, replaced, split_blocks, with_link
from infx_actions.changelog.links import is_placeholder, is_unfilled
from infx_actions.changelog.salvage import refusal, salvage, sides_of_conflicts
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.text import listing, plural
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.matrix.rows import digest
from infx_actions.plan.alignment import PULL_URL, align, apart_from_link, link_of
from infx_actions.plan.log_change import LogFiles, entries_of, log_text

# The entries of earlier versions, which are read only if a block is damaged.
_Known = Callable[[], list[Block]]


class Repaired(NamedTuple):
    data: bytes
    # What was done, a sentence each.
    notes: list[str]


class _Branch(NamedTuple):
    """What one reading of the head adds to the base."""

    entries: list[Block]
    # Corrected links of old entries, by their index in the base.
    links: dict[int, str]
    closing_comments: list[str]
    missing: set[int]
    # Its entries are whole and in place, so that their text can stay as it is.
    in_order: bool


def repair(files: LogFiles, link: str = "", earlier: Iterable[bytes] = ()) -> Repaired:
    """`link` fills placeholders. `earlier` versions of the file help to part fused entries."""
    path, notes = files.path, []
    try:
        old_data = entries_of(load_yaml(files.base, path))
    except InputError as error:
        cause = f"The base's changelog is broken ({error.findings[0].message}) Repair that by hand."
        raise refusal(path, error.findings[0].line - 1, cause) from None
    base_text, text = decode(files.base, path), decode(files.head, path)
    old = split_blocks(base_text)
    if len(old.blocks) != len(old_data):
        raise refusal(
            path, 0, "The base's entries do not start with `- ` in column 0. Edit by hand."
        )
    # A block with a repeated key has no data of its own, but history is what it is.
    blocks = [block._replace(data=data) for block, data in zip(old.blocks, old_data, strict=True)]
    sides = sides_of_conflicts(text, path)

    @cache
    def known() -> list[Block]:
        versions = (split_blocks(log_text(data, path)).blocks for data in earlier)
        return [*{tuple(b.lines): b for found in versions for b in found if b.is_entry}.values()]

    branch = _joined(
        [_read(side, blocks, old.closing_comments, known, path) for side in sides], blocks
    )
    entries = [_linked(entry, link, path) for entry in branch.entries]
    if branch.in_order and text.startswith(base_text) and base_text[-1:] in ("", "\n"):
        tail = text.encode()
        tail = replaced(tail, [(a, b.lines) for a, b in zip(branch.entries, entries, strict=True)])
        added = tail[len(base_text.encode()) :]
        data = appended(files.base + re.sub(rb"(?m)^[ \t]+\n?\Z", b"", added), [])
    else:
        texts = [entry.text for entry in entries]
        texts += ["".join(f"{line}\n" for line in branch.closing_comments)] * any(
            branch.closing_comments
        )
        fixes = [
            (blocks[i], _relinked(blocks[i], new, path).lines) for i, new in branch.links.items()
        ]
        data = appended(replaced(files.base, [*fixes]), texts)
    expected = [
        d | {"pr-link": branch.links[i]} if i in branch.links else d for i, d in enumerate(old_data)
    ]
    verify(data, [*expected, *(entry.data for entry in entries)], path)
    if branch.missing:
        notes.append(f"Restored {plural(len(branch.missing), 'old entry', 'old entries')}.")
    for entry in entries:
        keys = entry.data.get("config-keys")
        named = listing(keys, 4) if isinstance(keys, list) else "no config"
        notes.append(f"At the end: the entry for {named} ({link_of(entry.data) or 'no link'}).")
    return Repaired(data, notes)


def verify(data: bytes, expected: list[Any], path: str) -> None:
    """The last guard: the new bytes must hold exactly the entries that they should."""
    try:
        if entries_of(load_yaml(data, path)) == expected:
            return
    except InputError:
        pass
    raise refusal(path, 0, "The entries would read differently once moved. Edit the file by hand.")


def _read(text: str, old: list[Block], closing: list[str], known: _Known, path: str) -> _Branch:
    split = split_blocks(text)
    blocks = _whole_entries(split.blocks, old, known, path)
    alignment = align([block.data for block in old], [block.data for block in blocks])
    garbled = (i for i in alignment.relinked if not PULL_URL.fullmatch(link_of(blocks[i].data)))
    for index in [
        *alignment.edited,
        *(i for i in garbled if not is_placeholder(link_of(blocks[i].data))),
    ]:
        cause = "This old entry was edited. Undo that, and say it in a new entry."
        raise refusal(path, blocks[index].start, cause)
    old_comments = Counter([*closing, *(line for block in old for line in block.comments)])
    entries, waiting, was = [], [], alignment.old
    for index, block in enumerate(blocks):
        waiting += _not_among(old_comments, block.comments)
        if index in was:
            waiting += _comments_added(old[was[index]], block, path)
        else:
            entries.append(block._replace(comments=waiting))
            waiting = []
    links = {was[index]: link_of(blocks[index].data) for index in alignment.relinked}
    waiting += _not_among(old_comments, split.closing_comments)
    in_order = len(blocks) == len(split.blocks) and all(
        block.lines == found.lines for block, found in zip(blocks, split.blocks, strict=True)
    )
    return _Branch(entries, links, waiting, set(alignment.removed), in_order and not links)


def _whole_entries(blocks: list[Block], old: list[Block], known: _Known, path: str) -> list[Block]:
    old_by_text = {tuple(block.lines): block for block in old}
    present = {tuple(block.lines) for block in blocks}
    whole: list[Block] = []
    for block in blocks:
        if same := old_by_text.get(tuple(block.lines)):
            whole.append(block._replace(data=same.data))
        elif block.is_entry:
            whole.append(block)
        elif parts := salvage(
            block, [b for b in [*old, *known()] if tuple(b.lines) not in present]
        ):
            whole += parts
        elif block.data is not None:
            # It breaks the schema, which `check` explains; moving it is still safe.
            whole.append(block)
        else:
            cause = (
                "There is no one sure way to read the entry that starts here. Repair it by hand."
            )
            raise refusal(path, block.start, cause)
    return whole


def _not_among(known: Counter[str], comments: list[str]) -> list[str]:
    new = []
    for line in comments:
        known[line] -= 1
        new += [line] * (known[line] < 0)
    return new


def _comments_added(before: Block, after: Block, path: str) -> list[str]:
    """Comments written into an old entry, which must move since its bytes are restored."""
    known = {line.strip() for line in before.lines}
    new = [line.strip() for line in after.lines if line.strip() not in known]
    if any(
        " #" in line and line[0] != "#" and line.partition(" #")[0].rstrip() in known
        for line in new
    ):
        raise refusal(path, after.start, "A comment was added to this old entry. Move it by hand.")
    return [line for line in new if line.startswith("#")]


def _joined(sides: list[_Branch], old: list[Block]) -> _Branch:
    """Both sides of a conflict. What they share, or the base has under its link, counts once."""
    if len(sides) == 1:
        return sides[0]
    ours, theirs = sides
    shared = Counter(digest(entry.data) for entry in ours.entries)
    entries = list(ours.entries)
    for entry in theirs.entries:
        shared[digest(entry.data)] -= 1
        entries += [entry] * (shared[digest(entry.data)] < 0)
    # One side lacks what main added, so its twin of such an entry only looks like a correction.
    links = {i: link for i, link in (ours.links | theirs.links).items() if not is_unfilled(link)}
    landed = {apart_from_link(old[index].data) for index in ours.missing ^ theirs.missing}
    entries = [entry for entry in entries if apart_from_link(entry.data) not in landed]
    comments = list(dict.fromkeys(ours.closing_comments + theirs.closing_comments))
    return _Branch(entries, links, comments, ours.missing & theirs.missing, False)


def _linked(entry: Block, link: str, path: str) -> Block:
    fill = link and "pr-link" in entry.data and isinstance(entry.data["pr-link"], str | None)
    return _relinked(entry, link, path) if fill and is_unfilled(link_of(entry.data)) else entry


def _relinked(entry: Block, link: str, path: str) -> Block:
    if changed := with_link(entry, link):
        return changed
    raise refusal(path, entry.start, f"This entry's link cannot be set. Write `pr-link: {link}`.")
