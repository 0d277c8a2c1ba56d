"""A script's variables, folder and clones, as far as reading from top to bottom can tell."""

import posixpath
import re

from infx_actions.checks.lint.patching.places import INSTALLED, Places
from infx_actions.checks.lint.patching.python_edits import LOCATOR
from infx_actions.checks.lint.patching.tools import cloned
from infx_actions.checks.lint.reading.statements import Edit
from infx_actions.checks.lint.reading.variables import Variables
from infx_actions.core.shell import SimpleCommand

_FOLDER_LOOKUP = re.compile(r"[$`]\(?\s*(?:find|ls|dirname|realpath|readlink|echo|cd)\s")

# By function: the installed paths that it is called with, as `$1`, `$2` and so on.
Arguments = dict[str, dict[str, str]]


class ShellState:
    def __init__(self, places: Places, arguments: Arguments | None = None) -> None:
        self.places = places
        self.arguments = arguments or {}
        self.variables = Variables()
        self.folder = ""
        # Where `popd` and the end of a subshell lead back to.
        self.earlier_folders: list[str] = []
        # The repository that was cloned into each folder.
        self.clones: dict[str, str] = {}
        self.function = ""
        self.functions: set[str] = set()
        # Those that ask where a package is installed.
        self.locating_functions: set[str] = set()
        # The lines that ask where the engine is.
        self.lookups: list[Edit] = []

    def _enter_function_of(self, simple: SimpleCommand) -> None:
        if simple.function != self.function:
            for position in self.arguments.get(self.function, ()):
                self.variables.pop(position, None)
            self.function = simple.function
            self.variables.update(self.arguments.get(self.function, {}))
        if self.function:
            self.functions.add(self.function)
            code = f"{simple} {simple.heredoc}"
            if LOCATOR.search(code) and not self.places.is_harness(code):
                self.locating_functions.add(self.function)

    def follow(self, simple: SimpleCommand, file: str) -> None:
        """Take in the next command of the script."""
        self._enter_function_of(simple)
        for name, value in simple.assignments:
            self._assign(name, value, file, simple.line)
        match [simple.program, *simple.operands]:
            case ["for", name, "in", first, *_]:
                self._assign(name, first, file, simple.line)
            case ["cd", folder, *_]:
                self.folder = self.path(folder)
            case ["cd"]:
                self.folder = ""
            case ["pushd", folder, *_]:
                self.earlier_folders.append(self.folder)
                self.folder = self.path(folder)
            case ["("]:
                self.earlier_folders.append(self.folder)
            case ["popd" | ")"] if self.earlier_folders:
                self.folder = self.earlier_folders.pop()
            case ["git", "clone", *_]:
                address, folder = map(self.variables.expand, cloned(simple))
                self.clones[self.path(folder)] = address
            case [name, *_] if name in self.functions:
                for position, word in enumerate(simple.words[1:], 1):
                    if self.places.is_installed(path := self.variables.expand(word)):
                        self.arguments.setdefault(name, {})[str(position)] = path

    def _assign(self, name: str, value: str, file: str, line: int) -> None:
        text = self.variables.expand(value)
        if text.startswith(("$(", "`")):
            called = text.lstrip("$(` ").partition(" ")[0].rstrip(")`")
            locates = called in self.locating_functions or LOCATOR.search(text)
            if locates and not self.places.is_harness(text):
                if self.places.names_engine(text):
                    self.lookups.append(Edit(file, line, f"{name}={value}", False))
                text = f"{INSTALLED}/{name}"
            elif not _FOLDER_LOOKUP.match(text):
                # Any other output is no path that can be known here.
                text = f"${name}"
            elif any(map(self.places.is_installed, re.split(r"[\s()]", text))):
                text = f"{INSTALLED}/{name}"
        self.variables.assign(name, text.strip("()") if text.startswith("(") else text)

    def path(self, word: str) -> str:
        path = self.variables.expand(word)
        if path.startswith(("$(", "`")) and LOCATOR.search(path):
            return path if self.places.is_harness(path) else f"{INSTALLED}/{path[-80:]}"
        if not path.startswith(("$", "~")):
            path = posixpath.join(self.folder[-400:], path)
        return posixpath.normpath(path)

    def repository_of(self, path: str) -> str:
        """The address that the folder, or one above it, was cloned from."""
        while path.strip("/") and path not in self.clones:
            path = posixpath.dirname(path)
        return self.clones.get(path, "")
