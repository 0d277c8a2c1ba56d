"""The reuse command in a comment, and what only looks like one."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import NamedTuple

from infx_actions.core.text import shorten
from infx_actions.github.markdown import prose_lines, source_lines

LONG_NAME, SHORT_NAME = "/reuse-sweep-run", "/use"
USAGE = (
    f"Write `{LONG_NAME}`, `{LONG_NAME} RUN` or `{SHORT_NAME} RUN` alone on a line, "
    "where RUN is a run's id or URL."
)

_ID = r"0*([1-9][0-9]{0,17})"
_RUN_URL = re.compile(
    rf"https?://[^/\s]+/([\w.-]+/[\w.-]+)/actions/runs/{_ID}"
    r"(?:/attempts/([0-9]{1,6})|/jobs?/[0-9]+|/workflow|/usage)?/?(?:[?#]\S*)?",
    re.ASCII,
)
_WORTH_PARSING = re.compile(r"use|/re|sweep", re.IGNORECASE)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
# Chinese leaves no space before a command.
_SENTENCE_BEFORE = re.compile(r"^[^/]*[^ -~][,:!]?(?=/)")
_LOOKALIKES = (SHORT_NAME, "/reuse", "/re-use", "/reuse-run", "/reuse-sweep")


class Pin(NamedTuple):
    """A run that someone named. Only a URL gives a repository or an attempt."""

    run_id: int
    repository: str = ""
    attempt: int | None = None


class ReuseCommand(NamedTuple):
    # None leaves the choice of run to us.
    pin: Pin | None


def parse_pin(text: str) -> Pin | None:
    if digits := re.fullmatch(_ID, text):
        return Pin(int(digits[1]))
    url = _RUN_URL.fullmatch(text[1:-1] if text[:1] + text[-1:] == "<>" else text)
    return Pin(int(url[2]), url[1], int(url[3]) if url[3] else None) if url else None


def parse_command(body: str) -> ReuseCommand | None:
    """The comment's last command. Code, quotes and HTML comments hold none."""
    if SHORT_NAME not in body and LONG_NAME not in body:
        return None
    whole = (line.plain for line in reversed(prose_lines(body)) if line.plain == line.text.strip())
    return next(filter(None, map(_command, whole)), None)


def near_miss(body: str) -> str:
    """Why a comment that seems meant as a command is none; empty if it is one or does not."""
    if not _WORTH_PARSING.search(body) or parse_command(body):
        return ""
    for line in reversed(prose_lines(body)):
        if _resembles_command(line.plain):
            return f"`{shorten(line.text.strip().replace('`', ''))}` is not a command. {USAGE}"
    if re.search("```|~~~|<", body):
        return ""
    # Nothing here was fenced on purpose: Markdown has swallowed a line that its author meant.
    if _command(body.strip().strip("`")) or any(map(_command, source_lines(body))):
        return (
            "The command is shown as code or as part of a quote, so it does not count. Write it "
            "without backticks or indentation, after an empty line."
        )
    return ""


def _command(line: str) -> ReuseCommand | None:
    name, *arguments = line.split() or [""]
    if name == LONG_NAME and not arguments:
        return ReuseCommand(None)
    pin = parse_pin(arguments[0]) if len(arguments) == 1 else None
    return ReuseCommand(pin) if pin and name in (LONG_NAME, SHORT_NAME) else None


def _resembles_command(line: str) -> bool:
    """A line that starts with something like a command, or ends with a real one."""
    # A Chinese keyboard writes a full-width slash, and pasted text can hold invisible characters.
    line = _INVISIBLE.sub("", unicodedata.normalize("NFKC", line)).replace("\\", "/")
    words = line.lstrip("-+*_# \t").rstrip("*_.!。").split()
    if not words:
        return False
    first = shorten(words[0]).lower().rstrip("0123456789#:=,.*_")
    misspelt = first.startswith("/") and SequenceMatcher(None, first, LONG_NAME).ratio() > 0.8
    slashless = first == LONG_NAME[1:] and _command("/" + " ".join(words))
    endings = (_SENTENCE_BEFORE.sub("", " ".join(words[-n:])) for n in (1, 2))
    return first in _LOOKALIKES or misspelt or bool(slashless) or any(map(_command, endings))
