"""Reading one config: its schema, then the rules between its fields, then its items."""

from collections.abc import Iterator
from dataclasses import replace

from infx_actions.core.document import Document, KeyPath, dotted
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.planning.configs.formats import Format
from infx_actions.planning.configs.items import ConfigContext, read_item
from infx_actions.planning.configs.model import Config, WrittenItem
from infx_actions.planning.configs.own_fields import config_schema_faults
from infx_actions.planning.configs.rules import config_faults, item_faults
from infx_actions.planning.workloads import SCENARIOS

# Faults in these fields, or within one item, leave the other items fit to be checked.
_INERT_FIELDS = {"image", "model", "model-prefix", "precision", "framework", "router"}
_ITEM_DEPTH = 5


def read_config(key: str, document: Document, format: Format, context: ConfigContext) -> Config:
    data = document.data[key]
    broken = config_schema_faults(data, context.settings)
    checkable = all(len(p) >= _ITEM_DEPTH or (p and p[0] in _INERT_FIELDS) for p, _ in broken)
    # A misspelt key can stand for a required one that the checks below rely on.
    checkable = checkable and {"runner", "multinode", "scenarios"} <= data.keys()
    general = [*broken, *(config_faults(key, data, format, context.settings) if checkable else ())]
    faults = [
        document.finding("schema", (key, *at), f"{key}: {text}", subject=key, cause=dotted(at))
        for at, text in general
    ]
    faults += [
        replace(f, message=f"{key}: {f.message}") for f in document.duplicate_findings((key,))
    ]
    items = []
    skipped = {(key, *path[:_ITEM_DEPTH]) for path, _ in broken}
    for written in _written(key, document, format) if checkable else ():
        if written.path in skipped:
            continue
        own: list[Finding] = [
            written.finding("schema", at, text, cause=dotted(at))
            for at, text in item_faults(written)
        ]
        if not own and len(general) == len(broken):
            try:
                items.append(read_item(written, context))
            except InputError as error:
                own += error.findings
        faults += own
    return Config(key, document, format, () if faults else tuple(items), (*dict.fromkeys(faults),))


def _written(key: str, document: Document, format: Format) -> Iterator[WrittenItem]:
    config = document.data[key]
    for scenario in SCENARIOS:
        for block_index, block in enumerate(config["scenarios"].get(scenario, ())):
            for index, item in enumerate(block["search-space"]):
                path: KeyPath = (key, "scenarios", scenario, block_index, "search-space", index)
                yield WrittenItem(document, path, format, config, block, item)
