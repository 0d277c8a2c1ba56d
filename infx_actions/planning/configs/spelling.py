"""Parsing a master file so that params and extra fields keep their spelling, such as `1.10`."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from infx_actions.core.document import Document
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.core.yaml_scalars import plain_value
from infx_actions.planning.configs.own_fields import KEY_DEPTHS
from infx_actions.planning.params import PARAMS

Fields = dict[str, Any]


def parse_master(text: str, file: str, extra_fields: Sequence[str]) -> Document:
    """A file of configs, with its params as they were written.

    Such a value is a number or a flag only if a launcher would get the same characters back.
    """
    document = parse_yaml(text, file)
    names = "|".join(map(re.escape, (PARAMS, *extra_fields)))
    may_have = any(name in text for name in (PARAMS, *extra_fields))
    has_one = may_have and re.search(rf"""(?:{names})["']?\s*:""", text)
    if has_one and isinstance(document.data, dict):
        spelt = parse_yaml(text, file, _value_as_spelt).data
        for key, config in document.data.items():
            for own, as_spelt, depth in _mappings(config, spelt[key]):
                _respell_params(own, as_spelt, document)
                if depth in KEY_DEPTHS:
                    _respell_fields(own, as_spelt, extra_fields)
    return document


def _value_as_spelt(text: str) -> Any:
    value = plain_value(text)
    return value if value is None or json.dumps(value) == text else text


def _mappings(value: Any, spelt: Any, depth: int = 1) -> Iterator[tuple[Fields, Fields, int]]:
    """Each mapping of a config but its params, with its twin in `spelt` and its keys' depth."""
    if isinstance(value, list):
        for item, spelt_item in zip(value, spelt, strict=True):
            yield from _mappings(item, spelt_item, depth + 1)
    elif isinstance(value, dict):
        yield value, spelt, depth
        for key, own in value.items():
            if key != PARAMS:
                yield from _mappings(own, spelt.get(key), depth + 1)


def _respell_fields(own: Fields, spelt: Fields, names: Sequence[str]) -> None:
    own.update({name: spelt[name] for name in names if isinstance(own.get(name), int | float)})


def _respell_params(own: Fields, spelt: Fields, document: Document) -> None:
    """The params become a new mapping, as an alias may share the old one."""
    if isinstance(params := own.get(PARAMS), dict):
        own[PARAMS] = spelt[PARAMS]
        _move_lines(params, spelt[PARAMS], document)


def _move_lines(params: Fields, spelt: Fields, document: Document) -> None:
    for old, new in [(params, spelt), *((params[name], spelt.get(name)) for name in params)]:
        if isinstance(old, dict | list):
            document.lines[id(new)] = document.lines[id(old)]
