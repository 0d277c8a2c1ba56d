"""The settings that a script states. Every branch counts; comments and messages do not."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from infx_actions.checks.lint.reading.statements import ScriptLine, Setting, Statements
from infx_actions.core.shell import ShellScript, SimpleCommand, parse_shell

_LONGEST_TEXT = 4000
_MOST_VALUES = 16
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
    commands: list[SimpleCommand] = field(default_factory=list)


def read_script(text: str, file: str, first_line: int = 1) -> Statements:
    """The settings and the logical lines of a script that starts on `first_line` of its file."""
    settings: list[Setting] = []
    lines: list[ScriptLine] = []
    variables: Values = {}
    for logical in _logical_lines(parse_shell(text), first_line - 1):
        pieces = logical.pieces
        whole = " ".join(" ".join(piece.removesuffix("\\") for _, piece in pieces).split())
        if not (whole or logical.commands):
            continue
        for name, parent, raw in _pairs(whole):
            line = next((n for n, piece in pieces if name in piece), pieces[0][0])
            values = _values(raw, variables)
            settings += [Setting(file, line, name, value, parent) for value in values]
            if not (parent or name.startswith("-")):
                known = [value for value in variables.get(name, []) if value not in values]
                variables[name] = [*known, *values][-_MOST_VALUES:]
        expanded = _expanded(whole, variables)
        lines.append(ScriptLine(file, pieces[0][0], whole, expanded, tuple(logical.commands)))
    return Statements(tuple(settings), tuple(lines))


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
    """The value of a matched variable or flag.

    In `"A=0" "B=1"` the quote that opens before the name ends its value.
    """
    value, before = match[2] or "", match.string[match.start() - 1 : match.start()]
    bare = re.match(r"""([^"'\\]++)(["'])""", value)
    return bare[1] if bare and bare[2] == before else value


def _values(raw: str, variables: Values) -> list[str]:
    """The values that a text may have. A lone variable has all that the script gave it."""
    text = raw.replace('\\"', '"').strip("\"'")
    if (match := _VARIABLE.fullmatch(text)) and (known := variables.get(match[1] or match[3])):
        return known
    return [_expanded(text, variables)[:_LONGEST_TEXT]]


def _expanded(text: str, variables: Values) -> str:
    def value(match: re.Match[str]) -> str:
        known = variables.get(match[1] or match[3])
        return known[-1][:400] if known else match[0] if match[2] is None else match[2].strip("\"'")

    return _VARIABLE.sub(value, text) if "$" in text else text


def _logical_lines(script: ShellScript, lines_above: int) -> Iterator[_LogicalLine]:
    starting: defaultdict[int, list[SimpleCommand]] = defaultdict(list)
    for command in script.commands:
        line, heredoc_line = command.line + lines_above, command.heredoc_line + lines_above
        starting[command.line].append(command._replace(line=line, heredoc_line=heredoc_line))
    current, size = _LogicalLine(), 0
    for number, code in enumerate(_code_lines(script), 1):
        # Patterns are tried on pieces of bounded length, so a huge line costs linear time.
        for start in range(0, max(len(code) - _LONGEST_TEXT, 0), _LONGEST_TEXT // 2):
            yield _LogicalLine([(number + lines_above, code[start : start + _LONGEST_TEXT])])
        current.pieces.append((number + lines_above, code[-_LONGEST_TEXT:]))
        current.commands += starting[number]
        size += len(code) + 1
        near_heredoc = not script.heredoc_lines.isdisjoint((number, number + 1))
        goes_on = code.endswith("\\") or (number in script.quoted_line_ends and not near_heredoc)
        if size > _LONGEST_TEXT or not goes_on:
            yield current
            current, size = _LogicalLine(), 0
    if current.pieces:
        yield current


def _code_lines(script: ShellScript) -> Iterator[str]:
    """Each line without its comment and messages.

    A here-document or a quote of several lines often holds a script, so its lines are read as one.
    """
    for number, line in enumerate(script.code_without_messages.split("\n"), 1):
        is_inner = number in script.heredoc_lines or {number - 1, number} <= script.quoted_line_ends
        yield parse_shell(line).code_without_messages if is_inner else line
