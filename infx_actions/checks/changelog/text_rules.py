"""The rules about the changelog's bytes, which every later change must share."""

import codecs
import re
from collections.abc import Iterator

import yaml

from infx_actions.core.findings import Finding
from infx_actions.core.text import shorten
from infx_actions.planning.plan.log_change import LogChange, LogFiles

_INTRUDERS = {
    "CR (Windows) line endings": re.compile(rb"\r"),
    "a byte order mark": re.compile(codecs.BOM_UTF8),
    "a Unicode line break (U+0085, U+2028 or U+2029)": re.compile(rb"\xc2\x85|\xe2\x80[\xa8\xa9]"),
}


def encoding(files: LogFiles) -> Iterator[Finding]:
    path, base, head = files
    start = len(base) if head.startswith(base) else 0

    def brought(what: str, at: int) -> Finding:
        message = f"The change brings {what} into the changelog. Save it as plain UTF-8 with LF."
        return Finding("encoding", "error", path, head.count(b"\n", 0, at) + 1, message)

    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from [] if start else [brought("UTF-16", 0)]
        return
    for what, pattern in _INTRUDERS.items():
        first = pattern.search(head, start)
        if first and len(pattern.findall(head)) > len(pattern.findall(base)):
            yield brought(what, first.start())
    try:
        head[start:].decode()
    except UnicodeDecodeError as error:
        if _bad_bytes(head) > _bad_bytes(base):
            yield brought("bytes that are not UTF-8", start + error.start)


def _bad_bytes(data: bytes) -> int:
    return len(data) - len(data.decode(errors="ignore").encode())


def final_newline(files: LogFiles, strict: bool) -> Iterator[Finding]:
    """The finding for a changelog that does not end in a newline.

    `strict`, which came with the recipe formats, also refuses a last line of spaces.
    """
    path, base, head = files
    last = head.removesuffix(b"\n").rpartition(b"\n")[2]
    if head and not head.endswith((b"\n", b"\n\0")):
        message = "The file does not end with a newline, so the next entry would alter its last "
        message += "line. Add one."
    elif strict and last and not last.strip(b" "):
        message = "The file's last line holds only spaces. Remove it."
    else:
        return
    line = head.removesuffix(b"\n").count(b"\n") + 1
    yield Finding("final-newline", "warning" if head == base else "error", path, line, message)


def cut_descriptions(log: LogChange) -> Iterator[Finding]:
    lines = log.head.text.split("\n")
    for index in log.alignment.added:
        entry = log.head.data[index]
        texts = entry.get("description") if isinstance(entry, dict) else None
        for number, text in enumerate(texts if isinstance(texts, list) else ()):
            where = (index, "description", number)
            start = log.head.line(where) - 1
            if isinstance(text, str) and (lost := _comment_after(lines[start : start + 50])):
                message = (
                    f"YAML takes `{shorten(lost, 40)}` for a comment, so the description ends "
                    f"at `{text[-30:]}`. Put quotes around the line."
                )
                yield log.head.finding("cut-description", where, message, "warning")


def _comment_after(lines: list[str]) -> str:
    """The comment that ends the unquoted list item with which these lines start."""
    if not re.match(r"\s*- +[^\s\"'|>]", lines[0]) or not any("#" in line for line in lines):
        return ""
    try:
        scalars = (t for t in yaml.scan("\n".join(lines)) if isinstance(t, yaml.ScalarToken))
        token = next(scalars, None)
    except yaml.YAMLError:
        return ""
    rest = (
        lines[token.end_mark.line][token.end_mark.column :].strip() if token and token.plain else ""
    )
    return rest if rest.startswith("#") else ""
