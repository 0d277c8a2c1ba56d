"""Refusing a sweep of too many rows as written, since to check each item first takes long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from infx_actions.core import limits
from infx_actions.core.document import KeyPath, dig
from infx_actions.core.errors import InputError
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.workloads import WORKLOADS

TOO_MANY_ROWS = f"The sweep passes the limit of {limits.ROWS:,} rows. Select fewer."


def require_few_enough_rows(fleet: Fleet, keys: Iterable[str], scenarios: Sequence[str]) -> None:
    """Counts items and their lists of concurrencies. Expansion counts ranges and params too."""
    rows = 0
    for key in keys:
        document = fleet.sources[key][0]
        for path, least in _least_rows(document.data[key], scenarios):
            if (rows := rows + least) > limits.ROWS:
                message = f"{key}: {TOO_MANY_ROWS}"
                raise InputError([document.finding("limit", (key, *path), message, subject=key)])


def _least_rows(config: object, scenarios: Sequence[str]) -> Iterator[tuple[KeyPath, int]]:
    """For each item of a config that may break the schema, its path and a floor of its rows."""
    for name, workload in WORKLOADS.items():
        is_one_job = (
            workload.whole_item_on_several_nodes
            if dig(config, "multinode")
            else workload.whole_item_on_one_node
        )
        blocks = _listed(dig(config, "scenarios", name)) if name in scenarios else []
        for block_index, block in enumerate(blocks):
            for index, item in enumerate(_listed(dig(block, "search-space"))):
                least = 1 if is_one_job else len(_listed(dig(item, "conc-list"))) or 1
                yield ("scenarios", name, block_index, "search-space", index), least


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
