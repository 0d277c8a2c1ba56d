"""Reading a script without running it. Every branch counts; comments and messages do not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from infx_actions.checks.lint.reading.statements import ScriptLine, Setting, Statements

_LONGEST_TEXT = 4000
_MOST_VALUES = 16
_TOKEN = re.compile(r"""\\.|\$\{#|\$[(']|['"()]|(?<![^\s;&|(])\#""")
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*\\?['"]?([A-Za-z_]\w*+)(?!\s*\)\))""")
_MESSAGE = re.compile(
    r"""(?:^|(?<=[;&|{(])|(?<=\bthen)|(?<=\belse))\s?(?:echo|printf|log|warn|die)\s"""
    r"""(?:"(?:\\.|[^"\\$]|\$(?!\((?!date\b|hostname\b)))*+"|'[^']*+'|[^;&|<>"'`()])*+"""
    r"(?:>&2)?\s?(?=$|;|&&|\|\|)"
)
_VALUE = (
    r"""(?:\\"[^"\\]*+\\"|"(?:\\.|[^"\\])*+"|'[^']*+'|\$\{[^}]*+\}|[^\s;&|()'"\\$]++|[\\$])++"""
)
_ASSIGNMENT = re.compile(rf"(?<![\w$.{{-])([A-Za-z_]\w*+)=(?!=)(?=({_VALUE})?)")
_DEFAULTED = re.compile(r"\$\{(\w++):?=([^}]*+)\}")
_FLAG = re.compile(rf"""(?<![\w-])(--[A-Za-z][\w.-]*+)(?=['"]?(?:(?:=|\s++(?!--))({_VALUE}))?)""")
_JSON_PAIR = re.compile(r"""["']([\w-]++)["']\s*+:\s*+(?=(["']*+)(\$\{[^}]*+\}|[^\s,}"']*+))""")
_YAML_PAIR = re.compile(r"""(?<![^\s"'])([a-z][\w-]*+): (?=["']?(\$\{[^}]*+\}|[^\s,"']++))""")
_BEFORE_DEFAULT_FLAG = re.compile(r"(\$\{\w++:?-)(?=--)")
_NEXT_EXPORT = re.compile(r",(?=[A-Z_][A-Z\d_]*+=)")
_CODE_NAME = re.compile(r"(?i)(?!(?:true|false|null|none)\b)[a-z_]")
_VARIABLE = re.compile(r"\$\{(\w++)(?::?[-=]([^{}]*+))?\}|\$(\w++)")

# Every value that a script has given each variable.
Values = dict[str, list[str]]


@dataclass
class _LogicalLine:
    """Lines that `\\` or an open quote joins, each with its number."""

    pieces: list[tuple[int, str]] = field(default_factory=list)
    in_heredoc: bool = False
    # The here-document that it opens.
    heredoc: list[str] = field(default_factory=list)


def read_script(text: str, file: str, first_line: int = 1) -> Statements:
    settings: list[Setting] = []
    commands: list[ScriptLine] = []
    variables: Values = {}
    for logical in _logical_lines(text, first_line):
        pieces = logical.pieces
        source = "\n".join(piece for _, piece in pieces).replace("\\\n", " ")
        whole = _without_messages(source)
        if not whole:
            continue
        for name, parent, raw in _pairs(whole):
            line = next((n for n, piece in pieces if name in piece), pieces[0][0])
            values = _values(raw, variables)
            settings += [Setting(file, line, name, value, parent) for value in values]
            if not (parent or name.startswith("-")):
                known = [value for value in variables.get(name, []) if value not in values]
                variables[name] = [*known, *values][-_MOST_VALUES:]
        command = ScriptLine(
            file,
            pieces[0][0],
            whole,
            _expanded(whole, variables),
            source,
            "\n".join(logical.heredoc),
            pieces[-1][0] + 1,
            logical.in_heredoc,
        )
        commands.append(command)
    return Statements(tuple(settings), tuple(commands))


def json_pairs(text: str) -> Iterator[tuple[str, str]]:
    """The keys of JSON in a text, which may be quoted for a shell and hold its variables."""
    for match in _JSON_PAIR.finditer(text.replace('\\"', '"')):
        # A bare name belongs to the Python or jq code that builds the JSON.
        is_code = not match[2] and _CODE_NAME.match(match[3])
        yield match[1], f"$({match[3]})" if is_code else match[3]


def _pairs(text: str) -> Iterator[tuple[str, str, str]]:
    """(name, parent, value as written) of each variable, flag and JSON or YAML key."""
    for match in (*_ASSIGNMENT.finditer(text), *_DEFAULTED.finditer(text)):
        yield match[1], "", _NEXT_EXPORT.split(_own_value(match), maxsplit=1)[0]
    for match in _FLAG.finditer(_BEFORE_DEFAULT_FLAG.sub(r"\1 ", text)):
        parent, _, name = match[1].rpartition(".")
        yield name, parent, _own_value(match) or "true"
    parent = "speculative-config" if re.search("(?i)speculative", text) else "json"
    for name, value in json_pairs(text):
        yield name, parent, value
    # Scripts write an engine's YAML file with `cat` or `echo`.
    for match in _YAML_PAIR.finditer(text):
        yield match[1], "yaml", match[2]


def _own_value(match: re.Match[str]) -> str:
    """In `"A=0" "B=1"` the quote that opens before the name ends its value."""
    value, before = match[2] or "", match.string[match.start() - 1 : match.start()]
    bare = re.match(r"""([^"'\\]++)(["'])""", value)
    return bare[1] if bare and bare[2] == before else value


def _values(raw: str, variables: Values) -> list[str]:
    """A lone variable stands for every value that the script has given it."""
    text = raw.replace('\\"', '"').strip("\"'")
    if (match := _VARIABLE.fullmatch(text)) and (known := variables.get(match[1] or match[3])):
        return known
    return [_expanded(text, variables)[:_LONGEST_TEXT]]


def _expanded(text: str, variables: Values) -> str:
    def value(match: re.Match[str]) -> str:
        known = variables.get(match[1] or match[3])
        return known[-1][:400] if known else match[0] if match[2] is None else match[2].strip("\"'")

    return _VARIABLE.sub(value, text) if "$" in text else text


def _without_messages(text: str) -> str:
    return _MESSAGE.sub("", " ".join(text.split())).strip()


def _logical_lines(text: str, first_line: int) -> list[_LogicalLine]:
    found: list[_LogicalLine] = []
    current = opener = _LogicalLine()
    opened: list[str] = []
    # The word that ends the open here-document, and the quotes that stand around it.
    heredoc_end = ""
    around_heredoc: list[str] = []
    size = 0
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), first_line):
        # A quote that is never closed, as in prose, must not hide the rest of the file.
        if size > _LONGEST_TEXT:
            found.append(current)
            current, opened, size = _LogicalLine(), [], 0
        if heredoc_end and line.strip() == heredoc_end:
            heredoc_end, opened = "", around_heredoc
            continue
        code = _code_of("" if line.lstrip().startswith("#") else line, opened)
        if not current.pieces:
            current.in_heredoc = bool(heredoc_end)
        if heredoc_end:
            opener.heredoc.append(line)
            opened = []
        elif start_of_text := _HEREDOC.search(code):
            heredoc_end, opener = start_of_text[1], current
            around_heredoc, opened = opened, []
        # Patterns are tried on pieces of bounded length, so a huge line costs linear time.
        for start in range(0, max(len(code) - _LONGEST_TEXT, 0), _LONGEST_TEXT // 2):
            piece = (number, code[start : start + _LONGEST_TEXT])
            found.append(_LogicalLine([piece], current.in_heredoc))
        current.pieces.append((number, code[-_LONGEST_TEXT:]))
        size += len(code) + 1
        if not (opened or code.endswith("\\")):
            found.append(current)
            current, size = _LogicalLine(), 0
    if heredoc_end:
        # What looked like a here-document, and never ends, was none.
        opener.heredoc.clear()
        for logical in (*found, current):
            if logical.pieces and logical.pieces[0][0] > opener.pieces[-1][0]:
                logical.in_heredoc = False
    return [*found, current] if current.pieces else found


def _code_of(line: str, opened: list[str]) -> str:
    """The line before its comment. `opened` keeps the open quotes, and the `$(` within them."""
    for match in _TOKEN.finditer(line):
        token, inner = match[0], opened[-1] if opened else "("
        if inner == "'":
            closes = token.endswith("'")
        elif inner == "$'":
            closes = token in ("'", "$'")
        else:
            closes = token == (")" if inner == "(" else inner)
        if closes:
            del opened[-1:]
        elif token == "#" and inner == "(":
            return line[: match.start()]
        elif inner == "(" and token in ("'", "$'", '"'):
            opened.append(token)
        elif opened and (inner, token) in (('"', "$("), ("(", "$("), ("(", "(")):
            opened.append("(")
    return line
