"""YAML to JSON-shaped data with positions, in one pass over libyaml's events.

Building from events is twenty times faster than `yaml.safe_load`, and lets us refuse a hostile
file before it is expanded.
"""

from collections.abc import Callable
from typing import Any

import yaml
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamEndEvent,
)

from infx_actions.core import limits
from infx_actions.core.document import Document, Duplicate
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.odd_spaces import odd_space_hints
from infx_actions.core.yaml_errors import syntax_error, too_deep
from infx_actions.core.yaml_scalars import plain_value

_STANDARD_TAGS = {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")
}


def load_yaml(data: bytes, file: str) -> Document:
    """Parse a file. Repeated keys are recorded, not refused: see `duplicate_findings`."""
    return parse_yaml(decode(data, file), file)


def parse_yaml(text: str, file: str, read_bare: Callable[[str], Any] = plain_value) -> Document:
    """Parse a file's text. `read_bare` gives the value of a scalar that has no quotes."""
    try:
        builder = _Builder(file, yaml.CSafeLoader(text).get_event, _PlainValues(read_bare))
        data = builder.stream()
    except yaml.YAMLError as error:
        raise syntax_error(file, text, error) from None
    duplicates, hints = tuple(builder.duplicates), odd_space_hints(text)
    return Document(file, text, data, builder.lines, duplicates, builder.lost_a_value, hints)


class _PlainValues(dict[str, Any]):
    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def __missing__(self, text: str) -> Any:
        value = self[text] = self._read(text)
        return value


class _Builder:
    def __init__(self, file: str, next_event: Callable[[], Any], plain: _PlainValues) -> None:
        self.file = file
        self.next_event = next_event
        self.lines: dict[int, Any] = {}
        self.duplicates: list[Duplicate] = []
        self.lost_a_value = False
        # name -> (value, how many values it holds, how deep it nests)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.plain = plain
        self.path: list[str | int] = []
        self.values = 0
        self.deepest = 0

    def stream(self) -> Any:
        data = None
        while type(event := self.next_event()) is not StreamEndEvent:
            if type(event) is DocumentStartEvent:
                value = self.node(self.next_event())
                if data is not None and value is not None:
                    raise self.fault(event, "A second YAML document starts here. Remove the `---`.")
                data = data if value is None else value
        return data

    def node(self, event: Any) -> Any:
        if type(event) is AliasEvent:
            return self.alias(event)
        if event.tag is not None and event.tag not in _STANDARD_TAGS:
            message = f"The tag `{event.tag}` is not supported. Quote text that starts with `!`."
            raise self.fault(event, message)
        if event.anchor is None:
            return self.content(event)
        values, outer_deepest, self.deepest = self.values, self.deepest, len(self.path)
        self.anchors.pop(event.anchor, None)
        value = self.content(event)
        self.anchors[event.anchor] = (value, self.values - values, self.deepest - len(self.path))
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def content(self, event: Any) -> Any:
        kind = type(event)
        if kind is MappingStartEvent:
            self.grow(event, 1, 1)
            return self.mapping()
        if kind is SequenceStartEvent:
            self.grow(event, 1, 1)
            return self.sequence()
        self.grow(event, 1 + len(event.value) // 32, 0)
        is_text = event.tag.endswith(":str") if event.tag else event.style
        return event.value if is_text else self.plain[event.value]

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.fault(
                event,
                f"`*{event.anchor}` names no finished anchor above it. "
                "Define the anchor first, or put quotes around text that starts with `*`.",
            )
        value, values, depth = self.anchors[event.anchor]
        self.grow(event, values, depth)
        return value

    def mapping(self) -> dict[str, Any]:
        result: dict[str, Any] = {}
        lines: dict[str, int] = {}
        self.lines[id(result)] = lines
        merges = []
        next_event, plain, path = self.next_event, self.plain, self.path
        while type(event := next_event()) is not MappingEndEvent:
            simple = type(event) is ScalarEvent and event.anchor is None
            key, line = event.value if simple else self.unusual_key(event), event.start_mark.line
            inner = next_event()
            # Most values are short and bare; sparing them three calls halves the time.
            if type(inner) is ScalarEvent and inner.anchor is inner.tag is None:
                value = inner.value if inner.style else plain[inner.value]
                self.values += 1 + len(inner.value) // 32
            else:
                path.append(key)
                value = self.node(inner)
                path.pop()
            if key == "<<" and simple and not event.style:
                merges.append((event, value))
                continue
            if key in lines:
                self.lost_a_value |= result[key] != value
                self.duplicates.append(Duplicate((*path, key), lines[key], line + 1))
            result[key], lines[key] = value, line + 1
            if self.values > limits.YAML_VALUES:
                self.grow(event, 0, 0)
        for event, value in merges:
            self.merge(event, value, result)
        return result

    def unusual_key(self, event: Any) -> str:
        key = self.node(event)
        if not isinstance(key, str):
            raise self.fault(event, "A key must be text. Put quotes around text like `{{x}}`.")
        return key

    def merge(self, event: Any, value: Any, result: dict[str, Any]) -> None:
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise self.fault(event, "`<<` merges mappings only. Give it an alias of one.")
            for key in source:
                if key not in result:
                    result[key] = source[key]
                    self.lines[id(result)][key] = self.lines[id(source)][key]

    def sequence(self) -> list[Any]:
        result: list[Any] = []
        lines: list[int] = []
        self.lines[id(result)] = lines
        while type(event := self.next_event()) is not SequenceEndEvent:
            lines.append(event.start_mark.line + 1)
            if type(event) is ScalarEvent and event.anchor is event.tag is None:
                result.append(event.value if event.style else self.plain[event.value])
                self.values += 1 + len(event.value) // 32
                if self.values > limits.YAML_VALUES:
                    self.grow(event, 0, 0)
            else:
                self.path.append(len(result))
                result.append(self.node(event))
                self.path.pop()
        return result

    def grow(self, event: Any, values: int, depth: int) -> None:
        self.values += values
        if len(self.path) + depth > self.deepest:
            self.deepest = len(self.path) + depth
            if self.deepest > limits.NESTING:
                raise too_deep(self.file, event.start_mark.line + 1)
        if self.values > limits.YAML_VALUES:
            message = (
                f"With its aliases expanded the file holds more than {limits.YAML_VALUES:,} "
                "values, which is the limit. Split it, or use fewer nested aliases."
            )
            raise self.fault(event, message, "limit")

    def fault(self, event: Any, message: str, rule: str = "yaml-syntax") -> InputError:
        return InputError.at(rule, self.file, event.start_mark.line + 1, message)
