"""The rules for a config's `serve`, `url`, `env` and `mounts`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from infx_actions.core.document import KeyPath
from infx_actions.core.errors import InputError
from infx_actions.planning.configs.model import WrittenItem
from infx_actions.planning.params import PARAMS
from infx_actions.planning.serving import Serving, param_faults, url_fault

_UNSTATED = Serving()
_KEYS = [field.name for field in fields(Serving)]


def read_serving(written: WrittenItem, params: Mapping[str, Sequence[Any]]) -> Serving:
    if written.config.keys().isdisjoint(_KEYS):
        return _UNSTATED
    serving = Serving.from_json(written.config)
    key, document = written.key, written.document
    findings = [
        document.finding("schema", path, f"{key}: {message}", subject=key, cause=str(path[-1]))
        for path, message in _faults(written, serving, params)
    ]
    if findings:
        raise InputError(findings)
    return serving


def _faults(
    written: WrittenItem, serving: Serving, params: Mapping[str, Sequence[Any]]
) -> Iterator[tuple[KeyPath, str]]:
    config: KeyPath = (written.key,)
    if "url" in written.config:
        if fault := url_fault(written.config["url"]):
            yield (*config, "url"), f"`url` {fault}"
        for name in ("serve", "env", "mounts"):
            if name in written.config:
                yield (*config, name), f"With `url`, no server is started. Remove it or `{name}`."
    elif serving.serve and serving.mounts:
        yield (*config, "mounts"), "`serve` runs on the machine itself. Remove `mounts`."
    if serving.names_its_server and "isl" in written.block:
        for name, message in param_faults(serving, params, written.block["isl"]):
            owner = written.path if name in written.item.get(PARAMS, {}) else config
            yield (*owner, PARAMS, name), message
