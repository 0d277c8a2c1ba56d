"""The validator's errors, reworded for the person who wrote the file.

A schema may give its own words for a failed `pattern`, `not` or `anyOf` in `errorMessage`.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any, NamedTuple

from infx_actions.core.document import KeyPath
from infx_actions.core.text import did_you_mean, listing, nearest, shorten

_MOST_FAULTS = 200
_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "empty",
}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
}


class _Violation(NamedTuple):
    """One keyword of a schema that a value breaks."""

    path: KeyPath
    found: Any
    # The part of the schema that holds the keyword.
    rule: dict[str, Any]
    keyword: str
    validator_message: str


def explain(errors: Iterable[Any], schema: dict[str, Any], value: Any) -> list[tuple[KeyPath, str]]:
    """The place and the message of each fault that the validator's errors on `value` show."""
    violations = [_violation(error, schema, value) for error in islice(errors, _MOST_FAULTS)]
    faults: dict[tuple[KeyPath, str], None] = {}
    mistyped = set()
    for violation in sorted(violations, key=lambda violation: violation.keyword != "type"):
        if violation.path not in mistyped:
            faults.update(dict.fromkeys(_faults(violation)))
        if violation.keyword == "type":
            mistyped.add(violation.path)
    return list(faults)


def _violation(error: Any, schema: dict[str, Any], value: Any) -> _Violation:
    path = tuple(error.instance_path)
    *to_rule, keyword = error.schema_path
    # The error's own copy of the value has null for NaN. For a bad key, the key is the value.
    is_of_key = "propertyNames" in to_rule
    found = error.kind.error.instance if is_of_key else reduce(getitem, path, value)
    return _Violation(path, found, reduce(getitem, to_rule, schema), keyword, error.message)


def _faults(violation: _Violation) -> Iterator[tuple[KeyPath, str]]:
    path, found, rule, keyword, _ = violation
    if keyword not in ("additionalProperties", "required"):
        yield path, f"{_subject(path)} {_complaint(violation)}"
        return
    known = rule.get("properties", {})
    unknown = [key for key in found if key not in known]
    if keyword == "additionalProperties":
        for key in unknown:
            hint = did_you_mean(key, known)
            remedy = hint or f"The keys allowed here are {listing(map(_code, known), 30)}."
            yield (*path, key), f"{_code(key)} is not a key here. {remedy}"
        return
    closed = rule.get("additionalProperties") is False
    # A misspelt key is one fault, not two.
    misspelt = {nearest(key, known) for key in unknown} if closed else set()
    for key in rule["required"]:
        if key not in found and key not in misspelt:
            yield path, f"{_subject(path)} lacks `{key}`. Add it."


def _subject(path: KeyPath) -> str:
    if not path:
        return "This"
    if isinstance(path[-1], str):
        return _code(path[-1])
    return f"Item {path[-1] + 1}" + (f" of {_code(path[-2])}" if len(path) > 1 else "")


def _complaint(violation: _Violation) -> str:
    _, found, rule, keyword, validator_message = violation
    wanted = rule[keyword]
    if keyword == "type":
        types = [wanted] if isinstance(wanted, str) else wanted
        names = " or ".join(_TYPES[name] for name in types)
        return f"must be {names}, not {_shown(found)}. {_type_remedy(types, found)}"
    if keyword in ("enum", "const"):
        choices = [str(choice) for choice in (wanted if keyword == "enum" else [wanted])]
        remedy = did_you_mean(str(found), choices) or f"Use {' or '.join(map(_code, choices))}."
        return f"cannot be {_shown(found)}. {remedy}"
    if keyword in _BOUNDS:
        remedy = rule.get("errorMessage", "Correct it.")
        return f"must be {_BOUNDS[keyword]} {wanted}, not {_shown(found)}. {remedy}"
    if keyword in ("minItems", "minLength", "minProperties") and not found:
        return "is empty. Fill it in."
    if keyword in ("maxItems", "maxProperties"):
        remedy = rule.get("errorMessage", f"Keep at most {wanted:,}.")
        return f"has {len(found):,} entries. {remedy}"
    if keyword == "uniqueItems":
        return "repeats a value. Keep each once."
    return f"cannot be {_shown(found)}. {rule.get('errorMessage') or shorten(validator_message)}"


def _type_remedy(types: list[str], found: Any) -> str:
    if found is None:
        return "Give it a value, and check the indentation below it."
    if "array" in types:
        return "Write `[a, b]`, or one `- item` a line."
    if "string" in types:
        return "Put quotes around it."
    if isinstance(found, str) and re.fullmatch(r"[-+]?0[0-9_]+", found):
        return "Remove the leading zero: other YAML readers take it for octal."
    if isinstance(found, str) and re.fullmatch(r"(?i)[-+]?[0-9]+(\.[0-9]+)?|true|false", found):
        return "Remove the quotes."
    return "Correct it."


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "empty" if value is None else _code(json.dumps(value, ensure_ascii=False))


def _code(text: object) -> str:
    return f"`{shorten(str(text))}`"
