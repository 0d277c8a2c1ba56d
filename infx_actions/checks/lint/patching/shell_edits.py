"""What a script's commands do to the installed engine, following its variables and folders."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from infx_actions.checks.lint.patching.places import Places
from infx_actions.checks.lint.patching.python_edits import python_edit
from infx_actions.checks.lint.patching.shell_state import ShellState
from infx_actions.checks.lint.patching.tools import (
    cloned,
    destinations,
    edited_in_place,
    pip_arguments,
    project_name,
)
from infx_actions.checks.lint.reading.shell import read_script
from infx_actions.checks.lint.reading.statements import Edit, ScriptLine
from infx_actions.checks.lint.settings import LintSettings
from infx_actions.core.shell import SimpleCommand

_DEEPEST_NESTING = 3
_MESSAGES = ("echo", "printf", "log", "warn", "die", "say", "grep")
# These only name a file. The first is a bare assignment.
_IDLE = ("", "[", "[[", "test", "chmod")
_PYTHON = re.compile(r"(?i)python[\d.]*|\$\{?\w*(?:py|python\d?)(?:_bin|_exe)?\}?")
_SHELLS = ("bash", "sh")
_SOURCE_FILE = re.compile(r"\.(?:py|so|cu|cuh|h|hpp|cpp)$")
_NAMED_LIKE_A_PATCH = re.compile(
    r"(?<![\w.-])[\w.-]{0,80}(?:(?<![a-z])patch|rebuild)[\w.-]{0,80}\.(?:sh|py)\b"
    r"|(?:^|python3? |sh )\S{0,200}/patches/[\w.-]{1,80}\.(?:sh|py)\b"
)
_STARTUP_HOOK = re.compile(r"(?:site|user)customize\.py$")


class Grade(Enum):
    HARMLESS = 0
    POSSIBLE = 1
    CERTAIN = 2


def script_edits(commands: Sequence[ScriptLine], rules: LintSettings, places: Places) -> list[Edit]:
    grader = _Grader(rules, ShellState(places))
    edits = list(grader.read(commands, 0))
    if grader.state.arguments:
        # A function stands above its calls, so what it is given is known only now.
        again = _Grader(rules, ShellState(places, grader.state.arguments))
        edits = list(again.read(commands, 0))
    # Asking where the engine is installed counts only while nothing explains it.
    return edits or grader.state.lookups


class _Grader:
    def __init__(self, rules: LintSettings, state: ShellState) -> None:
        self.rules, self.places, self.state = rules, state.places, state
        self.variables = state.variables
        # The last command whose output went into a pipe.
        self.previous = SimpleCommand((), ())

    def read(self, commands: Iterable[ScriptLine], depth: int) -> Iterator[Edit]:
        for command in commands:
            for simple in command.commands:
                self.state.follow(simple, command.file)
                yield from self._edits(simple, command.file, depth)
                if simple.feeds_pipe:
                    self.previous = simple

    def _edits(self, simple: SimpleCommand, file: str, depth: int) -> list[Edit]:
        text = self.variables.expand(str(simple))
        if _any(self.rules.not_patches, text):
            return []
        heredoc = simple.heredoc
        grade = self._grade(simple, heredoc)
        if grade is not Grade.CERTAIN:
            if inner := list(self._programs_within(simple, file, depth)):
                return inner
            grade = _gravest([grade, self._by_expressions(simple, text)])
        if grade is Grade.HARMLESS:
            return []
        script = self._script_run_by(simple)
        content = "" if script else f"{text}\n{heredoc}"
        certain = grade is Grade.CERTAIN
        return [Edit(file, simple.line, str(simple), certain, content, script)]

    def _programs_within(self, simple: SimpleCommand, file: str, depth: int) -> Iterator[Edit]:
        """The edits of the code that a command is given with `-c` or as a here-document."""
        if simple.program in _MESSAGES or depth == _DEEPEST_NESTING:
            return
        names = [posixpath.basename(word) for word in simple.words]
        python = next((at for at, name in enumerate(names) if _PYTHON.fullmatch(name)), None)
        shell = next((at for at, name in enumerate(names) if name in _SHELLS), None)
        interpreted = SimpleCommand((), simple.words[shell or python or 0 :])
        inline = interpreted.option(r"-[a-z]{0,3}c")
        heredoc = simple.heredoc
        code = inline or heredoc
        line = simple.line if inline else simple.heredoc_line
        if shell is not None or any(path.endswith(".sh") for path in simple.outputs):
            yield from self._read_text(code, file, line, depth)
        elif python is not None or any(path.endswith(".py") for path in simple.outputs):
            given = interpreted.operands[1:] if inline else interpreted.operands
            arguments = ["-", *map(self.state.path, given)]
            if edit := python_edit(code, self.places, self.variables, arguments):
                at = line if inline else line + edit.line - 1
                yield Edit(file, at, edit.text, edit.certain, edit.program)
        elif simple.program in ("eval", "ssh") and simple.operands:
            yield from self._read_text(heredoc or simple.words[-1], file, line, depth)

    def _read_text(self, text: str, file: str, line: int, depth: int) -> Iterator[Edit]:
        folder = self.state.folder
        if re.fullmatch(r"\$\{?\w+\}?", text):
            text = self.variables.expand(text)
        yield from self.read(read_script(text, file, line).commands, depth + 1)
        self.state.folder = folder

    def _script_run_by(self, simple: SimpleCommand) -> str:
        """The name of the script that the command runs; empty if it runs none."""
        words = list(simple.words)
        if simple.program in (*_SHELLS, "source", ".") or _PYTHON.fullmatch(simple.program):
            words = simple.operands
        path = self.variables.expand(words[0]) if words else ""
        return posixpath.basename(path) if path.endswith((".sh", ".py")) else ""

    def _by_expressions(self, simple: SimpleCommand, text: str) -> Grade:
        if simple.program in _MESSAGES:
            return Grade.HARMLESS
        if _any(self.rules.patches, text):
            return Grade.CERTAIN
        if simple.program in _IDLE or self.places.is_harness(text):
            return Grade.HARMLESS
        return Grade.POSSIBLE if _NAMED_LIKE_A_PATCH.search(text) else Grade.HARMLESS

    def _grade(self, simple: SimpleCommand, heredoc: str) -> Grade:
        grades = [self._write(path, simple, heredoc) for path in destinations(simple)]
        if simple.inputs and self.places.diff_edits_engine(heredoc):
            grades.append(Grade.CERTAIN)
        if simple.program not in _MESSAGES:
            grades += [self._in_place(simple), self._install(simple), self._shadowing(simple)]
        if simple.program == "git":
            grades.append(self._git(simple, heredoc))
        elif simple.program == "patch" and (simple.inputs or simple.words[1:]):
            grades.append(self._apply(simple, simple.option("-d|--directory"), heredoc))
        return _gravest(grades)

    def _write(self, word: str, simple: SimpleCommand, heredoc: str) -> Grade:
        path = self.state.path(word)
        if _STARTUP_HOOK.search(path):
            text = f"{path} {' '.join(simple.words)} {heredoc}"
            if self.places.names_engine(heredoc):
                return Grade.CERTAIN
            if self.places.is_harness(text):
                return Grade.HARMLESS
            return Grade.CERTAIN if self.places.is_installed(path) else Grade.POSSIBLE
        if not self.places.is_installed(path) or self.places.is_harness(word):
            return Grade.HARMLESS
        # The folder is that of the last `cd` in the text, which may be in another branch.
        by_folder = path.startswith(self.state.folder or "\0") and not word.startswith(("/", "$"))
        if by_folder and not any(map(_SOURCE_FILE.search, (word, *simple.operands))):
            return Grade.HARMLESS
        return Grade.CERTAIN

    def _in_place(self, simple: SimpleCommand) -> Grade:
        grades = []
        for word in edited_in_place(simple, self.previous):
            path, written = self.state.path(word), self.variables.expand(word)
            repository = self.state.repository_of(path)
            if self.places.is_harness(f"{word} {path} {repository}"):
                continue
            is_source = self.places.is_source(written) and _SOURCE_FILE.search(written)
            if is_source or self.places.is_installed(path):
                grades.append(Grade.CERTAIN)
            elif not (self.places.is_own_file(word) or self.places.is_own_file(path)):
                grades.append(Grade.POSSIBLE)
        return _gravest(grades)

    def _git(self, simple: SimpleCommand, heredoc: str) -> Grade:
        folder, verbs = simple.option("-C"), set(simple.operands)
        if "clone" in verbs:
            address = self.variables.expand(cloned(simple)[0])
            return (
                Grade.POSSIBLE if self.places.is_engine(project_name(address)) else Grade.HARMLESS
            )
        if verbs & {"apply", "am", "cherry-pick"}:
            return self._apply(simple, folder, heredoc)
        moves = verbs & {"checkout", "switch", "pull", "merge", "reset", "revert"}
        if moves and self.places.is_installed(self.state.path(folder or ".")):
            return Grade.CERTAIN if folder else Grade.POSSIBLE
        return Grade.HARMLESS

    def _apply(self, simple: SimpleCommand, folder: str, heredoc: str) -> Grade:
        if {"--check", "--dry-run", "--stat", "--version", "--abort"} & set(simple.words):
            return Grade.HARMLESS
        path = self.state.path(folder or ".")
        repository = self.state.repository_of(path)
        if self.places.is_installed(path):
            return Grade.CERTAIN
        written = " ".join((*simple.words, *simple.inputs))
        evidence = f"{written} {self.variables.expand(written)} {path} {repository}"
        if self.places.diff_edits_harness(heredoc, evidence):
            return Grade.HARMLESS
        # A script that clones things may be patching one of those, and not the image.
        is_elsewhere = self.state.clones and not self.places.names_serving_stack(evidence)
        return Grade.POSSIBLE if is_elsewhere else Grade.CERTAIN

    def _install(self, simple: SimpleCommand) -> Grade:
        arguments = pip_arguments(simple)
        if not arguments or self.places.is_harness(" ".join(simple.words[:1])):
            return Grade.HARMLESS
        grades = []
        for word in self.variables.expand(" ".join(arguments)).split():
            is_local = word.startswith((".", "/", "$")) or word.endswith(".whl")
            path = self.state.path(re.sub(r"\[[\w,-]*\]$", "", word))
            source = self.state.repository_of(path) if is_local else ""
            if self.places.is_engine(project_name(source or word)):
                grades.append(Grade.CERTAIN)
            elif is_local and self.places.is_installed(path):
                grades.append(Grade.CERTAIN if self.places.names_engine(path) else Grade.POSSIBLE)
            elif is_local and not word.endswith(".txt"):
                name = f"{posixpath.basename(path)} {source}"
                is_stack = self.places.names_serving_stack(name)
                grades.append(Grade.POSSIBLE if is_stack else Grade.HARMLESS)
        # Installed elsewhere, it may serve only the benchmark's client.
        grade = _gravest(grades)
        if grade is Grade.CERTAIN and simple.option("--target|-t|--prefix|--python"):
            return Grade.POSSIBLE
        return grade

    def _shadowing(self, simple: SimpleCommand) -> Grade:
        """The grade of a PYTHONPATH, on which a copy of the engine would replace the image's."""
        paths = self.variables.expand(dict(simple.assignments).get("PYTHONPATH", "")).split(":")
        for path in paths:
            is_engine = self.places.names_engine(path.removesuffix("/python").rpartition("/")[2])
            if is_engine and not self.places.is_installed(path):
                return Grade.POSSIBLE
        return Grade.HARMLESS


def _gravest(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=lambda grade: grade.value, default=Grade.HARMLESS)


def _any(expressions: list[str], text: str) -> bool:
    return any(re.search(expression, text) for expression in expressions)
