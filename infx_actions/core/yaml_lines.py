"""A quick reader for YAML in its plainest style: one key or item a line, and nothing clever.

Configs repeat most of their lines, and each distinct line is worked out once. Whatever is not
certain to mean the same to libyaml is declined, so this reader never explains a fault.
"""

import json
import re
from functools import lru_cache
from typing import Any

from infx_actions.core.yaml_scalars import plain_value

# Block and flow depth together stay far below the limit on nesting.
_DEEPEST = 16
_LINE = re.compile(r"( *)(- +)?(?:(\w[\w./+-]{0,200}):(?: +|$))?")
_QUOTED = re.compile(r"""(?:"([^"\\]*(?:\\["\\][^"\\]*)*)"|'([^']*)')(?: +#.*| *)""")
_FLOW_WORD = re.compile(r'"[^"\\]*"|([\w./][\w./+=-]{0,200})(: )?')


class _Declined(Exception):
    pass


# The column of its `- ` if it starts an item; the column of what follows; its key if it has one;
# its value; and whether the key has no value on this line, so that a block may follow.
_Line = tuple[int | None, int, str | None, Any, bool]


class LineReader:
    """`positions` gets what `Document.lines` needs, for all that is read."""

    def __init__(self, positions: dict[int, Any]) -> None:
        self._positions = positions
        self._seen: dict[str, _Line | None] = {}

    def read(self, text: str, first_line: int) -> Any:
        """The mapping or list that starts in column 0; None if the text is declined."""
        try:
            return self._read(text, first_line)
        except _Declined:
            return None

    def _read(self, text: str, first_line: int) -> Any:
        top: dict[str, Any] = {"": None}
        # The innermost container, its column and its lines; those around it wait in `outer`.
        holder: Any = top
        numbers: Any = {}
        kind: Any
        open_key: str | None = ""
        column, seen = -1, self._seen
        outer: list[tuple[Any, int, Any]] = []
        for number, written in enumerate(text.split("\n"), first_line):
            line = seen[written] if written in seen else self._learn(written)
            if line is None:
                continue
            dash, key_column, key, value, is_open = line
            kind, start = (dict, key_column) if dash is None else (list, dash)
            # A list may stand in the same column as its key.
            if open_key is not None and start + (kind is list) > column:
                outer.append((holder, column, numbers))
                holder[open_key] = kind()
                holder = holder[open_key]
                column, numbers = start, self._new_lines(holder, len(outer))
            while column > start or (column == start and kind is dict and type(holder) is list):
                holder, column, numbers = outer.pop()
            if column != start or not isinstance(holder, kind):
                raise _Declined
            open_key = key if is_open else None
            if kind is list:
                holder.append(value if key is None else {})
                numbers.append(number)
                if key is None:
                    continue
                outer.append((holder, column, numbers))
                holder, column = holder[-1], key_column
                numbers = self._new_lines(holder, len(outer))
            if key in holder:
                raise _Declined
            holder[key], numbers[key] = value, number
        return top[""]

    def _new_lines(self, holder: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise _Declined
        lines = self._positions[id(holder)] = type(holder)()
        return lines

    def _learn(self, written: str) -> _Line | None:
        start = _LINE.match(written)
        if not (start and written.isprintable()):
            raise _Declined
        indent, dash, key = start.groups()
        rest, line = written[start.end() :], None
        is_bare = rest[:1] in ("", "#")
        if key or (dash and not is_bare):
            column, value = len(indent + (dash or "")), None if is_bare else self._value(rest)
            line = (len(indent) if dash else None, column, key, value, is_bare)
        elif dash or not is_bare:
            raise _Declined
        self._seen[written] = line
        return line

    def _value(self, text: str) -> Any:
        if quoted := _QUOTED.fullmatch(text):
            inner = quoted[quoted.lastindex or 1]
            return json.loads(f'"{inner}"') if text[0] == '"' and "\\" in inner else inner
        text = text.partition(" #")[0].rstrip(" ")
        if text[0] in "[{":
            return self._forget_lines(_flow_value(text))
        if not (text[0].isalnum() or text[0] in "_./(") or ": " in text or text[-1] == ":":
            raise _Declined
        return plain_value(text)

    def _forget_lines(self, value: Any) -> Any:
        """Equal lines share one value, so all within it is placed at its key or dash."""
        if isinstance(value, dict | list):
            self._positions[id(value)] = {}
            for inner in value.values() if isinstance(value, dict) else value:
                self._forget_lines(inner)
        return value


def _flow_value(text: str) -> Any:
    """With its words quoted, a plain flow collection is JSON."""
    if _FLOW_WORD.sub("", text).strip("[]{}, ") or text.count("[") + text.count("{") > _DEEPEST:
        raise _Declined
    try:
        return _JSON.decode(_FLOW_WORD.sub(_as_json, text))
    except ValueError:
        raise _Declined from None


def _as_json(word: re.Match[str]) -> str:
    if word[1] is None:
        return word[0]
    return f'"{word[1]}":' if word[2] else _json_word(word[1])


@lru_cache(maxsize=1024)
def _json_word(text: str) -> str:
    # The spaces keep JSON from reading two words as one.
    return f" {json.dumps(plain_value(text))} "


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _Declined
    return mapping


_JSON = json.JSONDecoder(object_pairs_hook=_without_repeats)
