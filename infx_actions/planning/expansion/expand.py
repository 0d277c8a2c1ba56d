"""The one expander: items to rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.planning.configs.model import Config, ConfigItem, MatrixJob
from infx_actions.planning.params import PARAMS
from infx_actions.planning.rows import (
    AGENTIC,
    DEFAULT_SCENARIOS,
    FIXED,
    VIDEO,
    Row,
    is_multinode,
    scenario,
    workload,
)


class Filters(NamedTuple):
    """What narrows the rows of the selected configs. The defaults narrow nothing."""

    scenarios: Sequence[str] = DEFAULT_SCENARIOS
    seq_lens: Sequence[str] = ()
    step_size: int = 2
    min_conc: int | None = None
    max_conc: int | None = None
    only_conc: Sequence[int] = ()
    max_tp: int | None = None
    max_ep: int | None = None


def stepped(start: int, end: int, step: int = 2) -> list[int]:
    """From `start`, multiplying by `step`, and always ending on `end`."""
    values = []
    while start < end:
        values.append(start)
        start *= step
    return [*values, end]


def expand(
    configs: Iterable[Config],
    filters: Filters = Filters(),  # noqa: B008 - immutable
    runners: dict[str, list[str]] | None = None,
) -> list[MatrixJob]:
    """`runners` maps a label to the runners that each of its rows is repeated on."""
    jobs: list[MatrixJob] = []
    for config in configs:
        for item in config.items:
            label = item.template["runner"]
            every_row = _rows(item, filters, [label] if runners is None else runners[label])
            rows = list(islice(every_row, limits.ROWS + 1))
            if len(jobs) + len(rows) * prod(map(len, item.params.values())) > limits.ROWS:
                message = f"The sweep passes the limit of {limits.ROWS:,} rows. Select fewer."
                raise InputError([item.written.finding("limit", (), message)])
            jobs += (MatrixJob(item, row) for row in _with_params(rows, item.params))
    return jobs


def _with_params(rows: list[Row], params: dict[str, list[Any]]) -> list[Row]:
    if not (rows and params):
        return rows
    return [
        row | {PARAMS: dict(zip(params, values, strict=True))}
        for values in product(*params.values())
        for row in rows
    ]


def _rows(item: ConfigItem, filters: Filters, runners: list[str]) -> Iterator[Row]:
    template, kind = item.template, item.written.scenario
    if kind not in filters.scenarios:
        return
    if kind == FIXED and filters.seq_lens and workload(template) not in filters.seq_lens:
        return
    if kind == FIXED and not is_multinode(template):
        if filters.max_tp and template["tp"] > filters.max_tp:
            return
        template = template | {"ep": min(template["ep"], filters.max_ep or template["ep"])}
    values = _concurrencies(item, filters)
    field = "conc-list" if kind == VIDEO else "conc"
    points: Sequence[Any] = values
    if kind == AGENTIC and is_multinode(template):
        points = [[value] for value in values]
    elif values and (kind == VIDEO or is_multinode(template)):
        points = [values]
    for point in points:
        name = _exp_name(template, point[0] if isinstance(point, list) else point)
        for runner in runners:
            yield {**template, "runner": runner, field: point, "exp-name": name}


def _concurrencies(item: ConfigItem, filters: Filters) -> list[int]:
    low, high = filters.min_conc or 1, filters.max_conc or 10**18
    fixed = item.written.scenario == FIXED
    if item.conc_range and fixed and not is_multinode(item.template):
        start, end = item.conc_range
        # The bounds move this kind of range's ends, so it is stepped from another start.
        values = stepped(max(start, low), min(end, high), filters.step_size) if end >= low else []
    else:
        written = (
            stepped(*item.conc_range, filters.step_size) if item.conc_range else item.conc_list
        )
        above = [value for value in written if value >= low]
        values = [value for value in above if value <= high]
        if fixed and above and not values:
            values = [high]
    return [value for value in values if not filters.only_conc or value in filters.only_conc]


def _exp_name(row: Row, conc: int) -> str:
    prefix, kind = row["model-prefix"], scenario(row)
    if kind == FIXED:
        return f"{prefix}_{workload(row)}"
    if kind == VIDEO:
        return f"{prefix}_video_{row['spec'].rpartition('.')[0]}_{row['set']}_g{row['gpus']}"
    backend = row.get("kv-offload-backend")
    offload = f"_kvdram-{backend['name']}" if backend else ""
    if is_multinode(row):
        return f"{prefix}_p{_tag(row['prefill'])}_d{_tag(row['decode'])}_conc{conc}{offload}"
    method = f"_spec-{row['spec-decoding']}" if row["spec-decoding"] != "none" else ""
    return f"{prefix}_tp{row['tp']}_conc{conc}{offload or '_kvnone'}{method}"


def _tag(worker: Row) -> str:
    return (
        f"{worker['num-worker']}x{worker['tp']}"
        + (f"ep{worker['ep']}" if worker["ep"] != 1 else "")
        + ("dpa" if worker["dp-attn"] else "")
        + (f"dwdp{worker['dwdp-size']}" if worker.get("dwdp-size", 1) > 1 else "")
    )
