"""The one expander: items to rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.planning.aim import Aim, ConcSearch
from infx_actions.planning.configs.model import Config, ConfigItem, MatrixJob
from infx_actions.planning.configs.size import TOO_MANY_ROWS
from infx_actions.planning.job import Job
from infx_actions.planning.params import PARAMS
from infx_actions.planning.rows import Row
from infx_actions.planning.workers import Worker
from infx_actions.planning.workloads import DEFAULT_SCENARIOS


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
    """The jobs of some configs.

    `runners` maps a label to the runners that each of its rows is repeated on.
    """
    jobs: list[MatrixJob] = []
    for config in configs:
        for item in config.items:
            label = item.template.runner
            every_row = _rows(item, filters, [label] if runners is None else runners[label])
            rows = list(islice(every_row, limits.ROWS + 1))
            if len(jobs) + len(rows) * prod(map(len, item.params.values())) > limits.ROWS:
                raise InputError([item.written.finding("limit", (), TOO_MANY_ROWS)])
            rows = _with_params(rows, item.params)
            serving, aim = item.template.serving, _narrowed(item.template.aim, filters)
            jobs += (
                MatrixJob(row, item, config_key=config.key, serving=serving, aim=aim)
                for row in rows
            )
    return jobs


def _narrowed(aim: Aim, filters: Filters) -> Aim:
    """Bounds narrow a search. Where concurrencies are named, those are measured in its place."""
    if not (search := aim.search):
        return aim
    if filters.only_conc:
        return Aim(aim.goals)
    end = min(search.end, filters.max_conc or search.end)
    return Aim(aim.goals, ConcSearch(min(max(search.start, filters.min_conc or 1), end), end))


def _with_params(rows: list[Row], params: dict[str, list[Any]]) -> list[Row]:
    if not (rows and params):
        return rows
    return [
        row | {PARAMS: dict(zip(params, values, strict=True))}
        for values in product(*params.values())
        for row in rows
    ]


def _rows(item: ConfigItem, filters: Filters, runners: list[str]) -> Iterator[Row]:
    template, workload = item.template, item.template.workload
    if workload.scenario not in filters.scenarios:
        return
    if workload.has_lengths and filters.seq_lens and template.workload_name not in filters.seq_lens:
        return
    if workload.has_lengths and not template.is_multinode and (filters.max_tp or filters.max_ep):
        [worker] = template.workers
        if filters.max_tp and worker.tp > filters.max_tp:
            return
        template = template.with_fields({"ep": min(worker.ep, filters.max_ep or worker.ep)})
    field = "conc-list" if workload.whole_item_on_one_node else "conc"
    name_at = _exp_names(template)
    for point in _points(template, _concurrencies(item, filters)):
        name = name_at(point[0] if isinstance(point, list) else point)
        for runner in runners:
            yield {**template.row, "runner": runner, field: point, "exp-name": name}


def _points(template: Job, values: list[int]) -> Sequence[int | list[int]]:
    """What each job of an item measures. On several nodes even one concurrency is a list."""
    workload, several = template.workload, template.is_multinode
    if workload.whole_item_on_several_nodes if several else workload.whole_item_on_one_node:
        return [values] if values else []
    return [[value] for value in values] if several else values


def _concurrencies(item: ConfigItem, filters: Filters) -> list[int]:
    low, high = filters.min_conc or 1, filters.max_conc or 10**18
    fixed = item.template.workload.has_lengths
    if search := item.template.aim.search:
        end = min(search.end, high)
        named = sorted({value for value in filters.only_conc if search.start <= value <= end})
        values = [value for value in (named if filters.only_conc else [end]) if value >= low]
    elif item.conc_range and fixed and not item.template.is_multinode:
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


def _exp_names(job: Job) -> Callable[[int], str]:
    """What gives the `exp-name` of an item's job at a concurrency."""
    prefix = job.model_prefix
    name = f"{prefix}_{job.workload_name}"
    if job.workload.has_lengths:
        return lambda _: name
    if not job.workload.makes_tokens:
        spec = job.video_spec.rpartition(".")[0]
        return lambda _: f"{name}_{spec}_{job.video_set}_g{job.gpu_count}"
    ending = f"_kvdram-{job.kv_offload_backend}" if job.kv_offload_backend else ""
    if job.is_multinode:
        prefill, decode = map(_tag, job.workers)
        layout = f"p{prefill}_d{decode}"
    else:
        method = f"_spec-{job.spec_decoding}" if job.spec_decoding != "none" else ""
        layout, ending = f"tp{job.workers[0].tp}", f"{ending or '_kvnone'}{method}"
    return lambda conc: f"{prefix}_{layout}_conc{conc}{ending}"


def _tag(worker: Worker) -> str:
    return (
        f"{worker.replicas}x{worker.tp}"
        + (f"ep{worker.ep}" if worker.ep != 1 else "")
        + ("dpa" if worker.dp_attention else "")
        + (f"dwdp{worker.dwdp_size}" if worker.dwdp_size > 1 else "")
    )
