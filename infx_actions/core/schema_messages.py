"""jsonschema's errors, reworded for the person who wrote the file.

A schema may give its own words for a failed `pattern`, `not` or `anyOf` in `errorMessage`.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema.validators import validator_for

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


def explain(schema: dict[str, Any], value: Any) -> list[tuple[KeyPath, str]]:
    errors = islice(validator_for(schema)(schema).iter_errors(value), _MOST_FAULTS)
    faults: dict[tuple[KeyPath, str], None] = {}
    mistyped = set()
    for error in sorted(errors, key=lambda error: error.validator != "type"):
        path = tuple(error.absolute_path)
        if path not in mistyped:
            faults.update(dict.fromkeys(_faults(error, path)))
        if error.validator == "type":
            mistyped.add(path)
    return list(faults)


def _faults(error: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if error.validator not in ("additionalProperties", "required"):
        yield path, f"{_subject(path)} {_complaint(error)}"
        return
    known = error.schema.get("properties", {})
    unknown = [key for key in error.instance if key not in known]
    if error.validator == "additionalProperties":
        for key in unknown:
            hint = did_you_mean(key, known)
            remedy = hint or f"The keys allowed here are {listing(map(_code, known), 30)}."
            yield (*path, key), f"{_code(key)} is not a key here. {remedy}"
        return
    closed = error.schema.get("additionalProperties") is False
    # A misspelt key is one fault, not two.
    misspelt = {nearest(key, known) for key in unknown} if closed else set()
    for key in error.validator_value:
        if key not in error.instance and key not in misspelt:
            yield path, f"{_subject(path)} lacks `{key}`. Add it."


def _subject(path: KeyPath) -> str:
    if not path:
        return "This"
    if isinstance(path[-1], str):
        return _code(path[-1])
    return f"Item {path[-1] + 1}" + (f" of {_code(path[-2])}" if len(path) > 1 else "")


def _complaint(error: Any) -> str:
    keyword, wanted, found = error.validator, error.validator_value, error.instance
    if keyword == "type":
        types = [wanted] if isinstance(wanted, str) else wanted
        names = " or ".join(_TYPES[name] for name in types)
        return f"must be {names}, not {_shown(found)}. {_type_remedy(types, found)}"
    if keyword in ("enum", "const"):
        choices = [str(choice) for choice in (wanted if keyword == "enum" else [wanted])]
        remedy = did_you_mean(str(found), choices) or f"Use {' or '.join(map(_code, choices))}."
        return f"cannot be {_shown(found)}. {remedy}"
    if keyword in _BOUNDS:
        remedy = error.schema.get("errorMessage", "Correct it.")
        return f"must be {_BOUNDS[keyword]} {wanted}, not {_shown(found)}. {remedy}"
    if keyword in ("minItems", "minLength", "minProperties") and not found:
        return "is empty. Fill it in."
    if keyword in ("maxItems", "maxProperties"):
        remedy = error.schema.get("errorMessage", f"Keep at most {wanted:,}.")
        return f"has {len(found):,} entries. {remedy}"
    if keyword == "uniqueItems":
        return "repeats a value. Keep each once."
    return (
        f"cannot be {_shown(found)}. {error.schema.get('errorMessage') or shorten(error.message)}"
    )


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
