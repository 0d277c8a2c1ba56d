"""The headings, paragraphs and tables of a Markdown file, as GitHub shows them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode


class MarkdownBlock(NamedTuple):
    # `raw` is HTML or indented text, in which Markdown makes no table.
    kind: Literal["heading", "paragraph", "table", "raw"]
    line: int
    text: str = ""
    # Each row's line, and its cells by their column's name in lower case.
    rows: Sequence[tuple[int, dict[str, str]]] = ()
    # The lines of a paragraph or a raw block as they are written, with comments left empty.
    source: str = ""


def blocks_of(markdown: str) -> list[MarkdownBlock]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    blocks = []
    for node in SyntaxTreeNode(MarkdownIt().enable("table").parse(markdown)).walk():
        if node.type == "heading":
            blocks.append(MarkdownBlock("heading", _line(node), _text(node)))
        elif node.type == "paragraph":
            source = _uncommented(node.children[0].content)
            blocks.append(MarkdownBlock("paragraph", _line(node), _text(node), source=source))
        elif node.type in ("html_block", "code_block"):
            blocks.append(MarkdownBlock("raw", _line(node), source=_uncommented(node.content)))
        elif node.type == "table":
            header, *body = (row for part in node.children for row in part.children)
            names = [_text(cell).lower() for cell in header.children]
            rows = [(_line(r), dict(zip(names, map(_text, r.children), strict=True))) for r in body]
            blocks.append(MarkdownBlock("table", _line(node), rows=rows))
    return blocks


def _uncommented(source: str) -> str:
    """The text without its HTML comments, on the same lines.

    A comment that is never closed stays, since it may hide more than was meant.
    """
    parts = source.split("-->")
    for index, part in enumerate(parts[:-1]):
        shown, _, hidden = part.partition("<!--")
        parts[index] = shown + "\n" * hidden.count("\n")
    return "".join(parts)


def _line(node: "SyntaxTreeNode") -> int:
    return node.map[0] + 1 if node.map else 1


def _text(node: "SyntaxTreeNode") -> str:
    """A node's text without emphasis, tags, footnotes or link targets. Code keeps its backticks."""
    parts = []
    for inner in node.walk():
        if inner.type == "text":
            parts.append(inner.content)
        elif inner.type == "code_inline":
            parts.append(f"`{inner.content}`")
        elif inner.type in ("softbreak", "hardbreak", "html_inline"):
            parts.append(" ")
    return re.sub(r"\[\^\w+\]", "", "".join(parts)).strip()
