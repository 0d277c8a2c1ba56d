"""Characters that look like a space or like nothing, and that YAML reads as a letter."""

import re
import unicodedata

_ODD_SPACES = "\u00a0\u202f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200C)))
ODD_SPACE = f"[{_ODD_SPACES}]"
_INDENT = re.compile(f"(?: |{ODD_SPACE})*(-?)")
_COMMENT = re.compile("(?:^| )#.*")


def odd_space_remedy(character: str) -> str:
    name = f"U+{ord(character):04X} ({unicodedata.name(character).lower()})"
    return f"Replace the invisible character {name} with a plain space."


def odd_space_hints(text: str) -> dict[int, str]:
    """A sentence for each line that holds such a character, and for the lines it is nested in."""
    # On a long changelog this is much quicker than the pattern.
    if not any(character in text for character in _ODD_SPACES):
        return {}
    hints: dict[int, str] = {}
    enclosing: list[tuple[int, int]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (code := _COMMENT.sub("", line)).strip(" "):
            continue
        # A list may stand at the indentation of its key, so its dash counts as one step more.
        depth = len(indent[0]) if (indent := _INDENT.match(code)) else 0
        while enclosing and enclosing[-1][0] >= depth:
            enclosing.pop()
        enclosing.append((depth, number))
        if odd := re.search(ODD_SPACE, code):
            hint = f"Line {number} may be the cause. {odd_space_remedy(odd[0])}"
            for _, holder in enclosing:
                hints.setdefault(holder, hint)
    return hints
