"""`changelog fix`: the base's bytes, then this branch's entries. It never guesses."""

import re
from collections import Counter

from infx_actions.checks.changelog.blocks import (
    Block,
    Split,
    appended,
    replaced,
    split_blocks,
    with_link,
)
from infx_actions.checks.changelog.branch import Branch, BranchReader
from infx_actions.checks.changelog.guard import Repaired, refusal, verify
from infx_actions.checks.changelog.history import History, Sides
from infx_actions.checks.changelog.links import is_unfilled
from infx_actions.checks.changelog.merge import added_entries
from infx_actions.checks.changelog.remerge import remerged
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, decode_leniently
from infx_actions.core.text import listing, plural
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.plan.alignment import link_of
from infx_actions.planning.plan.log_change import LogFiles, entries_of
from infx_actions.planning.rows import digest


def repair(files: LogFiles, link: str = "", history: History | None = None) -> Repaired:
    """The repaired changelog, with notes on what was done.

    `link` fills the placeholders of the branch's own entries.
    """
    path, history = files.path, history or History()
    old = _read_base(files)
    base_text, text = decode(files.base, path), decode(remerged(files, history), path)
    branch = BranchReader(old, history, link, path).read(text)
    if history.stopped:
        _require_every_entry(branch, old, history.stopped, path)
    mains, own = _mains_and_own(branch.entries, files, history.main)
    entries = [*mains, *(_linked(entry, link, path) for entry in own)]
    in_order = branch.in_order and [*mains, *own] == branch.entries
    if in_order and text.startswith(base_text) and base_text[-1:] in ("", "\n"):
        edits = zip(branch.entries, entries, strict=True)
        linked = replaced(text.encode(), [(was, now.lines) for was, now in edits])
        added = linked[len(base_text.encode()) :]
        data = appended(files.base + re.sub(rb"(?m)^[ \t]+\n?\Z", b"", added), [])
    else:
        data = _rebuilt(files, old, branch, entries)
    expected = [block.data for block in old.blocks]
    for index, corrected in branch.links.items():
        expected[index] = expected[index] | {"pr-link": corrected}
    verify(data, [*expected, *(entry.data for entry in entries)], path)
    return Repaired(data, _notes(branch, entries))


def _read_base(files: LogFiles) -> Split:
    path = files.path
    try:
        entries = entries_of(load_yaml(files.base, path))
    except InputError as error:
        cause = f"The base's changelog is broken ({error.findings[0].message}) Repair that by hand."
        raise refusal(path, error.findings[0].line - 1, cause) from None
    split = split_blocks(decode(files.base, path))
    if len(split.blocks) != len(entries):
        cause = "The base's entries do not start with `- ` in column 0. Edit by hand."
        raise refusal(path, 0, cause)
    # A block with a repeated key has no data of its own, but history is what it is.
    blocks = [block._replace(data=data) for block, data in zip(split.blocks, entries, strict=True)]
    return split._replace(blocks=blocks)


def _require_every_entry(branch: Branch, old: Split, stopped: Sides, path: str) -> None:
    """Refuse a resolved conflict that lost an entry. One that was reworded is not lost."""
    ours, theirs = (added_entries(stopped.ancestor, side, path) for side in stopped[1:])
    beyond_base = (ours | theirs) - Counter(digest(block.data) for block in old.blocks)
    if (lacking := beyond_base.total() - len(branch.entries)) > 0:
        cause = (
            f"The file lacks {plural(lacking, 'entry', 'entries')} of those being merged. To start "
            f"again, run `git checkout --merge {path}` and then this command."
        )
        raise refusal(path, 0, cause)


def _mains_and_own(
    entries: list[Block], files: LogFiles, main: bytes
) -> tuple[list[Block], list[Block]]:
    """The added entries in two lists: those that main has, and the branch's own.

    A squash or a pick brings in main's entries without moving the base.
    """
    mains: list[Block] = []
    own = list(entries)
    if main and main != files.base:
        newer = added_entries(files.base, main, files.path)
        for block in split_blocks(decode_leniently(main)).blocks if newer else ():
            same = [entry for entry in own if entry.data == block.data]
            if same and newer[digest(block.data)]:
                newer[digest(block.data)] -= 1
                own.remove(same[0])
                mains.append(same[0])
    return mains, own


def _rebuilt(files: LogFiles, old: Split, branch: Branch, entries: list[Block]) -> bytes:
    texts = [entry.text for entry in entries]
    if branch.closing_comments:
        texts.append("".join(f"{line}\n" for line in branch.closing_comments))
    corrections = [
        (old.blocks[index], _relinked(old.blocks[index], link, files.path).lines)
        for index, link in branch.links.items()
    ]
    return appended(replaced(files.base, [*corrections]), texts)


def _notes(branch: Branch, entries: list[Block]) -> list[str]:
    notes = []
    if branch.missing:
        notes.append(f"Restored {plural(len(branch.missing), 'old entry', 'old entries')}.")
    notes += [f"Kept the correction of an old entry's link to {x}." for x in branch.links.values()]
    for entry in entries:
        keys = entry.data.get("config-keys")
        named = listing(keys, 4) if isinstance(keys, list) else "no config"
        notes.append(f"At the end: the entry for {named} ({link_of(entry.data) or 'no link'}).")
    return notes


def _linked(entry: Block, link: str, path: str) -> Block:
    fill = link and "pr-link" in entry.data and isinstance(entry.data["pr-link"], str | None)
    return _relinked(entry, link, path) if fill and is_unfilled(link_of(entry.data)) else entry


def _relinked(entry: Block, link: str, path: str) -> Block:
    if changed := with_link(entry, link):
        return changed
    raise refusal(path, entry.start, f"This entry's link cannot be set. Write `pr-link: {link}`.")
