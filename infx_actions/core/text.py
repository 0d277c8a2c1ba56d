"""Small helpers for messages, and for keeping untrusted text inert in Markdown."""

import re
from collections.abc import Iterable, Sequence

_ZERO_WIDTH_SPACE = "\u200b"
# The starts of what GitHub turns into a link or a picture unasked. No backslash prevents that.
_SELF_LINKING = re.compile(
    r"""
      @                     # a mention, a mail address, or owner@commit
    | :(?=//)               # an address with a scheme
    | www(?=\.)             # an address without one
    | \#(?=[0-9])           # an issue
    | (?<![a-z0-9])(?:GH|CVE)(?=-[0-9]) | GHSA(?=-)  # an issue, or an advisory
    | (?<![a-z0-9]):(?=[\w+-]+:)                     # an emoji
    """,
    re.IGNORECASE | re.VERBOSE,
)


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """`a, b and c`, cut after `most` items with a count of the rest."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shorten(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def in_number_order(text: str) -> str:
    """A key that sorts `conc 4` before `conc 16`."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), text)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that a word is probably a misspelling of."""
    import difflib

    spelled = shorten(word, 200).strip().lower().replace("_", "-")
    by_spelling = {choice.lower().replace("_", "-"): choice for choice in choices}
    matches = difflib.get_close_matches(spelled, by_spelling, n=1, cutoff=0.7)
    return by_spelling[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, or nothing."""
    choice = nearest(word, choices)
    return f"Did you mean `{choice}`?" if choice else ""


def markdown_text(text: object) -> str:
    """One line that renders as written: no markup, HTML, link, mention or table break."""
    line = _SELF_LINKING.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", " ".join(str(text).split()))
    line = re.sub(r"[\\`*_\[\]|~#!$]", r"\\\g<0>", line.replace("&", "&amp;"))
    line = line.replace("<", "&lt;").replace(">", "&gt;")
    return line.replace(_ZERO_WIDTH_SPACE, "&#8203;")


def markdown_code(text: object) -> str:
    """One code span that its content cannot close."""
    line = " ".join(str(text).split()).replace("`", "'").replace("|", "¦")
    # A comment's markers are searched for in its source, where a code span hides nothing.
    return f"`{line.replace('<!--', '<! --')}`" if line else ""


def markdown_message(message: str) -> str:
    """A finding's message with its `code spans` kept and all else inert."""
    parts = re.split(r"(?<!`)`([^`\n]*[^`\s][^`\n]*)`(?!`)", shorten(message, 4000))
    # The bars keep each part's outer spaces through markdown_text.
    return "".join(
        markdown_code(part) if index % 2 else markdown_text(f"|{part}|")[2:-2]
        for index, part in enumerate(parts)
    )


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table of cells that are already safe Markdown."""
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def fit_markdown(text: str, most_bytes: int) -> str:
    """Cut at a line so that the text fits, and say how much was left out."""
    data = text.encode(errors="replace")
    if len(data) <= most_bytes:
        return text
    kept = data[: max(most_bytes - 200, 0)].rpartition(b"\n")[0]
    left_out = plural(data[len(kept) :].strip(b"\n").count(b"\n") + 1, "more line")
    return f"{kept.decode()}\n\n_Left out to fit GitHub's size limit: {left_out}._\n"


def fit_together(parts: Sequence[str], most_bytes: int) -> list[str]:
    """The parts, cut so that together they fit in `most_bytes`.

    Short parts stay whole and long ones share the rest, so that none crowds out another.
    """
    room, fitted = most_bytes, list(parts)
    by_length = sorted(range(len(parts)), key=lambda place: len(parts[place]))
    for done, place in enumerate(by_length):
        fitted[place] = fit_markdown(parts[place], room // (len(parts) - done))
        room -= len(fitted[place].encode(errors="replace"))
    return fitted
