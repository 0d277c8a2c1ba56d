"""Parsing a large file one top-level item at a time, each in the cheapest way that is sure.

An item is taken from another revision whose text for it is the same, else read by lines, else
parsed alone. The result always equals `parse_yaml`'s, which is the fallback for anything unusual.
"""

import re
from itertools import pairwise
from typing import Any

from infx_actions.core import limits
from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.yaml_lines import LineReader
from infx_actions.core.yaml_loader import parse_yaml

_ITEM_START = re.compile(r"\n(?=[^\s#])")
# Each of these can tie an item's meaning or line numbers to what stands around it.
_ENTANGLING_STARTS = ("---", "...", "%", "<<", "{", "[")
_ENTANGLING_CHARACTERS = "\x85\u2028\u2029\ufeff"


def parse_in_pieces(text: str, file: str, known: Document | None = None) -> Document:
    """`known` is another revision of the file."""
    if known and (text, file) == (known.text, known.file):
        return known
    try:
        document = None if _may_pass_the_limit(text) else _from_pieces(text, file, known)
    except InputError:
        document = None
    return document or parse_yaml(text, file)


def _may_pass_the_limit(text: str) -> bool:
    """Only a full parse counts values. With no alias, each needs one of these characters."""
    most = limits.YAML_VALUES - len(text) // 32
    return len(text) > most and sum(map(text.count, ",:?-[{")) > most


def _pieces(text: str) -> list[tuple[int, str]]:
    """(first line, text) from each line that starts in column 0; empty if that is unsafe."""
    starts = [match.start() for match in _ITEM_START.finditer("\n" + text)]
    if any(character in text for character in _ENTANGLING_CHARACTERS) or any(
        text.startswith(_ENTANGLING_STARTS, start) for start in starts
    ):
        return []
    opening = text[: starts[0]].split("\n") if starts else []
    if not opening or not all(o.isprintable() and o.lstrip(" ")[:1] in "#" for o in opening):
        return []
    pieces, line = [], text.count("\n", 0, starts[0]) + 1
    for start, end in pairwise([*starts, len(text)]):
        pieces.append((line, text[start:end]))
        line += text.count("\n", start, end)
    return pieces


def _steps(document: Document) -> list[Any]:
    data = document.data
    if document.has_anchors or document.duplicates or not isinstance(data, dict | list):
        return []
    return list(data) if isinstance(data, dict) else list(range(len(data)))


def _reusable(known: Document | None) -> dict[str, tuple[Any, int]]:
    """By its text: each item as a file of its own, and the line where `known.lines` has it."""
    if not (known and (steps := _steps(known))):
        return {}
    data, pieces = known.data, _pieces(known.text)
    if [known.lines[id(data)][step] for step in steps] != [line for line, _ in pieces]:
        return {}
    return {
        piece: (
            [data[step]] if isinstance(data, list) else {step: data[step]},
            line - known.shifts.get(step, 0),
        )
        for (line, piece), step in zip(pieces, steps, strict=True)
    }


def _parsed_alone(piece: str, lines: dict[int, Any]) -> Any:
    document = parse_yaml(piece, "")
    steps = _steps(document)
    lines.update(document.lines)
    return document.data if steps and document.line(steps) == 1 else None


def _from_pieces(text: str, file: str, known: Document | None) -> Document | None:
    reusable = _reusable(known)
    lines = dict(known.lines) if known and reusable else {}
    reader, kinds = LineReader(lines), set()
    items: dict[Any, Any] = {}
    starts, shifts = {}, {}
    for line, piece in _pieces(text):
        alone, seen_at = reusable[piece] if piece in reusable else (reader.read(piece, line), line)
        if alone is None:
            alone, seen_at = _parsed_alone(piece, lines), 1
        kinds.add(type(alone))
        if alone is None or len(alone) != 1 or len(kinds) > 1:
            return None
        [(key, value)] = alone.items() if isinstance(alone, dict) else [(len(items), alone[0])]
        if key in items:
            return None
        items[key], starts[key], shifts[key] = value, line, line - seen_at
    data = list(items.values()) if list in kinds else items
    lines[id(data)] = starts
    return Document(file, text, data, lines, shifts=shifts) if items else None
