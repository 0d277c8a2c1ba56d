"""Where launchers copy recipes to. `CONFIG_FILE=` names the copy, which may have another name."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

_ASSIGNMENT = re.compile(r"""\s*(?:export |local )?(\w+)=(["']?)([^\s"']*)\2\s*""")
_CONTINUATION = re.compile(r"\\(?:\r\n?|\n)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_COPY = re.compile(r"(?:^|[;&|]|\bthen\b|\bdo\b)\s*(?:cp|rsync|ln)\s([^;&|]*)")
_LONGEST_LINE = 2000


class Copy(NamedTuple):
    """A file or folder. `source` is below the recipe folder, and `target` below the launcher's."""

    source: str
    target: str

    def source_of(self, path: str) -> str | None:
        if path == self.target or path.startswith(f"{self.target}/"):
            return self.source + path.removeprefix(self.target)
        return None


def renaming_copies(script: str, folder: str) -> Iterator[Copy]:
    """The copies out of `folder` that change a path, whichever branch of the script they are in."""
    variables: dict[str, str] = {}

    def expanded(text: str) -> str:
        known = _VARIABLE.sub(lambda name: variables.get(name[1] or name[2], name[0]), text)
        return known[:_LONGEST_LINE]

    for line in _CONTINUATION.sub(" ", script).splitlines():
        if assignment := _ASSIGNMENT.fullmatch(line):
            variables[assignment[1]] = expanded(assignment[3])
        elif not line.lstrip().startswith("#"):
            for arguments in _COPY.findall(line[:_LONGEST_LINE]):
                copies = _copies(expanded(arguments), folder)
                yield from (copy for copy in copies if copy.source != copy.target)


def _copies(arguments: str, folder: str) -> Iterator[Copy]:
    try:
        words = shlex.split(arguments, comments=True)
    except ValueError:
        return
    paths = [word for word in words if not word.startswith("-")]
    target = paths and (_below(paths[-1], folder) or _below(paths[-1], "recipes"))
    for path in paths[:-1]:
        if target and (source := _below(path.removesuffix("/*"), folder)):
            yield Copy(source, target)
            # If the target is a folder that exists, the source goes inside it.
            if not any(re.fullmatch(r"-\w*T\w*|--no-target-directory", word) for word in words):
                yield Copy(source, f"{target}/{posixpath.basename(source)}")


def _below(path: str, folder: str) -> str:
    return f"/{posixpath.normpath(path)}".partition(f"/{folder}/")[2]
