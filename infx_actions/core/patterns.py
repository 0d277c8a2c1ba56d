"""Patterns of files, as `dispatch.inputs` and a config's `inputs` write them."""

import re
from collections.abc import Iterable
from fnmatch import translate

from infx_actions.core.project import Project

# Each doubles the forms of a pattern. Any further one stands for at least one folder.
_MOST_DOUBLE_STARS = 4


class Patterns:
    """A list of patterns of files.

    `*` also matches `/`, a folder stands for all below it, and a leading `!` excludes.
    """

    def __init__(self, project: Project, patterns: Iterable[str]) -> None:
        included, excluded = [], []
        for pattern in patterns:
            if pattern.startswith("!"):
                excluded.append(project.path(pattern.removeprefix("!")))
            else:
                included.append(project.path(pattern))
        # These may lead through a link, or into a submodule.
        self.exact_paths = [path for path in included if not re.search(r"[*?[]", path)]
        self._written = included
        self._included, self._excluded = _compiled(included), _compiled(excluded)

    def match(self, path: str) -> bool:
        return bool(self._included.match(path)) and not self._excluded.match(path)

    def reach(self, path: str) -> bool:
        """Also true for a submodule or a link that a pattern leads into: git sees one file."""
        inside = f"{path}/"
        return self.match(path) or any(pattern.startswith(inside) for pattern in self._written)


def _depths(pattern: str) -> list[str]:
    """`**/` may stand for no folder at all, as it does in an artifact's patterns."""
    first, *others = re.split(r"(?<![^/])\*\*/", pattern, maxsplit=_MOST_DOUBLE_STARS)
    forms = [first]
    for part in others:
        forms = [form + between + part for form in forms for between in ("", "*/")]
    return forms


def _compiled(patterns: list[str]) -> re.Pattern[str]:
    whole = [form for pattern in patterns for form in _depths("*" if pattern == "." else pattern)]
    forms = [translate(form) for pattern in whole for form in (pattern, f"{pattern}/*")]
    never = "(?!)"
    return re.compile("|".join(forms) or never)
