"""Reading what a branch adds to the base, out of a changelog that may be damaged."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from infx_actions.checks.changelog.blocks import Block, Split, split_blocks
from infx_actions.checks.changelog.guard import refusal
from infx_actions.checks.changelog.history import History, Version
from infx_actions.checks.changelog.links import is_placeholder, is_unfilled
from infx_actions.checks.changelog.merge import added_entries
from infx_actions.checks.changelog.salvage import salvage, sides_of_conflicts
from infx_actions.core.files import decode_leniently
from infx_actions.planning.plan.alignment import PULL_URL, align, link_of
from infx_actions.planning.rows import digest

_UNREADABLE = "There is no one sure way to read the entry that starts here. Repair it by hand."
_FUSED = (
    "Two entries seem to have run together here, and there is no one sure way to part them. Write "
    "both out whole by hand: a merge keeps only once the keys and lines that they share."
)


class Branch(NamedTuple):
    """What one reading of the head adds to the base."""

    entries: list[Block]
    # Corrected links of old entries, by their index in the base.
    links: dict[int, str]
    closing_comments: list[str]
    missing: set[int]
    # Its entries are whole and in place, so that their text can stay as it is.
    in_order: bool


class BranchReader:
    def __init__(self, base: Split, history: History, link: str, path: str) -> None:
        """`link` is the branch's pull request, if that is known."""
        self.old, self.old_closing = base.blocks, base.closing_comments
        self.history, self.link, self.path = history, link, path

    def read(self, text: str) -> Branch:
        splits = [split_blocks(side) for side in sides_of_conflicts(text, self.path)]
        sides = [self._whole_entries(split.blocks) for split in splits]
        # What one side of a conflict has intact, the other side's look-alike is no version of.
        intact = {digest(block.data) for side in sides for block in side} if sides[1:] else set()
        read = [self._branch(*side, intact) for side in zip(splits, sides, strict=True)]
        return _joined(*read) if read[1:] else read[0]

    def _branch(self, split: Split, blocks: list[Block], intact: set[str]) -> Branch:
        alignment = align([block.data for block in self.old], [block.data for block in blocks])
        was, links = dict(alignment.kept), {}
        for index, old in (alignment.relinked | alignment.edited).items():
            block, link = blocks[index], link_of(blocks[index].data)
            if self._is_outdated(block):
                was[index] = old
            elif self._only_looks_like(self.old[old], block, intact):
                continue
            elif index in alignment.relinked and (PULL_URL.fullmatch(link) or is_placeholder(link)):
                was[index], links[old] = old, link
            else:
                cause = "This old entry was edited. Undo that, and say it in a new entry."
                raise refusal(self.path, block.start, cause)
        old_comments = Counter([*self.old_closing, *(c for b in self.old for c in b.comments)])
        entries, waiting = [], []
        for index, block in enumerate(blocks):
            waiting += _not_among(old_comments, block.comments)
            if index in was:
                waiting += _comments_added(self.old[was[index]], block, self.path)
            elif not (intact and self._is_outdated(block)):
                entries.append(block._replace(comments=waiting))
                waiting = []
        waiting += _not_among(old_comments, split.closing_comments)
        missing = set(range(len(self.old))) - set(was.values())
        self._refuse_fused(entries, missing, intact)
        untouched = [block.lines for block in blocks] == [block.lines for block in split.blocks]
        return Branch(entries, links, waiting, missing, untouched and not links)

    def _is_outdated(self, block: Block) -> bool:
        """For a block that the base lacks: whether main had it, and has changed or removed it."""
        return digest(block.data) in self._inherited and digest(block.data) not in self._written

    def _only_looks_like(self, old: Block, block: Block, intact: set[str]) -> bool:
        """Whether a block that resembles an old entry is a new one, and no edit of it."""
        before, after = link_of(old.data), link_of(block.data)
        is_ours = is_placeholder(after) or after == self.link
        if is_ours and before != after and not is_unfilled(before):
            return True
        in_conflict = digest(old.data) in intact and (before != after or is_unfilled(after))
        return in_conflict or digest(block.data) in self._written

    def _refuse_fused(self, entries: list[Block], missing: set[int], intact: set[str]) -> None:
        """Two entries run together can read as one, which holds every line of the missing one."""
        for old in (self.old[index] for index in missing):
            if digest(old.data) in intact:
                continue
            for entry in entries:
                if _content(old) < _content(entry):
                    raise refusal(self.path, entry.start, _FUSED)

    def _whole_entries(self, blocks: list[Block]) -> list[Block]:
        old_by_text = {tuple(block.lines): block for block in self.old}
        present = {tuple(block.lines) for block in blocks}

        def absent(known: list[Block]) -> list[Block]:
            return [block for block in known if tuple(block.lines) not in present]

        whole: list[Block] = []
        for block in blocks:
            if same := old_by_text.get(tuple(block.lines)):
                whole.append(block._replace(data=same.data))
            elif block.is_entry:
                whole.append(block)
            elif parts := salvage(block, absent([*self.old, *self._committed])):
                whole += parts
            elif block.data is not None:
                # It breaks the schema, which `check` explains; moving it is still safe.
                whole.append(block)
            else:
                links = [line for line in block.lines if line.lstrip().startswith("pr-link:")]
                raise refusal(self.path, block.start, _FUSED if len(links) > 1 else _UNREADABLE)
        return whole

    @cached_property
    def _versions(self) -> list[Version]:
        stopped = self.history.stopped
        merging = [Version(stopped.ancestor, side) for side in stopped[1:]] if stopped else []
        return list(dict.fromkeys([*merging, *self.history.versions()]))

    def _blocks(self, data: bytes) -> list[Block]:
        return split_blocks(decode_leniently(data)).blocks

    @cached_property
    def _committed(self) -> list[Block]:
        """The entries beyond the base's that any known version has."""
        files = {self.history.main, *(version.own for version in self._versions)}
        found = {tuple(block.lines): block for data in files for block in self._blocks(data)}
        old = {tuple(block.lines) for block in self.old}
        new = (found[lines] for lines in sorted(found.keys() - old))
        return [b for b in new if b.is_entry and digest(b.data) not in self._inherited]

    @cached_property
    def _inherited(self) -> set[str]:
        """The digests of the entries that the branch has ever had from main."""
        forks = {version.fork for version in self._versions}
        return {digest(block.data) for fork in forks for block in self._blocks(fork)}

    @cached_property
    def _written(self) -> set[str]:
        """The digests of the entries that the branch's commits have added."""
        return {new for version in self._versions for new in added_entries(*version, self.path)}


def _content(block: Block) -> set[str]:
    return {line.strip() for line in block.lines if line.strip()}


def _not_among(known: Counter[str], comments: list[str]) -> list[str]:
    new = []
    for line in comments:
        known[line] -= 1
        if known[line] < 0:
            new.append(line)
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


def _joined(ours: Branch, theirs: Branch) -> Branch:
    """What both sides of a conflict add. An entry that they share counts once."""
    entries, unmatched = list(ours.entries), list(ours.entries)
    only_theirs: list[Block] = []
    for entry in theirs.entries:
        if twin := next((other for other in unmatched if other.data == entry.data), None):
            unmatched.remove(twin)
            # What stood in the conflict stays before an entry that follows it.
            at = entries.index(twin)
            entries[at:at], only_theirs = only_theirs, []
        else:
            only_theirs.append(entry)
    entries += only_theirs
    comments = list(dict.fromkeys(ours.closing_comments + theirs.closing_comments))
    links = ours.links | theirs.links
    return Branch(entries, links, comments, ours.missing & theirs.missing, False)
