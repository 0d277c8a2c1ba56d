"""Which deployments a table is for: from `identities.yaml`, or else from its file's name."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.checks.golden.settings import GoldenSettings
from infx_actions.core.document import Document, KeyPath
from infx_actions.core.errors import InputError
from infx_actions.core.schemas import schema_findings

PLAIN_SAMPLING = "greedy"
# The family of every draft whose name holds no other family's.
DEFAULT_FAMILY = "default"
_TRAITS = ("method", "draft_sample", "draft_family", "verify", "draft_kv_cache_dtype")
_NAMING_KEYS = ("stem", "curve", "file", "name", "id")


class Identity(NamedTuple):
    """The deployments that a golden table is for. An empty trait fits any."""

    prefixes: tuple[str, ...]
    method: str
    sampling: str = ""
    family: str = ""
    verify: str = ""
    draft_cache: str = ""


def stem_of(path: str) -> str:
    return re.sub(r"\.ya?ml$", "", path.rpartition("/")[2])


def identity_from_name(stem: str, settings: GoldenSettings) -> Identity:
    """The deployments that a table is for, by its file's name.

    `<prefix>_<method>[_<traits>]`, the same with `-`, or `<model>__<method>__...`.
    """
    separator = next(mark for mark in ("__", "_", "-", " ") if mark in f"{stem} ")
    prefix, _, rest = stem.lower().partition(separator)
    words = re.split("[_-]+", rest)
    return Identity(
        (prefix,),
        next(filter(None, (settings.method(prefix, word) for word in words)), words[0]),
        "probabilistic" if "probabilistic" in words else "",
        next((family for family in settings.draft_families if family in words), ""),
    )


def read_identities(document: Document) -> dict[str, Identity]:
    """Each mapping with a `select`, under its table's stem or naming it, at any depth."""
    identities, faults = {}, document.duplicate_findings()
    for path, entry in _entries(document.data, ()):
        if found := schema_findings("golden-curve#select", document, (*path, "select")):
            faults += found
            continue
        name = next((entry[key] for key in _NAMING_KEYS if key in entry), path[-1] if path else "")
        select = entry["select"]
        identities[stem_of(str(name))] = Identity(
            tuple(prefix.lower() for prefix in select["model_prefixes"]),
            *((select.get(key) or "").lower() for key in _TRAITS),
        )
    if not (identities or faults):
        message = "No table is selected here. Write `STEM: {select: {model_prefixes, method}}`."
        faults.append(document.finding("schema", (), message))
    if faults:
        raise InputError(faults)
    return identities


def _entries(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    if isinstance(value, dict) and value.get("select") is not None:
        yield path, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _entries(inner, (*path, key))
