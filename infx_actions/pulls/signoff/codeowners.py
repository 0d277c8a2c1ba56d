"""CODEOWNERS by GitHub's rules, which differ from gitignore's: no `!`, no `[a-z]`, a flat `/*`."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from infx_actions.core.files import decode
from infx_actions.core.revisions import Revision
from infx_actions.core.text import listing

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[\w.+-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_UNSUPPORTED_PATTERN = re.compile(r"^!|^\\#|[][]|\*\*\*")
# An owner where the pattern belongs, or joined to it: a line break too many, or a space too few.
_OWNER_IN_PATTERN = re.compile(r"(?<!/)@[\w-]+(/[\w-]+)?,?$")
# GitHub takes these as part of a file's name, so the line would own nothing, in silence.
_MISTYPED_PATTERN = re.compile(
    r"""
      ^\./ | \w\\\w          # a path as a shell or Windows writes it
    | ^-$ | :$ | ["`\u200b]  # left over from YAML, Markdown or a web page
    | ,$ | ,.*/ | \{.*,      # several paths in one pattern
    """,
    re.VERBOSE,
)
_BAD_PATTERNS = (_UNSUPPORTED_PATTERN, _OWNER_IN_PATTERN, _MISTYPED_PATTERN)


class Rule(NamedTuple):
    pattern: str
    owners: tuple[str, ...]
    line: int

    @property
    def is_catch_all(self) -> bool:
        return self.pattern in ("*", "**", "/**", "**/*")

    def matches(self, path: str) -> bool:
        parts, names = path.split("/"), self.pattern.strip("/").split("/")
        if "/" not in self.pattern.rstrip("/"):
            names = ["**", *names]
        if names[-1] == "**":
            names = [*names, "*"]
        # How many parts of the path the names so far can have taken.
        taken = {0}
        for name in names:
            if name == "**":
                taken = set(range(min(taken, default=len(parts) + 1), len(parts) + 1))
            else:
                taken = {n + 1 for n in taken if n < len(parts) and fnmatchcase(parts[n], name)}
        if self.pattern.endswith("/"):
            return any(n < len(parts) for n in taken)
        return len(parts) in taken if self.pattern.endswith("/*") else bool(taken)


class CodeOwners(NamedTuple):
    rules: tuple[Rule, ...]
    # The lines that cannot be read, each with a pattern for the paths that it may be meant for.
    invalid: tuple[Rule, ...]

    @property
    def skipped(self) -> tuple[int, ...]:
        return tuple(rule.line for rule in self.invalid)

    @property
    def skipped_note(self) -> str:
        lines = f"{'lines' if self.skipped[1:] else 'line'} {listing(self.skipped, 5)}"
        return f"Skipped as invalid, as on GitHub: CODEOWNERS {lines}." if self.skipped else ""

    def rule_for(self, path: str) -> Rule | None:
        """The last rule that matches. It may name no owner, which leaves the path unowned."""
        return next((rule for rule in reversed(self.rules) if rule.matches(path)), None)

    def invalid_line_for(self, path: str) -> int | None:
        """An invalid line that might decide who owns the path, were it mended."""
        rule = self.rule_for(path)
        later = (other for other in self.invalid if not rule or other.line > rule.line)
        return next((other.line for other in later if other.matches(path)), None)

    @property
    def everyone(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner for rule in self.rules for owner in rule.owners))


def parse_codeowners(text: str) -> CodeOwners:
    """The rules of a CODEOWNERS file.

    GitHub skips a line that it cannot read. Here it also leaves its paths in doubt.
    """
    rules, invalid = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"(?:\\.|\S)+", re.split(r"(?:^|\s)#", line)[0])
        if not words:
            continue
        pattern, owners = words[0].replace("\\ ", " "), tuple(words[1:])
        if any(bad.search(pattern) for bad in _BAD_PATTERNS):
            invalid.append(Rule(_readable_start(pattern), (), number))
        elif not all(map(_OWNER.fullmatch, owners)):
            invalid.append(Rule(pattern, (), number))
        else:
            rules.append(Rule(pattern, owners, number))
    return CodeOwners(tuple(rules), tuple(invalid))


def _readable_start(pattern: str) -> str:
    """The folder that an unreadable pattern starts with, or else every path."""
    folder = re.match(r"[\w./-]*\w/", pattern.removeprefix("./"))
    return folder[0] if folder else "*"


def read_codeowners(revision: Revision) -> CodeOwners | None:
    for path in LOCATIONS:
        if (data := revision.read(path)) is not None:
            return parse_codeowners(decode(data, path))
    return None
