"""A script's syntax faults, as `bash -n` finds them, and the files that it sources."""

import posixpath
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from infx_actions.core.shell import parse_shell

# These are matched with words that have lost their quotes. `${0%/*}` and the like are left alone,
# as is any path that holds another variable.
_FOLDER_OF = r"\$\(dirname (?:-- )?(\$0|\$\{0\}|\$\{BASH_SOURCE(?:\[0\])?\})\)"
_OWN_FOLDER = re.compile(rf"{_FOLDER_OF}|\$\(cd {_FOLDER_OF} && pwd\)")
_SOURCED_PATH = re.compile(rf"(?:(?:{_FOLDER_OF}|\$\{{?(\w+)\}}?)/)?([\w.][\w./+-]*)")
_OTHER_LANGUAGE = re.compile(rb"#!(?!.*\b(?:ba)?sh\b)")
_PARSE_SECONDS = 20
_SAVE_WITH_LF = "Save it with LF line ends."


class SyntaxFault(NamedTuple):
    line: int
    reason: str
    remedy: str


class Sourced(NamedTuple):
    line: int
    # Of the repository.
    path: str


def syntax_fault(script: bytes) -> SyntaxFault | None:
    if _OTHER_LANGUAGE.match(script):
        return None
    return _fault_of_saving(script) or _fault_of_parsing(script)


def _fault_of_saving(script: bytes) -> SyntaxFault | None:
    """`bash -n` passes many such scripts, which then fail at their first command."""
    if b"\0" in script.partition(b"\n")[0]:
        return SyntaxFault(1, "it holds NUL bytes, as UTF-16 does", "Save it as UTF-8.")
    lines = script.splitlines(keepends=True)
    # A CR on only some lines may be meant, as in a here-document. One in a comment is harmless.
    if all(b"\r" in line for line in lines[:-1]):
        for number, line in enumerate(lines, 1):
            if b"\r" in line and line.strip() and not re.search(rb"(?<!\S)#", line):
                return SyntaxFault(number, "its lines end in CR or CRLF", _SAVE_WITH_LF)
    return None


def _fault_of_parsing(script: bytes) -> SyntaxFault | None:
    parsed = _parse(script)
    if parsed is None or parsed.returncode == 0 or not _is_recent_bash():
        return None
    found = re.search(r"line (\d+): (?!warning)(.*)", parsed.stderr.decode(errors="replace"))
    if not found:
        return None
    lines = script.split(b"\n")
    number = min(int(found[1]), len(script.rstrip(b"\n").split(b"\n")))
    # Bash reads no further than an `exit`, so data may follow one.
    exits = (n for n, line in enumerate(lines[:number], 1) if re.match(rb"exit\b", line))
    first_exit = next(exits, None)
    if first_exit and _is_outermost(script, first_exit):
        return None
    remedy = _SAVE_WITH_LF if b"\r\n" in script else "Correct it."
    return SyntaxFault(number, found[2].replace("\r", "\\r"), remedy)


def _is_outermost(script: bytes, line: int) -> bool:
    """Whether a line of a broken script stands outside every branch, quote and here-document."""
    before = b"".join(text + b"\n" for text in script.split(b"\n")[: line - 1])
    parsed = _parse(before)
    is_whole = parsed is not None and parsed.returncode == 0 and not parsed.stderr
    return is_whole and not before.endswith(b"\\\n")


def sourced_files(text: str, path: str, started: str, workspace: str | None) -> Iterator[Sourced]:
    """The files that the script is certain to `source`.

    `started` is the script that bash was given, and so `$0`. `workspace` is the folder that it was
    started in, if that is known.
    """

    def folder_of(variable: str) -> str:
        return posixpath.dirname(path if "BASH_SOURCE" in variable else started)

    commands = parse_shell(text).commands
    assignments = Counter(name for command in commands for name, _ in command.assignments)
    # Below the repository's root, profiles differ on what the workspace is.
    folders = {"GITHUB_WORKSPACE": ""} if workspace == "" else {}
    for command in commands:
        if command.program in ("cd", "pushd") and not command.in_substitution:
            workspace = None
        if not command.is_unconditional:
            continue
        for name, value in () if command.words else command.assignments:
            if (own := _OWN_FOLDER.fullmatch(value)) and assignments[name] == 1:
                folders[name] = folder_of(own[1] or own[2])
        is_source = len(command.words) == 2 and command.words[0] in ("source", ".")
        # With its errors sent away, the file is meant to be optional.
        if (
            is_source
            and not command.outputs
            and (found := _SOURCED_PATH.fullmatch(command.words[1]))
        ):
            script_variable, variable, rest = found.groups()
            if script_variable:
                folder: str | None = folder_of(script_variable)
            elif variable:
                folder = folders.get(variable)
            else:
                # A bare name is looked for along PATH.
                folder = workspace if "/" in rest else None
            if folder is not None:
                yield Sourced(command.line, posixpath.normpath(posixpath.join(folder, rest)))


def _parse(script: bytes) -> subprocess.CompletedProcess[bytes] | None:
    """None where bash is absent or gives no answer."""
    if not (bash := shutil.which("bash")):
        return None
    # A script may turn `extglob` on as it runs, which a parse alone would not notice.
    command = [bash, "--norc", "-n", "-O", "extglob"]
    try:
        return subprocess.run(
            command, input=script, env={}, capture_output=True, check=False, timeout=_PARSE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None


@cache
def _is_recent_bash() -> bool:
    """macOS ships bash 3, which refuses syntax that runners take."""
    command = [shutil.which("bash") or "bash", "--version"]
    version = subprocess.run(command, env={}, capture_output=True, check=False).stdout
    return not re.search(rb"version [123]\.", version)
