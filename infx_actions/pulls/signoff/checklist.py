"""Reading a checklist, be it the template or a sign-off, and holding one against the other."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from infx_actions.github.markdown import ProseLine, prose_lines, source_lines
from infx_actions.pulls.signoff.settings import SignoffSettings

# The share of an item's words that a rewording must keep.
_REWORDED = 0.9
_BOX = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+\[(?:([xX])|\s)\](?:\s+|$)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_SIGNED = re.compile(r"(?i)[\s*_]*signed[\s*_]*[:：](.*)")
_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)")


class Item(NamedTuple):
    text: str
    ticked: bool


class Checklist(NamedTuple):
    items: tuple[Item, ...]
    details: str
    # The name after `Signed:`; empty if there is none.
    signed: str


class Match(NamedTuple):
    """One item of the template, and what the sign-off made of it."""

    text: str
    state: Literal["ticked", "unticked", "missing"]
    reworded: bool = False


def is_signoff(body: str, phrase: str) -> bool:
    return _opening(body, phrase) is not None


def parse_checklist(body: str, settings: SignoffSettings) -> Checklist | None:
    """The checklist in a text; None if the text is no sign-off."""
    lines = _opening(body, settings.phrase)
    if lines is None:
        return None
    heading = re.compile(rf"(?i)[\s#*_]*{re.escape(settings.detail_heading)}[*_:：]*")
    end = next((n for n, line in enumerate(lines) if heading.match(line.plain)), len(lines))
    signed = [(line.number, m[1]) for line in lines if (m := _SIGNED.match(line.text))]
    details = []
    if end < len(lines):
        # Tables, quotes and code are all evidence here, so the source is read, not the prose.
        first, left_out = lines[end].number, {number for number, _ in signed}
        source = enumerate(source_lines(body)[first - 1 :], first)
        details = [text for number, text in source if number not in left_out]
        details[:1] = [heading.sub("", text, count=1) for text in details[:1]]
    name = re.search(r"\w[\w-]*", signed[-1][1]) if signed else None
    return Checklist(
        _items(lines[:end]), _HIDDEN.sub("", "\n".join(details)).strip(), name[0] if name else ""
    )


def parse_template(text: str, settings: SignoffSettings) -> Checklist | None:
    """The template stands in a code fence, so that it can be copied, or else in the open."""
    for fence in re.finditer(r"(?ms)^(```+|~~~+)[^\n]*\n(.*?)^\1", text):
        if template := parse_checklist(fence[2], settings):
            return template
    return parse_checklist(text, settings)


def own_details(signoff: Checklist, template: Checklist | None) -> str:
    """The detail section without the template's placeholder; empty if no word is left."""
    details = signoff.details
    for line in template.details.split("\n") if template else ():
        if words := re.findall(r"\w+", line):
            details = re.sub(r"(?i)\b" + r"\W{1,8}".join(words) + r"\b", "", details)
    return details.strip() if re.search(r"[^\W_]", details) else ""


def compare(template: Checklist, signoff: Checklist) -> list[Match]:
    """Each item of the template beside the sign-off's.

    A signer may add to an item, such as a link. No item of theirs stands for two.
    """
    wanted = [_words(re.sub(r"\bPlease\b[^.]*\.?", "", item.text)) for item in template.items]
    unused = {index: _words(item.text) for index, item in enumerate(signoff.items)}
    matches = [Match(item.text, "missing") for item in template.items]
    # Longer items choose first, since a shorter one may be a part of them.
    order = sorted(range(len(wanted)), key=lambda place: -len(wanted[place]))
    for reworded, fits in ((False, _is_within), (True, _is_mostly_within)):
        for place in (place for place in order if matches[place].state == "missing"):
            fitting = [index for index, words in unused.items() if fits(wanted[place], words)]
            if fitting:
                index = min(fitting, key=lambda index: len(unused[index]))
                del unused[index]
                state: Literal["ticked", "unticked"] = (
                    "ticked" if signoff.items[index].ticked else "unticked"
                )
                # Words put into the middle of an item can turn it into its opposite.
                text = signoff.items[index].text
                altered = reworded or "~~" in text or _is_denied(wanted[place], _words(text))
                matches[place] = Match(matches[place].text, state, altered)
    return matches


def plain_words(text: str) -> str:
    """An item as it reads: links by their labels, and no markup."""
    text = re.sub(r"\[([^][]*)\]\([^()\s]*\)", r"\1", text)
    return " ".join(re.sub(r"[`*]", "", text).split())


def _opening(body: str, phrase: str) -> list[ProseLine] | None:
    """The prose after the line that opens a sign-off."""
    words = phrase.lower().split()
    if not all(word in body.lower() for word in words):
        return None
    start = re.compile(r"(?i)[\s#]*[*_]*" + r"\s+".join(map(re.escape, words)))
    lines = prose_lines(body)
    ticked = [n for n, line in enumerate(lines) if (m := _BOX.match(line.plain)) and m[1]]
    for index, line in enumerate(lines):
        # Further down, the phrase is only being shown, unless a filled-in form follows it.
        is_meant = index == 0 or (ticked and ticked[-1] > index)
        if is_meant and start.match(line.plain) and start.match(line.text):
            return lines[index + 1 :]
    return None


def _items(lines: Sequence[ProseLine]) -> tuple[Item, ...]:
    items: list[tuple[list[str], bool]] = []
    last = -1
    for line in lines:
        box = _BOX.match(line.text)
        if box and _BOX.match(line.plain):
            items.append(([line.text[box.end() :]], bool(box[1])))
        elif line.number == last + 1 and not (
            _LIST_ITEM.match(line.text) or _SIGNED.match(line.text)
        ):
            items[-1][0].append(line.text)
        else:
            continue
        last = line.number
    return tuple(Item(plain_words(_HIDDEN.sub("", " ".join(t))), ticked) for t, ticked in items)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _is_within(wanted: list[str], words: list[str]) -> bool:
    remaining = iter(words)
    return all(word in remaining for word in wanted)


def _is_mostly_within(wanted: list[str], words: list[str]) -> bool:
    return (Counter(wanted) & Counter(words)).total() >= _REWORDED * len(wanted)


def _is_denied(wanted: list[str], words: list[str]) -> bool:
    added = Counter(words[: len(wanted) + 1]) - Counter(wanted)
    is_appended = words[: len(wanted)] == wanted
    return not is_appended and any(word in added for word in ("not", "no", "never", "t"))
