"""CODEOWNERS by GitHub's rules, which differ from gitignore's: no `!`, no `[a-z]`, a flat `/*`."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from infx_actions.core.files import decode
from infx_actions.core.revisions import Revision
from infx_actions.core.text import listing

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")


class Rule(NamedTuple):
    pattern: str
    owners: tuple[str, ...]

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
    # The numbers of the lines that cannot be read.
    skipped: tuple[int, ...]

    @property
    def skipped_note(self) -> str:
        lines = f"{'lines' if self.skipped[1:] else 'line'} {listing(self.skipped, 5)}"
        return f"Skipped as invalid, as on GitHub: CODEOWNERS {lines}." if self.skipped else ""

    def rule_for(self, path: str) -> Rule | None:
        """The last rule that matches. It may name no owner, which leaves the path unowned."""
        return next((rule for rule in reversed(self.rules) if rule.matches(path)), None)

    @property
    def everyone(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner for rule in self.rules for owner in rule.owners))


def parse_codeowners(text: str) -> CodeOwners:
    """GitHub skips a line that it cannot read, and so does this."""
    rules, skipped = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"(?:\\.|\S)+", re.split(r"(?:^|\s)#", line)[0])
        if not words:
            continue
        if re.search(r"^!|^\\#|[][]", words[0]) or not all(map(_OWNER.fullmatch, words[1:])):
            skipped.append(number)
        else:
            rules.append(Rule(words[0].replace("\\ ", " "), tuple(words[1:])))
    return CodeOwners(tuple(rules), tuple(skipped))


def read_codeowners(revision: Revision) -> CodeOwners | None:
    for path in LOCATIONS:
        if (data := revision.read(path)) is not None:
            return parse_codeowners(decode(data, path))
    return None
