"""Validation of data against the JSON schemas in `schemas/`."""

import json
from functools import cache
from typing import Any

import jsonschema_rs

from infx_actions.core.document import Document, KeyPath
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.resources import resource


@cache
def schema(name: str) -> dict[str, Any]:
    """The schema in `schemas/NAME.schema.json`, or for `NAME#PART` one of its definitions."""
    file, _, part = name.partition("#")
    if part:
        whole = schema(file)
        return {key: whole[key] for key in ("$schema", "definitions")} | {
            "allOf": [{"$ref": f"#/definitions/{part}"}]
        }
    loaded: dict[str, Any] = json.loads(resource(f"schemas/{file}.schema.json").read_bytes())
    return loaded


@cache
def _compiled(name: str) -> Any:
    return jsonschema_rs.validator_for(schema(name))


def conforms(name: str, value: Any) -> bool:
    return bool(_compiled(name).is_valid(value))


def schema_faults(name: str, value: Any) -> list[tuple[KeyPath, str]]:
    """Where `value` breaks the schema, each place with its cause and remedy."""
    try:
        if conforms(name, value):
            return []
        from infx_actions.core.schema_messages import explain  # Sound input needs none of it.

        faults = explain(_compiled(name).iter_errors(value), schema(name), value)
    except ValueError:
        return [((), "The data nests too deeply or holds text that is not valid Unicode.")]
    return faults or [((), f"The data does not follow the {name} schema.")]


def check_shape(name: str, value: Any, file: str, remedy: str) -> None:
    """Refuse JSON that breaks a schema. It has no lines to speak of, so paths say where."""
    if faults := schema_faults(name, value):
        raise InputError(
            Finding("schema", "error", file, 1, f"At /{'/'.join(map(str, path))}: {fault} {remedy}")
            for path, fault in faults[:10]
        )


def schema_findings(name: str, document: Document, at: KeyPath = ()) -> list[Finding]:
    """Repeated keys and schema faults of the value at `at`."""
    value = document.data
    for step in at:
        value = value[step]
    return document.duplicate_findings(at) + [
        document.finding("schema", (*at, *path), message)
        for path, message in schema_faults(name, value)
    ]


def validated(name: str, document: Document) -> Any:
    """The document's data, or an `InputError` with every fault."""
    if findings := schema_findings(name, document):
        raise InputError(findings)
    return document.data
