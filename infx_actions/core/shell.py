"""A shell script's commands, comments and here-documents, as tree-sitter-bash parses them.

Nothing is run or expanded. The grammar refuses a little valid bash, and now and then reads on past
the end of a command's line. So that such a part hides nothing, each line of it is also read alone.
"""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# In a here-document, the grammar's time grows with the square of a line's length.
_OVERLONG_LINE = re.compile(rb"(?m)^.{10000,}")
_CONTINUED_LINE = re.compile(rb"(?:\\\n|.)+")
_LINE_END = re.compile(rb"(?<!\\)\n")
_DEEPEST_SUBSTITUTION = 20
_QUOTED = re.compile(r"""(?s)"((?:\\.|[^"\\])*+)"?|'([^']*+)'?|\\(.)""")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)\+?=(.*)")
_NO_FILES = ("1", "2", "/dev/null")
# What may stand before a command's name. Keywords do so in a line that is read by itself.
_PREFIXES = {
    *("time", "sudo", "env", "exec", "nohup", "export", "local", "readonly", "declare"),
    *("then", "elif", "else", "do"),
}

# The grammar's names for its nodes.
_COMMANDS = ("command", "declaration_command", "variable_assignment", "variable_assignments")
_STATEMENT_HOLDERS = ("list", "pipeline", "negated_command", "redirected_statement")
_REDIRECTIONS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_STRINGS = ("string", "raw_string", "ansi_c_string")
_WORDS = ("word", "number", "concatenation", "command_name", "expansion", "simple_expansion")

# A start and an end, in bytes.
Span = tuple[int, int]


class SimpleCommand(NamedTuple):
    """One command of a script. Its words are without their quotes.

    A subshell's or a substitution's `(` and `)` are commands of their own, and so is the head of a
    `for` loop.
    """

    assignments: tuple[tuple[str, str], ...]
    words: tuple[str, ...]
    # The files after `>` and after `<`. A here-document counts as an input.
    outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    line: int = 0
    span: Span = (0, 0)
    # Its here-document, and the line on which that starts.
    heredoc: str = ""
    heredoc_line: int = 0
    # The function whose body holds it.
    function: str = ""
    in_substitution: bool = False
    feeds_pipe: bool = False
    # Outside every branch, loop, function, pipe and `&&`, and above any part that does not parse.
    is_unconditional: bool = False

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

    @property
    def only_prints(self) -> bool:
        """Whether it is a message: no file or command gets its words, and none makes them."""
        return (
            self.program in ("echo", "printf", "log", "warn", "die")
            and not (self.assignments or self.inputs or self.feeds_pipe or self.in_substitution)
            and self.outputs in ((), ("2",))
            and not re.search(r"`|\$\((?!date\b|hostname\b)", " ".join(self.words))
        )

    def option(self, pattern: str) -> str:
        """The value of the first option that the regular expression names; empty if none."""
        for word, following in zip(self.words, (*self.words[1:], ""), strict=False):
            name, equals, value = word.partition("=")
            if re.fullmatch(pattern, name):
                return value if equals else following
        return ""


class ShellScript(NamedTuple):
    """A parsed script. Lines count from 1."""

    source: bytes
    # In the order of the text, of every branch and function.
    commands: tuple[SimpleCommand, ...]
    comments: tuple[Span, ...]
    # The lines within a here-document, with the one that ends it.
    heredoc_lines: frozenset[int]
    # The lines that end within quotes.
    quoted_line_ends: frozenset[int]
    parses: bool

    def code(self, without: Iterable[SimpleCommand] = ()) -> str:
        """The text with spaces in place of its comments, and of the given commands."""
        return _blanked(self.source, [*self.comments, *(c.span for c in without)]).decode()

    @property
    def code_without_messages(self) -> str:
        return self.code(command for command in self.commands if command.only_prints)


@lru_cache(maxsize=512)
def parse_shell(text: str) -> ShellScript:
    source = text.replace("\r\n", "\n").encode(errors="replace")
    line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]
    overlong = [found.span() for found in _OVERLONG_LINE.finditer(source)]
    whole = _TreeReader(source, line_starts, _blanked(source, overlong))
    unparsed = {line for span in (*overlong, *whole.faults) for line in whole.lines_of(span)}
    comments = [span for span in whole.comments if whole.line_at(span[0]) not in unparsed]
    first_unparsed = min(unparsed, default=len(line_starts) + 1)
    commands = [
        command if command.line < first_unparsed else command._replace(is_unconditional=False)
        for command in whole.commands()
    ]
    seen = {(command.line, command.assignments, command.words) for command in commands}
    for line in _CONTINUED_LINE.finditer(source) if unparsed else ():
        if not unparsed.isdisjoint(whole.lines_of(line.span())):
            alone = _TreeReader(source, line_starts, line[0], line.start())
            comments += alone.comments
            commands += [
                command._replace(is_unconditional=False)
                for command in alone.commands()
                if (command.line, command.assignments, command.words) not in seen
            ]
    return ShellScript(
        source,
        tuple(sorted(commands, key=lambda command: command.line) if unparsed else commands),
        tuple(comments),
        frozenset(whole.heredoc_lines),
        frozenset(whole.quoted_line_ends - unparsed),
        not unparsed,
    )


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class _Context(NamedTuple):
    """What surrounds a node."""

    function: str = ""
    substitutions: int = 0
    feeds_pipe: bool = False
    is_unconditional: bool = False
    # Those that follow the node, and belong to its last command.
    redirections: tuple["Node", ...] = ()


class _TreeReader:
    """Reads the syntax tree of `piece`, which stands at `offset` in `source`."""

    def __init__(self, source: bytes, line_starts: list[int], piece: bytes, offset: int = 0):
        self._line_starts, self._offset = line_starts, offset
        self._code = bytearray(source[offset : offset + len(piece)])
        self.comments: list[Span] = []
        self.faults: list[Span] = []
        self.heredoc_lines: set[int] = set()
        self.quoted_line_ends: set[int] = set()
        # Words are cut out only after the walk, as a comment may stand within one.
        self._found: list[tuple[Node, _Context] | SimpleCommand] = []
        # The grammar lacks `<>`, which opens a file for writing too.
        self._walk(_parser().parse(piece.replace(b"<>", b">>")).root_node)

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def lines_of(self, span: Span) -> range:
        return range(self.line_at(span[0]), self.line_at(span[1]) + 1)

    def commands(self) -> list[SimpleCommand]:
        made: list[SimpleCommand] = []
        for found in self._found:
            made += [found] if isinstance(found, SimpleCommand) else self._commands(*found)
        return [c for c in made if c.words or c.assignments or c.outputs or c.heredoc]

    def _walk(self, root: "Node") -> None:
        statements = [root] if root.is_error else root.named_children
        self.faults += [self._span(node) for node in statements if node.has_error]
        if root.has_error and not self.faults:
            self.faults.append(self._span(root))
        waiting: list[tuple[Node, _Context] | SimpleCommand] = [
            (node, _Context(is_unconditional=True)) for node in reversed(statements)
        ]
        while waiting:
            if isinstance(step := waiting.pop(), SimpleCommand):
                self._found.append(step)
            else:
                waiting += reversed([*self._visit(*step)])

    def _visit(
        self, node: "Node", at: _Context
    ) -> Iterator[tuple["Node", _Context] | SimpleCommand]:
        """Note what the node is, and yield what is to be visited within it."""
        kind, children = node.type, node.named_children
        self._note_text(node)
        inner = _Context(at.function, at.substitutions)
        if kind in _STATEMENT_HOLDERS:
            yield from self._statements(node, at)
            return
        if kind in (*_COMMANDS, "for_statement", "ERROR") or at.redirections:
            self._found.append((node, at))
        if kind in _COMMANDS:
            # Its assignments are part of it.
            children = [
                part
                for child in children
                for part in (child.named_children if child.type in _COMMANDS else [child])
            ]
        elif kind == "function_definition":
            inner = inner._replace(function=self._word(self._span(children[0])))
        elif kind in _SUBSTITUTIONS:
            inner = inner._replace(substitutions=at.substitutions + 1)
            if inner.substitutions > _DEEPEST_SUBSTITUTION:
                self.faults.append(self._span(node))
                return
        is_subshell = kind == "subshell" or kind in _SUBSTITUTIONS
        if is_subshell:
            yield self._parenthesis("(", self._span(node)[0], inner)
        yield from ((child, inner) for child in children if child.type != "word")
        if is_subshell:
            yield self._parenthesis(")", self._span(node)[1], inner)

    def _statements(self, node: "Node", at: _Context) -> Iterator[tuple["Node", _Context]]:
        """The grammar gives the `> f` of `a && b > f` to the whole list, and bash to `b`."""
        inner = _Context(at.function, at.substitutions)
        parts = node.named_children
        redirections = tuple(part for part in parts if part.type in _REDIRECTIONS)
        statements = [part for part in parts if part.type not in (*_REDIRECTIONS, "comment")]
        last = at._replace(
            redirections=(*redirections, *at.redirections),
            is_unconditional=at.is_unconditional and node.type == "redirected_statement",
        )
        if not statements:
            self._found.append((node, last))
        for part in parts:
            if statements and part == statements[-1]:
                yield part, last
            else:
                yield part, inner._replace(feeds_pipe=node.type == "pipeline")

    def _note_text(self, node: "Node") -> None:
        kind = node.type
        if kind == "comment":
            start, end = node.start_byte, node.end_byte
            if self._code[start - 1 : start] in b" \t\n;&|()":
                self.comments.append(self._span(node))
                self._code[start:end] = b" " * (end - start)
            else:
                # To bash, a `#` within a word starts no comment.
                self.faults.append(self._span(node))
        elif kind in _STRINGS:
            self.quoted_line_ends.update(self.lines_of(self._span(node))[:-1])
        elif kind == "heredoc_redirect":
            self.heredoc_lines.update(self._heredoc_lines(node))
        elif kind in (*_COMMANDS, "file_redirect") and len(self._by_line(node.children)) > 1:
            self.faults.append(self._span(node))

    def _by_line(self, parts: list["Node"]) -> list[list["Node"]]:
        """The parts of a command, split where a line ends between two, as bash would."""
        lines = [parts[:1]]
        for before, part in pairwise(parts):
            if _LINE_END.search(self._code, before.end_byte, part.start_byte + 1):
                lines.append([])
            lines[-1].append(part)
        return lines

    def _commands(self, node: "Node", at: _Context) -> list[SimpleCommand]:
        at = at._replace(is_unconditional=at.is_unconditional and node.type in _COMMANDS)
        lines = self._by_line([*self._parts(node), *at.redirections])
        return [self._command(parts, at) for parts in lines if parts]

    def _command(self, parts: list["Node"], at: _Context) -> SimpleCommand:
        words: list[Span] = []
        outputs: list[str] = []
        inputs: list[str] = []
        heredoc = range(0)
        # A redirection may hold further redirections, and words of the command.
        for part in parts:
            if part.type not in _REDIRECTIONS:
                words.append(self._span(part))
                continue
            operator = next((c.type for c in part.children if not c.is_named), "<")
            target, *rest = self._joined(map(self._span, _operands(part))) or [(0, 0)]
            (outputs if ">" in operator else inputs).append(self._word(target))
            words += rest
            parts += part.children_by_field_name("redirect")
            heredoc = self._heredoc_lines(part) or heredoc
        end = max(self._span(part)[1] for part in parts)
        start = self._span(parts[0])[0] + self._code.startswith(b"\n", parts[0].start_byte)
        return SimpleCommand(
            *_split_off_assignments([self._word(span) for span in self._joined(words)]),
            tuple(outputs),
            tuple(inputs),
            self.line_at(start),
            (start, end),
            self._text_of(heredoc[:-1]),
            heredoc.start,
            at.function,
            at.substitutions > 0,
            at.feeds_pipe,
            at.is_unconditional,
        )

    def _parts(self, node: "Node") -> list["Node"]:
        """The words and redirections of a command."""
        if node.type == "variable_assignment":
            return [node]
        if node.type == "for_statement":
            return [*node.children[:3], *node.children_by_field_name("value")]
        if node.type == "ERROR":
            return [child for child in node.children if child.type in (*_WORDS, *_STRINGS)]
        if node.type in _COMMANDS:
            return [child for child in node.children if child.type != "comment"]
        return []

    def _parenthesis(self, word: str, position: int, at: _Context) -> SimpleCommand:
        line, nested = self.line_at(position), at.substitutions > 0
        return SimpleCommand((), (word,), line=line, function=at.function, in_substitution=nested)

    def _heredoc_lines(self, redirection: "Node") -> range:
        ends = [c for c in redirection.children if c.type in ("heredoc_body", "heredoc_end")]
        if not ends or ends[-1].type != "heredoc_end":
            return range(0)
        return self.lines_of((self._span(ends[0])[0], self._span(ends[-1])[1]))

    def _text_of(self, lines: range) -> str:
        if not lines:
            return ""
        return self._text((self._line_starts[lines[0] - 1], self._line_starts[lines[-1]] - 1))

    def _span(self, node: "Node") -> Span:
        return self._offset + node.start_byte, self._offset + node.end_byte

    def _text(self, span: Span) -> str:
        return self._code[span[0] - self._offset : span[1] - self._offset].decode(errors="replace")

    def _word(self, span: Span) -> str:
        return _QUOTED.sub(_unquoted, self._text(span).replace("\\\n", " ").strip())

    @staticmethod
    def _joined(spans: Iterable[Span]) -> list[Span]:
        """The grammar splits some words, which bash does only at a space."""
        words: list[Span] = []
        for start, end in spans:
            words.append((words.pop()[0] if words and words[-1][1] == start else start, end))
        return words


def _operands(redirection: "Node") -> list["Node"]:
    """A redirection's file, text or end word, and the command's words that follow it."""
    if redirection.type == "heredoc_redirect":
        start = [child for child in redirection.children if child.type == "heredoc_start"]
        return [*start, *redirection.children_by_field_name("argument")]
    return [c for c in redirection.named_children if c.type not in ("file_descriptor", "comment")]


def _split_off_assignments(words: list[str]) -> tuple[tuple[tuple[str, str], ...], tuple[str, ...]]:
    assignments = []
    start = 0
    for word in words:
        if assignment := _ASSIGNMENT.fullmatch(word):
            assignments.append((assignment[1], assignment[2]))
        elif word not in _PREFIXES and not word.startswith("-"):
            break
        start += 1
    return tuple(assignments), tuple(words[start:])


def _unquoted(match: re.Match[str]) -> str:
    if match[1] is not None:
        return re.sub(r'\\(["$`\\])', r"\1", match[1])
    return match[2] if match[2] is not None else match[3]


def _blanked(source: bytes, spans: Iterable[Span]) -> bytes:
    """With spaces in place of the spans. Line ends stay, and a `\\` before one."""
    data = bytearray(source)
    for start, end in spans:
        data[start:end] = re.sub(rb"(?!\\\n).", b" ", data[start:end])
    return bytes(data)
