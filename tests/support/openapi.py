"""GitHub's OpenAPI description: which operation a request is, and whether it conforms."""

import json
import os
from functools import cache

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from tests.support.commands import ROOT, need
from tests.support.operations import Operation

DESCRIPTION = ROOT / ".ci/cache/github-openapi-24.0.0.json"
_PLACEHOLDERS = {
    "date-time": "2026-01-01T00:00:00Z",
    "uri": "https://example.invalid/",
    "email": "test@example.invalid",
}


def _allow_null(node):
    """OpenAPI's `nullable` in JSON Schema's words."""
    if node.get("nullable") is not True:
        return node
    del node["nullable"]
    return {"anyOf": [node, {"type": "null"}], "x-nullable": True}


def in_use():
    """CI must have the description. Anyone else tests without it until they install it."""
    return DESCRIPTION.exists() or bool(os.environ.get("CI"))


@cache
def description():
    need(DESCRIPTION.exists(), "GitHub's OpenAPI description; run .ci/install-tools")
    return json.loads(DESCRIPTION.read_bytes(), object_hook=_allow_null)


def resolve(node):
    while "$ref" in node:
        steps, node = node["$ref"].split("/")[1:], description()
        for step in steps:
            node = node[step]
    return node


def fault(schema, value):
    """Why the value breaks the schema, or None."""
    validator = Draft4Validator({**schema, "components": description()["components"]})
    error = best_match(validator.iter_errors(value))
    return error and f"{error.json_path}: {error.message[:300]}"


def fill(schema, value=...):
    """`value` with every required field that it lacks, at any depth.

    `schema` may be the name of a component, such as `pull-request`.
    """
    if isinstance(schema, str):
        schema = description()["components"]["schemas"][schema]
    schema = resolve(schema)
    if value is None or (value is ... and schema.get("x-nullable")):
        return None
    for part in schema.get("allOf", ()):
        value = fill(part, value)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        filled = [fill(choice, value) for choice in choices]
        value = next((v for v in filled if not fault(schema, v)), filled[0])
    if isinstance(value, list):
        return [fill(schema.get("items", {}), item) for item in value]
    if value is ...:
        value = _placeholder(schema)
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    names = dict.fromkeys([*value, *schema.get("required", ())])
    return {name: fill(fields.get(name, {}), value.get(name, ...)) for name in names}


def _placeholder(schema):
    if "enum" in schema:
        return schema["enum"][0]
    text = _PLACEHOLDERS.get(schema.get("format"), "x" * schema.get("minLength", 0))
    by_type = {"string": text, "integer": 1, "number": 1, "boolean": False, "array": []}
    return by_type.get(schema.get("type"), {})


class DescribedOperation(Operation):
    @property
    def spec(self):
        return description()["paths"][self.template][self.method.lower()]

    @property
    def parameters(self):
        return [resolve(parameter) for parameter in self.spec.get("parameters", ())]

    def reply_schema(self, status):
        reply = resolve(self.spec["responses"].get(str(status), {}))
        return reply.get("content", {}).get("application/json", {}).get("schema")

    @property
    def usual_status(self):
        return min(int(status) for status in self.spec["responses"] if status.isdigit())

    def may_hold_slashes(self, parameter):
        return any(p["name"] == parameter and p.get("x-multi-segment") for p in self.parameters)

    def is_listing(self, query, body):
        return any(parameter["name"] == "page" for parameter in self.parameters)

    def completed(self, status, body):
        schema = self.reply_schema(status)
        return fill(schema, body) if schema else body

    def request_faults(self, params, query, body):
        known = {(p["in"], p["name"]): p for p in self.parameters}
        given = {("path", k): v for k, v in params.items()}
        given |= {("query", k): v for k, v in query.items()}
        for key, parameter in known.items():
            if parameter.get("required") and key not in given:
                yield f"the parameter {key[1]} is missing"
        for key, text in given.items():
            if key not in known:
                yield f"there is no parameter {key[1]}"
                continue
            readings = [text, {"true": True, "false": False}.get(text, text)]
            readings += [int(text)] if text.isdecimal() else []
            if all(fault(known[key]["schema"], reading) for reading in readings):
                yield f"the parameter {key[1]} cannot be {text!r}"
        wanted = resolve(self.spec.get("requestBody", {}))
        schema = wanted.get("content", {}).get("application/json", {}).get("schema")
        if body is None:
            yield from ["the body is missing"] if wanted.get("required") else []
        elif schema is None:
            yield from ["it takes no body"] if body else []
        elif why := fault(schema, body):
            yield f"the body is wrong at {why}"

    def reply_faults(self, status, body):
        # GitHub can refuse any request, whether or not the description says so.
        if status < 400 and str(status) not in self.spec["responses"]:
            yield f"it never answers {status}"
        schema = self.reply_schema(status)
        if status < 300 and schema and (why := fault(schema, body)):
            yield f"the reply is wrong at {why}"


@cache
def operations():
    return [
        DescribedOperation(verb.upper(), template)
        for template, verbs in description()["paths"].items()
        for verb in verbs
    ]
