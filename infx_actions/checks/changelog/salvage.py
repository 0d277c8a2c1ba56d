"""Getting whole entries back out of conflict markers, bad indentation and bad merges."""

import re
from collections.abc import Iterator
from itertools import pairwise, product

from infx_actions.checks.changelog.blocks import Block, parse_block
from infx_actions.checks.changelog.guard import refusal
from infx_actions.core.schemas import schema
from infx_actions.core.yaml_errors import CONFLICT_MARKER
from infx_actions.planning.rows import digest

_FIELDS = "|".join(schema("changelog")["definitions"]["entry"]["properties"])
_FIELD_LINE = re.compile(rf"[ \t]*(-[ \t]*)?((?:{_FIELDS}):(?:\s.*)?)$")
# Far above any real entry; trying every cut of a longer block would take too long.
_MOST_FUSED_LINES = 400


def sides_of_conflicts(text: str, path: str) -> list[str]:
    """The file as each side of its conflicts had it. Lines keep their numbers where they can."""
    if not re.search(CONFLICT_MARKER, text):
        return [text]
    follows = {"": "<", "<": "|=", "|": "=", "=": ">"}
    ours, theirs, state = [], [], ""
    for index, line in enumerate(text.split("\n")):
        if re.match(CONFLICT_MARKER, line):
            if line[0] not in follows[state]:
                raise refusal(
                    path, index, "This conflict marker is out of order. Resolve it by hand."
                )
            state = line[0].strip(">")
            continue
        if state in ("", "<"):
            ours.append(line)
        if state in ("", "="):
            theirs.append(line)
    if state:
        raise refusal(path, text.count("\n"), "A conflict is never closed. Resolve it by hand.")
    return ["\n".join(ours), "\n".join(theirs)]


def salvage(block: Block, known: list[Block]) -> list[Block] | None:
    """The entries in a damaged block, or None if there is no one sure reading of it.

    `known` are the entries of main, and of the branch's commits, that the file lacks.
    """
    found: list[Block] = []
    for start, end in pairwise(_cuts(block.lines)):
        part = Block(block.start + start, block.lines[start:end], [], None)
        entries = [whole] if (whole := _reindented(part)) else _unfused(part, known)
        if not entries:
            return None
        found += entries
    return [found[0]._replace(comments=block.comments + found[0].comments), *found[1:]]


def _cuts(lines: list[str]) -> list[int]:
    """Where entries start: at a dash before a field, or at a second `config-keys`."""
    cuts, has_keys = [0], False
    for index, line in enumerate(lines):
        if not (field := _FIELD_LINE.match(line)):
            continue
        is_keys = field[2].startswith("config-keys")
        if index and (field[1] or (is_keys and has_keys)):
            while index - 1 > cuts[-1] and lines[index - 1].strip()[:1] in ("", "#"):
                index -= 1
            cuts.append(index)
            has_keys = False
        has_keys = has_keys or is_keys
    return [*cuts, len(lines)]


def _reindented(block: Block) -> Block | None:
    lines = list(block.lines)
    comments: list[str] = []
    while lines and lines[0].strip()[:1] in ("", "#"):
        comments += filter(None, [lines.pop(0).strip()])
    while lines and not lines[-1].strip():
        lines.pop()
    for attempt in _indentations(lines) if lines else ():
        candidate = Block(block.start, attempt, comments, parse_block(attempt))
        if candidate.is_entry:
            return candidate
    return None


def _indentations(lines: list[str]) -> Iterator[list[str]]:
    """The ways to indent a damaged entry anew, the smallest change first."""
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    yield [line.removeprefix(margin) for line in lines]
    if not (first := _FIELD_LINE.match(lines[0])):
        return
    yield [f"- {first[2]}", *lines[1:]]
    # Inside a block scalar, indentation is content.
    if any(re.search(r"(?:^|\s)[|>][-+0-9]*\s*(?:#.*)?$", line) for line in lines):
        return
    rebuilt = [f"- {first[2]}"]
    for line in lines[1:]:
        text = line.strip()
        depth = 2 if _FIELD_LINE.match(line) else 4 if text[:2] in ("- ", "# ") else 0
        # Outside an open quote, an unknown line may be a stray that indenting would swallow.
        if text and not depth and "".join(rebuilt).count('"') % 2 == 0:
            return
        rebuilt.append(" " * (depth or 6) + text if text else "")
    yield rebuilt


def _unfused(block: Block, known: list[Block]) -> list[Block] | None:
    """The two known entries that were fused into this block; None if that is not certain.

    Keeping both sides of a conflict leaves one entry's start and another's end.

    Git keeps the lines that two entries share only once, and the text does not show which those
    were. So both entries must be known.
    """
    lines = _filled(block)
    if len(lines) > _MOST_FUSED_LINES:
        return None
    pairs: dict[str, tuple[Block, Block]] = {}
    for cut in range(1, len(lines)):
        left, right = lines[:cut], lines[cut:]
        firsts = [entry for entry in known if _filled(entry)[:cut] == left]
        seconds = [entry for entry in known if _filled(entry)[-len(right) :] == right]
        for first, second in product(firsts, seconds):
            if first.data != second.data and {*_filled(first), *_filled(second)} == set(lines):
                pairs[digest([first.data, second.data])] = first, second
    if len(pairs) != 1:
        return None
    (pair,) = pairs.values()
    return [entry._replace(start=block.start, comments=[]) for entry in pair]


def _filled(block: Block) -> list[str]:
    return [line for line in block.lines if line.strip()]
