"""The one type for anything a check has to say."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Level = Literal["error", "warning", "notice"]
LEVELS: tuple[Level, ...] = ("error", "warning", "notice")


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault or remark. The message gives the cause, then the remedy."""

    rule: str
    level: Level
    file: str
    line: int
    message: str
    # Code tells findings apart by these two, since a message may be reworded. The subject is the
    # thing at fault, such as a config's key. The cause tells one subject's faults of a rule apart.
    subject: str = field(default="", compare=False)
    cause: str = field(default="", compare=False)

    @property
    def identity(self) -> tuple[str, str, str]:
        """A key that is equal for one fault in two revisions, whatever its line and wording."""
        return self.rule, self.subject, self.cause

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return f"{place}{self.level}: {self.message} [{self.rule}]"

    def to_json(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "level": self.level,
            "file": self.file,
            "line": self.line,
            "message": self.message,
        }

    def at_most_warning(self, reason: str = "") -> "Finding":
        if self.level != "error":
            return self
        return replace(self, level="warning", message=f"{self.message} {reason}".rstrip())


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level == "error"]


def with_levels(findings: Iterable[Finding], levels: Mapping[str, Level]) -> list[Finding]:
    """Give findings the levels that the settings choose for their rules."""
    return [replace(f, level=levels[f.rule]) if f.rule in levels else f for f in findings]


def in_reading_order(findings: Iterable[Finding]) -> list[Finding]:
    """Gravest first, then by position, each once."""
    return sorted(dict.fromkeys(findings), key=lambda f: (LEVELS.index(f.level), f.file, f.line))
