"""What an unquoted YAML value means."""

import math
import re
from typing import Any

_WORDS: dict[str, Any] = {"": None, "~": None} | {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9_]{0,40})")
_DECIMAL = re.compile(r"[-+]?(?:[0-9][0-9_]{0,40}\.[0-9]*|\.[0-9]+)(?:[eE][-+][0-9]{1,3})?")


def plain_value(text: str) -> Any:
    """YAML 1.1 without its surprises.

    `016` (octal 14), `1:30` (90), dates and `.nan` stay text, so a field that needs a number
    refuses them. `8.0` is 8, as it is to JSON Schema.
    """
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    if _DECIMAL.fullmatch(text) and math.isfinite(number := float(text.replace("_", ""))):
        return int(number) if number.is_integer() else number
    return text
