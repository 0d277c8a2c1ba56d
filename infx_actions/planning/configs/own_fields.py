"""What users add to configs and items: `params`, and the fields and values of the settings."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from infx_actions.core import limits
from infx_actions.core.document import KeyPath
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import schema, schema_faults
from infx_actions.core.settings import Settings
from infx_actions.core.text import did_you_mean
from infx_actions.planning.configs.formats import ROLES
from infx_actions.planning.configs.model import WrittenItem
from infx_actions.planning.configs.server_gpus import gpu_count_faults
from infx_actions.planning.params import PARAMS, param_variable, value_key
from infx_actions.planning.settings import MatrixSettings

# The keys of a config and of an item, as the lengths of their paths below the config.
KEY_DEPTHS = (1, 6)
# The fields of an item that `matrix.extra-values` may add to.
_OPEN_FIELDS = ("kv-offloading", "spec-decoding")


def param_values(written: WrittenItem) -> dict[str, list[Any]]:
    """The values of each param. The item's replace the config's."""
    stated = written.config.get(PARAMS, {}) | written.item.get(PARAMS, {})
    values = {name: value if isinstance(value, list) else [value] for name, value in stated.items()}
    if findings := list(_param_findings(written, values)):
        raise InputError(findings)
    return values


def _param_findings(written: WrittenItem, values: dict[str, list[Any]]) -> Iterator[Finding]:
    def finding(rule: str, name: str, message: str) -> Finding:
        owner = written.path if name in written.item.get(PARAMS, {}) else (written.key,)
        path = (*owner, PARAMS, name) if name else (written.key, "serve")
        text = f"{written.key}: {message}"
        return written.document.finding(rule, path, text, subject=written.key, cause=name)

    names: dict[str, str] = {}
    for name, own in values.items():
        variable = param_variable(name)
        if (first := names.setdefault(variable, name)) != name:
            message = f"The params `{first}` and `{name}` are both `{variable}`. Use one name."
            yield finding("schema", name, message)
        if len(set(map(value_key, own))) < len(own):
            yield finding("schema", name, f"`{name}` repeats a value. Keep each once.")
    if math.prod(map(len, values.values())) > limits.ROWS:
        longest = max(values, key=lambda name: len(values[name]))
        message = f"The params multiply to over {limits.ROWS:,} rows, the limit. List fewer values."
        yield finding("limit", longest, message)
        return
    item, command = written.item, written.config.get("serve", "")
    for worker in (item, *(item[role] for role in ROLES if role in item)):
        if "tp" in worker and worker.get("num-worker", 1) and (values or command):
            for name, message in gpu_count_faults(worker, values, command):
                yield finding("gpus-taken", name, message)


def config_schema_faults(config: Any, settings: MatrixSettings) -> list[tuple[KeyPath, str]]:
    """A config's faults against a schema that has the declared fields and values too."""
    faults = []
    for path, text in _faults_beside_fields(config, settings.extra_fields):
        is_choice = len(path) == max(KEY_DEPTHS) and path[-1] in _OPEN_FIELDS
        value = reduce(getitem, path[:-1], config).get(path[-1]) if is_choice else None
        if not isinstance(value, str):
            faults.append((path, text))
        elif value not in settings.extra_values.get(str(path[-1]), ()):
            faults.append((path, f"{text} A new value goes in `matrix.extra-values` of infx.yaml."))
    return faults


def _faults_beside_fields(config: Any, extra_fields: Sequence[str]) -> list[tuple[KeyPath, str]]:
    if not extra_fields:
        return schema_faults("master#config", config)
    faults: list[tuple[KeyPath, str]] = []
    others = _without_extra_fields(config, (), extra_fields, faults)
    for path, text in schema_faults("master#config", others):
        is_unknown = len(path) in KEY_DEPTHS and path[-1] not in _known_fields()
        hint = did_you_mean(str(path[-1]), extra_fields) if is_unknown else ""
        faults.append((path, f"`{path[-1]}` is not a key here. {hint}" if hint else text))
    return faults


def _without_extra_fields(
    value: Any, path: KeyPath, fields: Sequence[str], faults: list[tuple[KeyPath, str]]
) -> Any:
    if len(path) == max(KEY_DEPTHS) or path[:1] == (PARAMS,):
        return value
    if isinstance(value, list):
        return [_without_extra_fields(v, (*path, n), fields, faults) for n, v in enumerate(value)]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, own in value.items():
        at = (*path, key)
        if key not in fields or len(at) not in KEY_DEPTHS:
            kept[key] = _without_extra_fields(own, at, fields, faults)
        elif not isinstance(own, str | int | float):
            faults.append((at, f"`{key}` takes one number, text or flag. For a list use `params`."))
    return kept


def require_new_names(settings: Settings, extra_fields: Sequence[str]) -> None:
    for name in extra_fields:
        if name in _known_fields():
            message = f"`{name}` is a field of configs or rows already. Remove it from the list."
            raise settings.fault(("matrix", "extra-fields"), message)


def _known_fields() -> set[str]:
    parts = [*schema("master")["definitions"].values(), schema("plan")["definitions"]["row"]]
    return {"conc", "dram-utilization", *(key for p in parts for key in p.get("properties", ()))}
