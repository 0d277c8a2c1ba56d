"""Splitting a line of shell into its simple commands, and those into words."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_VALUE = 400
_TOKEN = re.compile(r"""(?s)\\.|\$[({]|=\(|[\d&]?>[>|&]?|<+-?|&&|\|\||[^\s\\$='"`(){}<>;&|]+|.""")
_CLOSERS = {"$(": ")", "=(": ")", "(": ")", "${": "}", "'": "'", '"': '"', "`": "`"}
_SEPARATORS = (";", "&", "&&", "|", "||", "\n", "(", ")")
_REDIRECTION = re.compile(r"[\d&]?>[>|&]?|<+-?")
_QUOTED = re.compile(r"""(?s)"((?:\\.|[^"\\])*+)"?|'([^']*+)'?|\\(.)""")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)\+?=(.*)")
_VARIABLE = re.compile(r"\$\{(\w++)(?:\[[@*]\]|:?[-=]([^{}]*+)|[%:][^{}]*+)?\}|\$(\w++)")
_NO_FILES = ("1", "2", "/dev/null")
# What may stand before a command's name.
_PREFIXES = {
    *("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"),
    *("sudo", "env", "exec", "nohup", "export", "local", "readonly", "declare"),
}


class SimpleCommand(NamedTuple):
    """Its words are without their quotes. A subshell's `(` and `)` are commands of their own."""

    assignments: tuple[tuple[str, str], ...]
    words: tuple[str, ...]
    # The files after `>` and after `<`.
    outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()

    def __str__(self) -> str:
        assignments = (f"{name}={value}" for name, value in self.assignments)
        outputs = (f"> {path}" for path in self.outputs if path not in _NO_FILES)
        inputs = (f"< {path}" for path in self.inputs)
        return " ".join((*assignments, *self.words, *outputs, *inputs))

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    def option(self, pattern: str) -> str:
        """The value of the first option that the regular expression names; empty if none."""
        for word, following in zip(self.words, (*self.words[1:], ""), strict=False):
            name, equals, value = word.partition("=")
            if re.fullmatch(pattern, name):
                return value if equals else following
        return ""


class Variables(dict[str, str]):
    """The last value that a script has given each variable."""

    def expand(self, text: str) -> str:
        """A variable that is not known takes its default, or else stays as it is written."""

        def value(match: re.Match[str]) -> str:
            return self.get(match[1] or match[3]) or match[2] or match[0]

        return _VARIABLE.sub(value, text) if "$" in text else text

    def assign(self, name: str, text: str) -> None:
        self[name] = self.expand(text)[:_LONGEST_VALUE]


def simple_commands(source: str) -> Iterator[SimpleCommand]:
    words: list[str] = []
    outputs: list[str] = []
    inputs: list[str] = []
    destination = words
    for token in (*_tokens(source), ";"):
        if token in _SEPARATORS:
            if words or outputs:
                yield _command(words, outputs, inputs)
            if token in "()":
                yield SimpleCommand((), (token,))
            words, outputs, inputs = [], [], []
            destination = words
        elif _REDIRECTION.fullmatch(token):
            destination = outputs if ">" in token else inputs
        else:
            destination.append(_QUOTED.sub(_unquoted, token))
            destination = words


def cloned(clone: SimpleCommand) -> tuple[str, str]:
    """The address of a `git clone`, and the folder that it makes."""
    with_value = ("-b", "--branch", "--depth", "-c", "--config", "-o", "--origin", "-j", "-C")
    pairs = zip(clone.words, clone.words[1:], strict=False)
    words = [w for before, w in pairs if before not in with_value and not w.startswith("-")]
    address, *folder = [word for word in words if word != "clone"] or [""]
    return address, folder[0] if folder else posixpath.basename(address).removesuffix(".git")


def _command(words: list[str], outputs: list[str], inputs: list[str]) -> SimpleCommand:
    assignments = []
    start = 0
    for word in words:
        if assignment := _ASSIGNMENT.fullmatch(word):
            assignments.append((assignment[1], assignment[2]))
        elif word not in _PREFIXES and not word.startswith("-"):
            break
        start += 1
    return SimpleCommand(tuple(assignments), tuple(words[start:]), tuple(outputs), tuple(inputs))


def _tokens(source: str) -> Iterator[str]:
    """Operators, and words as they are written. A substitution stays within its word."""
    word: list[str] = []
    awaited: list[str] = []
    for token in _TOKEN.findall(source):
        inner = awaited[-1] if awaited else ""
        is_operator = token in _SEPARATORS or _REDIRECTION.fullmatch(token)
        if not inner and (is_operator or token.isspace()):
            if word:
                yield "".join(word)
            if is_operator:
                yield token
            word = []
            continue
        word.append(token)
        if token == inner or (inner, token) == ("'", "\\'"):
            awaited.pop()
        elif token in _CLOSERS and inner != "'" and (inner != '"' or token in ("$(", "${", "`")):
            awaited.append(_CLOSERS[token])
    if word:
        yield "".join(word)


def _unquoted(match: re.Match[str]) -> str:
    if match[1] is not None:
        return re.sub(r'\\(["$`\\])', r"\1", match[1])
    return match[2] if match[2] is not None else match[3]
