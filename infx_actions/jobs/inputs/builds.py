"""The folders that a script hands whole to a build tool, as `docker build .` does."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from infx_actions.jobs.inputs.tree import PATH_CHARACTER, FileTree

_WORD = re.compile(f"{PATH_CHARACTER}+")
# Options, and in Python the quotes and commas of a list, may stand between a tool and its verb.
_THEN = r"""\b[^\n;|&]{0,200}?[\s"']"""
_CONTAINER_BUILD = re.compile(
    rf"\b(?:docker|podman|buildah|nerdctl){_THEN}(?:build|bake|bud|--build)(?![\w/.-])(.*)"
)


class _Builder(NamedTuple):
    command: re.Pattern[str]
    # A folder with one of these files is something that the command could build.
    manifests: tuple[str, ...]


_BUILDERS = (
    _Builder(
        re.compile(rf"\b(?:pip3?|uv){_THEN}(?:install|wheel|sync)\b[^\n;|&]*?(?:-e|\s\.|/)"),
        ("pyproject.toml", "setup.py"),
    ),
    _Builder(re.compile(r"\buv[\s\"',]+(?:run|sync|build)\b"), ("pyproject.toml",)),
    _Builder(re.compile(r"(?m)(?:^|[;&|(\"'])[ \t]*make\b"), ("Makefile", "GNUmakefile")),
    _Builder(re.compile(r"\bcmake\b"), ("CMakeLists.txt",)),
    _Builder(re.compile(rf"\bcargo{_THEN}(?:build|run|install)\b"), ("Cargo.toml",)),
    _Builder(re.compile(r"\bgo[\s\"',]+(?:build|run|install)\b"), ("go.mod",)),
    _Builder(re.compile(rf"\bbazel(?:isk)?{_THEN}(?:build|run)\b"), ("MODULE.bazel", "WORKSPACE")),
)


def built_folders(tree: FileTree, code: str, beside: str, project: str) -> set[str]:
    """The folders that a script's builds may read.

    `beside` is the script's own folder. Nothing is evaluated, so this errs towards too many.
    """
    code = code.replace("\\\n", " ")
    found = set()
    for build in _CONTAINER_BUILD.finditer(code):
        found.add(_context(tree, build[1], project))
    for builder in _BUILDERS:
        manifests = [path for name in builder.manifests for path in tree.by_name.get(name, ())]
        if manifests and builder.command.search(code):
            found.update(_named_folders(map(posixpath.dirname, manifests), code, beside, project))
    return found


def _context(tree: FileTree, arguments: str, project: str) -> str:
    """The last argument, if it is plainly a folder. Anything else could be the whole repository."""
    last = re.split(r"[;|&<>]", arguments)[0].split()[-1:]
    word = last[0].strip("\"'") if last else ""
    is_option_value = re.search(rf"(?<!\S)-[\w-]+\s+\S*{re.escape(word)}\S*\s*$", arguments)
    if _WORD.fullmatch(word) and not is_option_value:
        folder = posixpath.normpath(posixpath.join(project, word))
        if folder in tree.folders:
            return folder
    return ""


def _named_folders(folders: Iterable[str], code: str, beside: str, project: str) -> Iterator[str]:
    """Those in which the command may run: around the script or the project, or named in it."""
    names = {name for word in _WORD.findall(code) for name in word.split("/")}
    for folder in folders:
        is_around = any(f"/{place}/".startswith(f"/{folder}/") for place in (beside, project))
        if not folder or is_around or posixpath.basename(folder) in names:
            yield folder
