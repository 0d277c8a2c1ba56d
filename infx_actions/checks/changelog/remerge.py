"""Merging again by entry, where a file is what a merge by line made of two known versions."""

import re
from collections import Counter
from contextlib import suppress

from infx_actions.checks.changelog.blocks import split_blocks
from infx_actions.checks.changelog.history import History, Sides
from infx_actions.checks.changelog.merge import BothChanged, added_entries, merge
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode_leniently
from infx_actions.core.yaml_errors import CONFLICT_MARKER
from infx_actions.planning.plan.log_change import LogFiles
from infx_actions.planning.rows import digest

_ANCESTOR_SECTION = re.compile(r"(?ms)^\|{7}(?: [^\n]*)?\n.*?^={7}$")


def remerged(files: LogFiles, history: History) -> bytes:
    """The head as a merge by entry gives it; unchanged if anything new was written in it."""
    text = decode_leniently(files.head)
    if history.stopped:
        merged = _in_mid_merge(text, history.stopped, files.path)
    else:
        merged = _after_a_merge(text, files, history)
    return files.head if merged is None else merged


def _in_mid_merge(text: str, sides: Sides, path: str) -> bytes | None:
    # Git leaves our side alone, without markers, when a merge driver cannot start.
    is_one_side = _lines(text) in (_lines(decode_leniently(x)) for x in (sides.ours, sides.theirs))
    if is_one_side or (_holds_both(text, sides, path) and _is_garbled(text, sides, path)):
        try:
            return merge(*sides, path).data
        except BothChanged:
            if re.search(CONFLICT_MARKER, text):
                raise
        except InputError:
            pass  # A side was broken already, which only a repair of the text can mend.
    return None


def _after_a_merge(text: str, files: LogFiles, history: History) -> bytes | None:
    path = files.path
    mains = [m for m in dict.fromkeys([files.base, history.main]) if not _is_sound(text, m, path)]
    for version in history.versions() if mains else ():
        if _lines(decode_leniently(version.own)) == _lines(text):
            continue  # This is the damaged text itself, committed.
        for main in mains:
            sides = Sides(version.fork, main, version.own)
            if main != version.fork and _holds_both(text, sides, path):
                # An error means that the version was broken already.
                with suppress(InputError):
                    return merge(*sides, path).data
    return None


def _lines(text: str) -> Counter[str]:
    lines = _ANCESTOR_SECTION.sub("", text).split("\n")
    return Counter(x.strip() for x in lines if x.strip() and not re.match(CONFLICT_MARKER, x))


def _holds_both(text: str, sides: Sides, path: str) -> bool:
    """Whether the text adds the new lines of both sides and no others.

    A line that the sides share may stand once, as git leaves it, or twice.
    """
    ancestor, ours, theirs = (_lines(decode_leniently(side)) for side in sides)
    if ancestor - ours or ancestor - theirs:
        # A removed line may have stayed or gone, so counts tell nothing.
        return _lines(text).keys() - ancestor.keys() == {*ours, *theirs} - ancestor.keys()
    ours, theirs = ours - ancestor, theirs - ancestor
    return (ours | theirs) <= _lines(text) - ancestor <= (ours + theirs)


def _is_garbled(text: str, sides: Sides, path: str) -> bool:
    """Whether the text lacks an entry that a side adds."""
    if re.search(CONFLICT_MARKER, text):
        return True
    added = [added_entries(sides.ancestor, side, path) for side in (sides.ours, sides.theirs)]
    return not (added[0] | added[1]) <= Counter(digest(b.data) for b in split_blocks(text).blocks)


def _is_sound(text: str, main: bytes, path: str) -> bool:
    """Whether main's entries are all there, and each of the others is whole."""
    wanted = {tuple(block.lines) for block in split_blocks(decode_leniently(main)).blocks}
    blocks = {tuple(block.lines): block for block in split_blocks(text).blocks}
    return wanted <= blocks.keys() and all(blocks[new].is_entry for new in blocks.keys() - wanted)
