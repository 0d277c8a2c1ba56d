"""Parsed YAML that remembers where each value stood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from infx_actions.core.findings import Finding, Level

KeyPath = tuple[str | int, ...]


class Duplicate(NamedTuple):
    path: KeyPath
    first_line: int
    line: int


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """A parsed YAML file, with the line of each value.

    `data` holds JSON types only, and must not be changed: aliases and revisions share it.
    """

    file: str
    text: str
    data: Any
    # For each mapping or list, by its id, the line of each key or item.
    lines: dict[int, Any]
    duplicates: tuple[Duplicate, ...] = ()
    # Whether some repeated key has two different values.
    lost_a_value: bool = False
    # By line, what to add to a fault that a no-break space or the like may have caused.
    odd_spaces: Mapping[int, str] = field(default_factory=dict)

    def line(self, path: Sequence[str | int] = ()) -> int:
        """The line of the value at `path`, or of its nearest ancestor that exists."""
        value, line = self.data, 1
        for step in path:
            try:
                line = self.lines[id(value)][step]
                value = value[step]
            except (LookupError, TypeError):
                break
        return line

    def finding(
        self,
        rule: str,
        path: Sequence[str | int],
        message: str,
        level: Level = "error",
        *,
        subject: str = "",
        cause: str = "",
    ) -> Finding:
        line = self.line(path)
        if rule == "schema" and line in self.odd_spaces:
            message = f"{message} {self.odd_spaces[line]}"
        return Finding(rule, level, self.file, line, message, subject, cause)

    def duplicate_findings(self, under: KeyPath = ()) -> list[Finding]:
        return [
            Finding(
                "duplicate-key",
                "error",
                self.file,
                line,
                f"`{path[-1]}` stands on line {first_line} and again on line {line}, so one is "
                "lost. Remove or rename one; if a new list item starts here, give it its `- `.",
                subject=str(path[0]),
                cause=dotted(path),
            )
            for path, first_line, line in self.duplicates
            if path[: len(under)] == under
        ]


def dotted(path: Sequence[str | int]) -> str:
    """The keys of a path without its list positions, which shift when an item is added."""
    return ".".join(step for step in path if isinstance(step, str))


def dig(value: object, *keys: str) -> Any:
    """The value below nested mappings, or None."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
