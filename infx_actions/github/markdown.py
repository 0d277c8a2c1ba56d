"""What a comment's author says, as opposed to what they quote, show as code or hide."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ASIDE_TAGS = "blockquote|code|kbd|pre|q|samp|tt"
# What may run over lines and is never shown.
_UNSEEN = "|".join(
    [
        r"""<[a-z][^<>\n="']*=["'][^<>\n]*\n[^<>]*>""",  # an attribute
        r"<(?:\?|![a-z\[])[^<>\n]*\n[^<>]*>",  # a declaration
        r"!\[[^\[\]\n]*\n[^\[\]]*\](?=\()",  # an image's text
        r'\]\([^\s()]*\s+"[^"\n]*\n[^"]*"\)',  # a link's title, in its three forms
        r"\]\([^\s()]*\s+'[^'\n]*\n[^']*'\)",
        r"\]\([^\s()]*\s+\([^()\n]*\n[^()]*\)\)",
    ]
)
_MARKUP = re.compile(
    rf"\\[\\`<]|`+|<!--|<(/?)({_ASIDE_TAGS})(?:\s[^<>]*)?>|({_UNSEEN})", re.IGNORECASE
)
# Markdown has replaced every NUL of the source by the time this stands for a hidden character.
_HIDDEN = "\0"


class ProseLine(NamedTuple):
    # Counted from 1.
    number: int
    # As written, with any list marker and code spans.
    text: str
    # The same without its code spans, HTML comments and HTML quotes.
    plain: str


def source_lines(markdown: str) -> list[str]:
    """The lines as Markdown counts them, which `str.splitlines` does not."""
    return re.split(r"\r\n|\r|\n", markdown.removeprefix("\ufeff").replace("\0", "\ufffd"))


def prose_lines(markdown: str) -> list[ProseLine]:
    """The lines that show something outside code, block quotes and HTML comments."""
    lines = source_lines(markdown)
    open_tags: Counter[str] = Counter()
    found = []
    for start, end, is_html in _unquoted_blocks("\n".join(lines)):
        masked = _masked("\n".join(lines[start:end]), is_html, open_tags)
        for index, line in enumerate(masked.split("\n"), start):
            if plain := line.replace(_HIDDEN, "").strip():
                found.append(ProseLine(index + 1, lines[index], plain))
    return found


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def _unquoted_blocks(source: str) -> Iterator[tuple[int, int, bool]]:
    """The line range of each paragraph, heading and HTML block, and whether it is HTML."""
    quotes = 0
    for token in _block_parser().parse(source):
        if token.tag == "blockquote":
            quotes += token.nesting
        elif token.type in ("inline", "html_block") and token.map and not quotes:
            yield token.map[0], token.map[1], token.type == "html_block"


def _masked(block: str, is_html: bool, open_tags: Counter[str]) -> str:
    """The block with its asides overwritten. A tag that it leaves open stays in `open_tags`."""
    runs = defaultdict(list)
    for run in re.finditer("`+", block):
        runs[len(run[0])].append(run.end())
    last_comment_end = block.rfind("-->")
    parts, position = [], 0
    while mark := _MARKUP.search(block, position):
        before, end, hides = block[position : mark.start()], mark.end(), False
        parts.append(_hide(before) if +open_tags else before)
        if mark[2]:
            tag, hides = mark[2].lower(), True
            open_tags[tag] = max(open_tags[tag] + (-1 if mark[1] else 1), 0)
        elif mark[3]:
            hides = True
        elif mark[0].startswith("\\") and is_html:
            end -= 1  # HTML has no escapes.
        elif mark[0] == "<!--" and last_comment_end >= end - 2:
            end, hides = block.index("-->", end - 2) + 3, True
        elif mark[0] == "<!--" and is_html:
            end, hides = len(block), True
        elif mark[0].startswith("`") and not is_html:
            ends = runs[len(mark[0])]
            if (closing := bisect_right(ends, end)) < len(ends):
                end, hides = ends[closing], True
        span, position = block[mark.start() : end], end
        parts.append(_hide(span) if hides or +open_tags else span)
    return "".join([*parts, _hide(block[position:]) if +open_tags else block[position:]])


def _hide(text: str) -> str:
    return re.sub(r"[^\n]", _HIDDEN, text)
