"""What a recipe, script or config tells an engine, in one form for every rule."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from infx_actions.core.findings import Finding, Level
from infx_actions.core.shell import SimpleCommand
from infx_actions.core.text import shorten


class Setting(NamedTuple):
    """A flag, variable or key with its value. A bare flag has the value `true`."""

    file: str
    line: int
    written: str
    value: str
    # The setting or key that it stands in, such as `speculative-config`.
    parent: str = ""
    # `prefill`, `decode`, or empty.
    role: str = ""

    @property
    def is_literal(self) -> bool:
        """Whether the value is written out: no variable, command output or `printf` placeholder."""
        return not re.search(r"[$`]|^%[\d.]*[a-z]", self.value)

    @property
    def number(self) -> float | None:
        return float(self.value) if re.fullmatch(r"-?\d{1,9}(\.\d*)?", self.value) else None

    def __str__(self) -> str:
        return quoted(self.written if self.value == "true" else f"{self.written}={self.value}")

    def finding(self, rule: str, level: Level, message: str, cause: str = "") -> Finding:
        """A finding at this setting. Its value is part of the cause, so another is a new fault."""
        cause = f"{cause} {self.value}".lstrip()
        return Finding(rule, level, self.file, self.line, message, self.written, cause)


class ScriptLine(NamedTuple):
    """One logical line of a script, without its comments and messages."""

    file: str
    line: int
    text: str
    # With the values of the variables that the script sets.
    expanded: str
    # The commands that start in it, messages included. A here-document's lines have none.
    commands: tuple[SimpleCommand, ...] = ()


class Edit(NamedTuple):
    """A place that changes the installed engine, or may."""

    file: str
    line: int
    text: str
    certain: bool
    # The diff or program that says what is changed.
    content: str = ""
    # The name of the script that it runs.
    script: str = ""


class Statements(NamedTuple):
    settings: tuple[Setting, ...] = ()
    commands: tuple[ScriptLine, ...] = ()
    edits: tuple[Edit, ...] = ()


def joined(parts: Iterable[Statements]) -> Statements:
    parts = list(parts)
    return Statements(
        tuple(setting for part in parts for setting in part.settings),
        tuple(command for part in parts for command in part.commands),
        tuple(edit for part in parts for edit in part.edits),
    )


def plain_name(name: str) -> str:
    """A name in the one spelling that rules compare: `a-b` for `--a_b` and for `A_B`."""
    return name.lstrip("-").replace("_", "-").lower()


def quoted(text: str) -> str:
    return f"`{shorten(' '.join(text.split()).replace('`', chr(39)), 160)}`"


@cache
def is_named(name: str, parent: str, patterns: tuple[str, ...]) -> bool:
    """Whether a pattern matches the name, alone or as `parent.name`."""
    names = [plain_name(name), *([f"{plain_name(parent)}.{plain_name(name)}"] if parent else [])]
    return any(fnmatchcase(each, plain_name(pattern)) for each in names for pattern in patterns)
