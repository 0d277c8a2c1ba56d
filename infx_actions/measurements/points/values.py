"""Reading the loosely typed values that launchers and harnesses write."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.text import shorten


def number(value: object) -> float | None:
    """The value if it is a finite number. Booleans and numeric text are not."""
    if value is None or isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    return value if abs(value) <= sys.float_info.max else None


def positive(value: object) -> float | None:
    # A year's history asks this millions of times, nearly always of a float or of nothing.
    found = value if value is None or type(value) is float else number(value)
    return found if found is not None and 0 < found <= sys.float_info.max else None


def fraction(value: object) -> float | None:
    found = number(value)
    return found if found is not None and 0 <= found <= 1 else None


def whole(value: object) -> int | None:
    """A count, written as a number or, as shell scripts do, as digits."""
    if value is None:
        return None
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"[0-9]{1,15}", value) else None
    found = number(value)
    return int(found) if found is not None and 0 <= found < 2**63 and found == int(found) else None


def count_fault(count: object) -> str:
    """Why a sample count is invalid; empty if it is sound or not stated."""
    if count is None or (number(count) and whole(count)):
        return ""
    return f"The sample count is {shown(count)}, not a positive whole number."


def flag(value: object) -> bool | None:
    """A boolean, written as one or as text."""
    return {"true": True, "false": False}.get(str(value).lower())


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def shown(value: object) -> str:
    """A value as its file spells it, for a message."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return shorten(json.dumps(value, ensure_ascii=False), 40)


def first_stated(result: object, paths: Iterable[tuple[str, ...]]) -> object:
    """The value at the first of these paths that has one."""
    if not isinstance(result, dict):
        return None
    for path in paths:
        if path[0] in result and (value := dig(result, *path)) is not None:
            return value
    return None


def without_unknowns(values: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
