"""The files and folders of the repository that a script's text names.

No script is evaluated, so this errs towards too many: any word that could be a path counts.
"""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from infx_actions.core.shell import parse_shell
from infx_actions.jobs.inputs.tree import PATH_CHARACTER, FileTree

_SHELL_FILES = (".sh", ".bash", ".slurm", ".sbatch")
_SHELL_FIRST_LINE = re.compile(r"#!.*\b(?:ba)?sh\b")
# In Python, YAML and the like. After code, a `#` with a quote behind it may stand in a string.
_COMMENT = re.compile(r"""(?m)^[ \t]*#.*| # [^"'#\n]*$""")
# Advice for people, which names files that the job never opens.
_ADVICE = re.compile(r"(?i)(?:warning|error|fatal):")
# `${NAME:-default}` is left alone, so that its default is read as a word.
_VARIABLE = re.compile(r"\$\w+|\$\{\w+(?:[%#/^,][^{}]{0,100})?\}|\{\w+\}")
_DEFAULT = re.compile(r"\$\{\w+:?[-=+]")
_WORD = re.compile(f"{PATH_CHARACTER}+")
_MODULE_OPTION = re.compile(r"(?<!\S)-m[ \t]+([A-Za-z_][\w.]*)")
_IMPORT = re.compile(r"(?m)^[ \t]*import[ \t]+([\w., \t]+)")
_FROM_IMPORT = re.compile(r"(?m)^[ \t]*from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^()]*|.*)")
_LONGEST_PATH = 400


class Mentions(NamedTuple):
    # Files and links that are named in full.
    exact: set[str]
    # Folders, and files that fit a name with a variable in it.
    loose: set[str]


class _Places(NamedTuple):
    """The folders that a path may start from."""

    beside: str
    project: str
    root: str = ""


def without_comments(text: str, path: str) -> str:
    return parse_shell(text).code() if _is_shell(text, path) else _COMMENT.sub("", text)


def _is_shell(text: str, path: str) -> bool:
    return path.endswith(_SHELL_FILES) or bool(_SHELL_FIRST_LINE.match(text))


def _without_comments_and_advice(text: str, path: str) -> str:
    if not _is_shell(text, path):
        return without_comments(text, path)
    script = parse_shell(text)
    messages = (command for command in script.commands if command.only_prints)
    code = script.code(m for m in messages if _ADVICE.match(" ".join(m.words[1:])))
    # A here-document or a quote may hold a program with comments of its own.
    return re.sub(r"(?m)^[ \t]*#.*", "", code)


def mentions(tree: FileTree, text: str, file: str, project_folder: str) -> Mentions:
    """What the text of `file` names. `file` is empty for a value of a config."""
    code = _without_comments_and_advice(text, file)
    folder = posixpath.dirname(file) if file else project_folder
    places = _Places(folder, project_folder)
    masked = _VARIABLE.sub("*", code)
    # Quotes may stand within one path, or between two.
    words = _words(tree, masked) | _words(tree, _DEFAULT.sub(" ", masked).replace('"', ""))
    found, unplaced = Mentions(set(), set()), []
    for word in words:
        parts = [part for part in word.split("/") if part not in ("", ".")]
        is_path = "/" in word or "." in word or word in tree.by_name
        if not (is_path and parts) or len(word) > _LONGEST_PATH:
            continue
        if "*" in parts[-1]:
            if "/" in word:
                found.loose.update(_made_at_run_time(tree, parts, places))
        elif reached := _ends_of(tree, parts, places):
            found.exact.update(path for path in reached if path in tree.entries)
            # A folder's name alone is too often a plain word.
            if "/" in word:
                found.loose.update(p for p in reached if p in tree.folders and p not in places)
        elif "." in parts[-1]:
            unplaced.append(parts)
    entered = tuple(f"{path}/" for path in found.loose)
    for parts in unplaced:
        anywhere = _ending_so(tree, parts)
        found.exact.update([path for path in anywhere if path.startswith(entered)] or anywhere)
    for module in set(_modules(code)):
        found.exact.update(_module_files(tree, module, places))
    return found


def _words(tree: FileTree, code: str) -> set[str]:
    """A name of the repository such as `prompts (1).jsonl` is also read as one word."""
    words, unescaped = set(_WORD.findall(code)), code.replace("\\", "")
    if odd := [re.escape(name) for name in tree.odd_names if name in unescaped]:
        words.update(re.findall(f"(?:{'|'.join(odd)}|{PATH_CHARACTER})+", unescaped))
    return words


def _made_at_run_time(tree: FileTree, parts: list[str], places: _Places) -> Iterator[str]:
    """For `patches/$MODEL.diff`, the files of that form. For `patches/$NAME`, the folder."""
    *folder_parts, name = parts
    folders = _ends_of(tree, folder_parts, places)
    if name.endswith(("*", ".")):
        yield from (folder for folder in folders if folder not in places)
    else:
        for folder in folders or [places.beside]:
            yield from _files_like(tree, folder, name)


def _ending_so(tree: FileTree, parts: list[str]) -> list[str]:
    """Files below a folder that only the job knows, as in `$HELPERS/start.sh`."""
    known = "/".join(parts).rpartition("*/")[2].replace("../", "")
    return [path for path in tree.by_name.get(parts[-1], ()) if f"/{path}".endswith(f"/{known}")]


def _ends_of(tree: FileTree, parts: list[str], places: _Places) -> list[str]:
    """Where the longest end of a path leads. Its start may be a mount, such as `/workspace`."""
    for start in range(len(parts)):
        # One name after an unknown folder, as in `/logs/agentic`, is no folder beside the script.
        is_stray = 0 < start == len(parts) - 1 and "*" not in parts[start - 1]
        found: list[str] = []
        for place in dict.fromkeys(places):
            destination = tree.follow(posixpath.join(place, *parts[start:]))
            found += destination.links
            if destination.path is None:
                continue
            if not (is_stray and destination.path in tree.folders and place != places.project):
                found.append(destination.path)
        if found:
            return found
    return []


def _files_like(tree: FileTree, folder: str, name: str) -> Iterator[str]:
    for path in tree.folders.get(folder, ()):
        parent, own_name = posixpath.split(path)
        if parent == folder and fnmatchcase(own_name, name):
            yield path


def _modules(code: str) -> Iterator[str]:
    for module in _MODULE_OPTION.findall(code):
        yield f"{module}.__main__"
    for names in _IMPORT.findall(code):
        yield from re.findall(r"[\w.]+", names)
    for module, names in _FROM_IMPORT.findall(code):
        package = module if module.endswith(".") else f"{module}."
        yield module
        yield from (package + name for name in re.findall(r"\w+", names))


def _module_files(tree: FileTree, module: str, places: _Places) -> Iterator[str]:
    """A Python module's file, and those of the packages around it."""
    name = module.lstrip(".")
    roots = set(places)
    if dots := len(module) - len(name):
        roots = {posixpath.join(places.beside, *[".."] * (dots - 1))}
    for root in roots:
        path = root
        for part in name.split("."):
            path = posixpath.normpath(posixpath.join(path, part))
            files = (f"{path}.py", f"{path}/__init__.py")
            yield from (file for file in files if file in tree.entries)
