"""Parsing a master file so that each param keeps its spelling: `1.10` is not `1.1`."""

import json
import re
from typing import Any

from infx_actions.core.document import Document
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.core.yaml_scalars import plain_value
from infx_actions.planning.params import PARAMS

_PARAMS_KEY = re.compile(rf"""{PARAMS}["']?\s*:""")


def parse_master(text: str, file: str) -> Document:
    """A param is a number or a flag only if a launcher would get the same characters back."""
    document = parse_yaml(text, file)
    if _PARAMS_KEY.search(text) and isinstance(document.data, dict):
        spelt = parse_yaml(text, file, _value_as_spelt).data
        for key, config in document.data.items():
            _respell_params(config, spelt[key], document)
    return document


def _value_as_spelt(text: str) -> Any:
    value = plain_value(text)
    return value if value is None or json.dumps(value) == text else text


def _respell_params(value: Any, spelt: Any, document: Document) -> None:
    """`spelt` has the shape of `value`. The params are new mappings, as an alias may share them."""
    if isinstance(value, list):
        for item, spelt_item in zip(value, spelt, strict=True):
            _respell_params(item, spelt_item, document)
    elif isinstance(value, dict):
        for key, own in value.items():
            if key == PARAMS and isinstance(own, dict):
                value[key] = spelt[key]
                _move_lines(own, spelt[key], document)
            else:
                _respell_params(own, spelt.get(key), document)


def _move_lines(params: dict[str, Any], spelt: dict[str, Any], document: Document) -> None:
    for old, new in [(params, spelt), *((params[name], spelt.get(name)) for name in params)]:
        if isinstance(old, dict | list):
            document.lines[id(new)] = document.lines[id(old)]
