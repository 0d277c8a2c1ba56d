"""Reading a script without running it. Every branch counts; comments and messages do not."""

import re
from collections.abc import Iterator

from infx_actions.lint.statements import Command, Setting, Statements

_LONGEST_TEXT = 4000
_MOST_VALUES = 16
_TOKEN = re.compile(r"""\\.|\$\{#|['"]|(?<![^\s;&|(])\#""")
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*\\?['"]?([A-Za-z_]\w*)""")
_MESSAGE = re.compile(
    r"""(?:^|(?<=[;&|{(])|(?<=\bthen)|(?<=\belse))\s?(?:echo|printf|log|warn|die)\s"""
    r"""(?:"(?:\\.|[^"\\$]|\$(?!\())*+"|'[^']*+'|[^;&|<>"'`()])*+(?:>&2)?\s?(?=$|;|&&|\|\|)"""
)
_VALUE = r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\$\{[^}]*+\}|[^\s;&|()'"])++"""
_ASSIGNMENT = re.compile(rf"(?<![\w$.{{-])([A-Za-z_]\w*+)=(?!=)(?=({_VALUE})?)")
_DEFAULTED = re.compile(r"\$\{(\w++):?=([^}]*+)\}")
_FLAG = re.compile(rf"""(?<![\w-])(--[A-Za-z][\w.-]*+)(?=['"]?(?:(?:=|\s++(?!--))({_VALUE}))?)""")
_JSON_PAIR = re.compile(r"""["']([\w-]++)["']\s*+:\s*+(?=["']*+(\$\{[^}]*+\}|[^\s,}"']*+))""")
_VARIABLE = re.compile(r"\$\{(\w++)(?::?[-=]([^{}]*+))?\}|\$(\w++)")

Variables = dict[str, list[str]]


def read_script(text: str, file: str, first_line: int = 1) -> Statements:
    settings: list[Setting] = []
    commands: list[Command] = []
    variables: Variables = {}
    for pieces in _logical_lines(text, first_line):
        whole = _without_messages(" ".join(piece for _, piece in pieces))
        if not whole:
            continue
        commands.append(Command(file, pieces[0][0], whole, _expanded(whole, variables)))
        for name, parent, raw in _pairs(whole):
            line = next((n for n, piece in pieces if name in piece), pieces[0][0])
            values = _values(raw, variables)
            settings += [Setting(file, line, name, value, parent) for value in values]
            if not (parent or name.startswith("-")):
                known = [value for value in variables.get(name, []) if value not in values]
                variables[name] = [*known, *values][-_MOST_VALUES:]
    return Statements(tuple(settings), tuple(commands))


def json_pairs(text: str) -> Iterator[tuple[str, str]]:
    """The keys of JSON in a text, which may be quoted for a shell and hold its variables."""
    for match in _JSON_PAIR.finditer(text.replace('\\"', '"')):
        yield match[1], match[2]


def _pairs(text: str) -> Iterator[tuple[str, str, str]]:
    """(name, parent, value as written) of each variable, flag and JSON key."""
    for match in (*_ASSIGNMENT.finditer(text), *_DEFAULTED.finditer(text)):
        yield match[1], "", match[2] or ""
    for match in _FLAG.finditer(text):
        parent, _, name = match[1].rpartition(".")
        yield name, parent, match[2] or "true"
    parent = "speculative-config" if re.search("(?i)speculative", text) else "json"
    for name, value in json_pairs(text):
        yield name, parent, value


def _values(raw: str, variables: Variables) -> list[str]:
    """A lone variable stands for every value that the script has given it."""
    text = raw.replace('\\"', '"').strip("\"'")
    if (match := _VARIABLE.fullmatch(text)) and (known := variables.get(match[1] or match[3])):
        return known
    return [_expanded(text, variables)[:_LONGEST_TEXT]]


def _expanded(text: str, variables: Variables) -> str:
    def value(match: re.Match[str]) -> str:
        known = variables.get(match[1] or match[3])
        return known[-1][:400] if known else match[0] if match[2] is None else match[2].strip("\"'")

    return _VARIABLE.sub(value, text) if "$" in text else text


def _without_messages(text: str) -> str:
    return _MESSAGE.sub("", " ".join(text.split())).strip()


def _logical_lines(text: str, first_line: int) -> Iterator[list[tuple[int, str]]]:
    """Lines that `\\` or an open quote joins, each piece with its number."""
    pieces: list[tuple[int, str]] = []
    quote = heredoc = ""
    size = 0
    for number, line in enumerate(text.split("\n"), first_line):
        # A quote that is never closed, as in prose, must not hide the rest of the file.
        if size > _LONGEST_TEXT:
            yield pieces
            pieces, quote, size = [], "", 0
        if heredoc and line.strip() == heredoc:
            heredoc = ""
            continue
        code, quote = _code_of("" if line.lstrip().startswith("#") else line, quote)
        if heredoc:
            quote = ""
        elif opened := _HEREDOC.search(code):
            heredoc, quote = opened[1], ""
        # Patterns are tried on pieces of bounded length, so a huge line costs linear time.
        for start in range(0, max(len(code) - _LONGEST_TEXT, 0), _LONGEST_TEXT // 2):
            yield [(number, code[start : start + _LONGEST_TEXT])]
        pieces.append((number, code[-_LONGEST_TEXT:].removesuffix("\\")))
        size += len(code) + 1
        if not (quote or code.endswith("\\")):
            yield pieces
            pieces, size = [], 0
    if pieces:
        yield pieces


def _code_of(line: str, quote: str) -> tuple[str, str]:
    """The line before its comment, and the quote that is open at its end."""
    for match in _TOKEN.finditer(line):
        token = match[0]
        if token == "#" and not quote:
            return line[: match.start()], ""
        if token in ("'", '"') and quote in ("", token):
            quote = "" if quote else token
        elif token == "\\'" and quote == "'":
            quote = ""
    return line, quote
