"""A sweep as lines that a person can read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from infx_actions.core.text import plural
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.params import ParamsKey, params_key, params_name
from infx_actions.planning.rows import (
    Row,
    concurrencies,
    eval_concurrencies,
    gpu_count,
    topology,
    workload,
)

# Past this many configs, a line for each deployment no longer fits a few screens.
DETAILED_CONFIGS = 12
_DRAM = "DRAM GB"


class SweepTable(NamedTuple):
    headers: Sequence[str]
    rows: list[Sequence[object]]


class JobCounts(NamedTuple):
    """A job is one turn on a GPU runner: a benchmark or an eval, never both."""

    benchmarks: int
    evals: int

    def __str__(self) -> str:
        total = plural(self.benchmarks + self.evals, "job")
        return f"{total} ({plural(self.benchmarks, 'benchmark')}, {plural(self.evals, 'eval')})"


def count_jobs(rows: Iterable[Row]) -> JobCounts:
    """A row that is only marked for an eval gets two jobs, as it does in a plan."""
    benchmarks = evals = 0
    for row in rows:
        if not row.get("eval-only"):
            benchmarks += 1
        if row.get("eval-only") or row.get("run-eval"):
            evals += 1
    return JobCounts(benchmarks, evals)


def deployment(row: Row) -> str:
    """The topology, with what else tells two items of one config apart."""
    backend = row.get("kv-offload-backend")
    method = row["spec-decoding"] if row["spec-decoding"] != "none" else ""
    offload = backend and f"+{backend['name']}"
    return " ".join(filter(None, [topology(row), method, offload, params_name(params_key(row))]))


def count_points(jobs: Iterable[MatrixJob]) -> int:
    return sum(len(concurrencies(job.row)) for job in jobs if not job.row.get("eval-only"))


def sweep_table(jobs: list[MatrixJob]) -> SweepTable:
    by_config: dict[str, list[MatrixJob]] = {}
    for job in jobs:
        by_config.setdefault(job.key, []).append(job)
    if len(by_config) <= DETAILED_CONFIGS:
        headers = ["Config", "Workload", "Deployment", "Concurrency", "GPUs", _DRAM, "Evals at"]
        lines = [line for own in by_config.values() for line in _details(own)]
    else:
        headers = ["Config", "Workload", "Points", "Benchmark jobs", "Eval jobs", "GPUs", _DRAM]
        lines = [_overview(key, own) for key, own in by_config.items()]
    if any(job.row.get("total-cpu-dram-gb") for job in jobs):
        return SweepTable(headers, lines)
    kept = [column for column, header in enumerate(headers) if header != _DRAM]
    return SweepTable([headers[c] for c in kept], [[line[c] for c in kept] for line in lines])


def totals(jobs: list[MatrixJob]) -> str:
    configs = len({job.key for job in jobs})
    points = plural(count_points(jobs), "point")
    line = f"{plural(configs, 'config')}, {points}, {count_jobs(job.row for job in jobs)}."
    if configs > DETAILED_CONFIGS:
        line += " `infx matrix explain KEY` shows one config in full."
    return line


def _overview(key: str, jobs: list[MatrixJob]) -> Sequence[object]:
    workloads = ", ".join(dict.fromkeys(workload(job.row) for job in jobs))
    counts = count_jobs(job.row for job in jobs)
    return [key, workloads, count_points(jobs), counts.benchmarks, counts.evals, *_sizes(jobs)]


def _details(jobs: list[MatrixJob]) -> Iterable[Sequence[object]]:
    by_item: dict[tuple[int, ParamsKey], list[MatrixJob]] = {}
    for job in jobs:
        by_item.setdefault((id(job.item), params_key(job.row)), []).append(job)
    for index, own in enumerate(by_item.values()):
        rows = [job.row for job in own]
        run = [c for row in rows if not row.get("eval-only") for c in concurrencies(row)]
        scored = [c for row in rows if row.get("run-eval") for c in eval_concurrencies(row)]
        where = ["" if index else own[0].key, workload(rows[0]), deployment(rows[0])]
        yield [*where, _numbers(run), *_sizes(own), _numbers(scored)]


def _sizes(jobs: list[MatrixJob]) -> list[str]:
    dram = (job.row.get("total-cpu-dram-gb", 0) for job in jobs)
    return [_span(gpu_count(job.row) for job in jobs), _span(filter(None, dram))]


def _numbers(values: list[int]) -> str:
    return " ".join(map(str, dict.fromkeys(values))) or "-"


def _span(values: Iterable[int]) -> str:
    ordered = sorted(set(values))
    if len(ordered) > 1:
        return f"{ordered[0]}-{ordered[-1]}"
    return str(ordered[0]) if ordered else "-"
