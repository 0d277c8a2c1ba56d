"""Parsing another revision of a file, reusing every top-level item whose text is the same.

A change touches a few of hundreds of items, so this halves the cost of reading two revisions.
The result always equals a full parse, which is the fallback for anything unusual.
"""

import re
from itertools import pairwise
from typing import Any

from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.yaml_loader import parse_yaml

_ITEM_START = re.compile(r"\n(?=[^\s#])")
# Each of these can tie an item's meaning or line numbers to what stands around it.
_ENTANGLING_STARTS = ("---", "...", "%", "<<", "{", "[")
_ENTANGLING_CHARACTERS = "\x85\u2028\u2029\ufeff"


def reparse(text: str, file: str, known: Document) -> Document:
    if text == known.text and file == known.file:
        return known
    try:
        return _from_pieces(text, file, known) or parse_yaml(text, file)
    except InputError:
        return parse_yaml(text, file)


def _pieces(text: str) -> list[tuple[int, str]]:
    """(first line, text) from each line that starts in column 0; empty if that is unsafe."""
    starts = [match.start() for match in _ITEM_START.finditer("\n" + text)]
    if any(character in text for character in _ENTANGLING_CHARACTERS) or any(
        text.startswith(_ENTANGLING_STARTS, start) for start in starts
    ):
        return []
    if not starts or parse_yaml(text[: starts[0]], "").data is not None:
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


def _start(document: Document, step: Any) -> int:
    line: int = document.lines[id(document.data)][step]
    return line


def _from_pieces(text: str, file: str, known: Document) -> Document | None:
    steps, known_pieces, pieces = _steps(known), _pieces(known.text), _pieces(text)
    if not (steps and pieces) or [_start(known, s) for s in steps] != [n for n, _ in known_pieces]:
        return None
    by_text = {piece: step for (_, piece), step in zip(known_pieces, steps, strict=True)}
    # Past this, one full parse is quicker, and it counts the whole file against the limits.
    if sum(len(piece) for _, piece in pieces if piece not in by_text) > 200_000:
        return None
    is_list = isinstance(known.data, list)
    items: dict[Any, Any] = {}
    starts, shifts, lines = {}, {}, dict(known.lines)
    for line, piece in pieces:
        if piece in by_text:
            source, step = known, by_text.pop(piece)
        else:
            source = parse_yaml(piece, file)
            own = _steps(source)
            if len(own) != 1 or isinstance(source.data, list) != is_list or source.line(own) != 1:
                return None
            step = own[0]
            lines.update(source.lines)
        key = len(items) if is_list else step
        if key in items:
            return None
        items[key], starts[key] = source.data[step], line
        shifts[key] = line - _start(source, step) + source.shifts.get(step, 0)
    data = list(items.values()) if is_list else items
    lines[id(data)] = starts
    return Document(file, text, data, lines, shifts=shifts)
