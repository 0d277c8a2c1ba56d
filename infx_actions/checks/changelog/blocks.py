"""A changelog as pieces of text, one an entry, so that they can move without being rewritten."""

import re
from typing import Any, NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.schemas import conforms
from infx_actions.core.yaml_loader import parse_yaml

_ENTRY_START = re.compile(r"""-(?:\s+["']?[\w-]+["']?:(?:\s|$)|\s*(?:#.*)?$|\s+[{&*<])""")
_BETWEEN_ENTRIES = re.compile(r"\s*$|#|(?:---|\.\.\.|\[\])\s*$")
_TRAILER = re.compile(rb"(?m)^(?:\[\]|\.\.\.)[ \t\r]*(?:\n\s*)?\Z")


class Block(NamedTuple):
    # The index of its first line in the file.
    start: int
    lines: list[str]
    # The comments between the entry before it and this one.
    comments: list[str]
    # None unless the lines are one mapping with no repeated key.
    data: Any

    @property
    def is_entry(self) -> bool:
        # A list item that strays behind the link reads as more of the link.
        return conforms("changelog#entry", self.data) and " - " not in self.data["pr-link"]

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in [*self.comments, *self.lines])


class Split(NamedTuple):
    blocks: list[Block]
    closing_comments: list[str]


def parse_block(lines: list[str]) -> Any:
    try:
        document = parse_yaml("\n".join([*lines, ""]), "")
    except InputError:
        return None
    data = document.data
    is_one = isinstance(data, list) and len(data) == 1 and isinstance(data[0], dict)
    return data[0] if is_one and not document.duplicates else None


def split_blocks(text: str) -> Split:
    """Cut at each entry's first line. It need not parse; no line is dropped but blank ones."""
    lines = text.split("\n")
    starts, data = _parsed_starts(text, lines)
    if not starts:
        starts = [index for index, line in enumerate(lines) if _ENTRY_START.match(line)]
    first = next((i for i, line in enumerate(lines) if not _is_filler(line, True)), len(lines))
    starts = sorted({first, *starts} - {len(lines)})
    blocks, comments = [], _comments(lines[:first])
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        end = limit
        while _is_filler(lines[end - 1]):
            end -= 1
        body = lines[start:end]
        blocks.append(Block(start, body, comments, data.get(start) or parse_block(body)))
        comments = _comments(lines[end:limit])
    return Split(blocks, comments)


def _parsed_starts(text: str, lines: list[str]) -> tuple[list[int], dict[int, Any]]:
    """The line at which each entry starts and its data, by the YAML parser.

    The parser knows best, when it can read the file: it sees through aliases and quotes.
    """
    try:
        document = parse_yaml(text, "")
    except InputError:
        return [], {}
    items = document.data if isinstance(document.data, list) else []
    starts = [document.line([index]) - 1 for index in range(len(items))]
    if not all(start < len(lines) and _ENTRY_START.match(lines[start]) for start in starts):
        return [], {}
    repeating = {path[0] for path, _, _ in document.duplicates}
    return starts, {start: items[i] for i, start in enumerate(starts) if i not in repeating}


def _is_filler(line: str, indented_comments_too: bool = False) -> bool:
    return bool(_BETWEEN_ENTRIES.match(line.lstrip() if indented_comments_too else line))


def _comments(lines: list[str]) -> list[str]:
    return [line for line in lines if line.lstrip().startswith("#")]


def appended(data: bytes, texts: list[str]) -> bytes:
    """The bytes, then each text after one empty line."""
    # Nothing can follow an empty list or an end-of-document marker.
    data = _TRAILER.sub(b"", data) if texts else data
    if data and not data.endswith(b"\n"):
        data += b"\n"
    if texts and data[:-1].rpartition(b"\n")[2].strip():
        data += b"\n"
    return data + "\n".join(texts).encode()


def replaced(data: bytes, replacements: list[tuple[Block, list[str] | None]]) -> bytes:
    """The bytes with the lines of some of their blocks replaced, or with None removed."""
    lines = data.splitlines(keepends=True)
    for block, new in sorted(replacements, key=lambda pair: -pair[0].start):
        start, end = block.start, block.start + len(block.lines)
        if new is None and start and not lines[start - 1].strip():
            start -= 1
        lines[start:end] = [f"{line}\n".encode() for line in new or ()]
    return b"".join(lines)


def with_link(block: Block, link: str) -> Block | None:
    """The block with another `pr-link`; None unless that is all that would change."""
    wanted = block.data | {"pr-link": link}
    pattern = re.compile(r"""(\bpr-link["']?:)[ \t]*(?:"[^"]*"|'[^']*'|[^\s#,}]*)""")
    for index in reversed(range(len(block.lines))):
        line = pattern.sub(lambda match: f"{match[1]} {link}", block.lines[index], count=1)
        lines = [
            *block.lines[:index],
            line.replace(f"{link}#", f"{link} #"),
            *block.lines[index + 1 :],
        ]
        if lines != block.lines and parse_block(lines) == wanted:
            return block._replace(lines=lines, data=wanted)
    return None
