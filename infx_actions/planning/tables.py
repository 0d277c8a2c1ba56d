"""A sweep as lines that a person can read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from infx_actions.core.text import plural
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.job import Job
from infx_actions.planning.params import ParamsKey, params_name

# Past this many configs, a line for each deployment no longer fits a few screens.
DETAILED_CONFIGS = 12
_DRAM = "DRAM GB"


class SweepTable(NamedTuple):
    headers: Sequence[str]
    rows: list[Sequence[object]]


class JobCounts(NamedTuple):
    """How many benchmark jobs and eval jobs a sweep has."""

    benchmarks: int
    evals: int

    def __str__(self) -> str:
        total = plural(self.benchmarks + self.evals, "job")
        return f"{total} ({plural(self.benchmarks, 'benchmark')}, {plural(self.evals, 'eval')})"


def count_jobs(jobs: Sequence[Job]) -> JobCounts:
    """A job that is only marked for an eval counts twice, as it becomes two in a plan."""
    return JobCounts(sum(not job.is_eval for job in jobs), sum(job.evaluates for job in jobs))


def deployment(job: Job) -> str:
    """The topology, with what else tells two items of one config apart."""
    method = job.spec_decoding if job.spec_decoding != "none" else ""
    offload = job.kv_offload_backend and f"+{job.kv_offload_backend}"
    return " ".join(filter(None, [job.topology, method, offload, params_name(job.params_key)]))


def count_points(jobs: Iterable[MatrixJob]) -> int:
    return sum(len(job.concurrencies) for job in jobs if not job.is_eval)


def sweep_table(jobs: list[MatrixJob]) -> SweepTable:
    by_config: dict[str, list[MatrixJob]] = {}
    for job in jobs:
        by_config.setdefault(job.config_key, []).append(job)
    if len(by_config) <= DETAILED_CONFIGS:
        headers = ["Config", "Workload", "Deployment", "Concurrency", "GPUs", _DRAM, "Evals at"]
        lines = [line for own in by_config.values() for line in _details(own)]
    else:
        headers = ["Config", "Workload", "Points", "Benchmark jobs", "Eval jobs", "GPUs", _DRAM]
        lines = [_overview(key, own) for key, own in by_config.items()]
    if any(job.dram_gb for job in jobs):
        return SweepTable(headers, lines)
    kept = [column for column, header in enumerate(headers) if header != _DRAM]
    return SweepTable([headers[c] for c in kept], [[line[c] for c in kept] for line in lines])


def totals(jobs: list[MatrixJob]) -> str:
    configs = len({job.config_key for job in jobs})
    points = plural(count_points(jobs), "point")
    line = f"{plural(configs, 'config')}, {points}, {count_jobs(jobs)}."
    if configs > DETAILED_CONFIGS:
        line += " `infx matrix explain KEY` shows one config in full."
    return line


def _overview(key: str, jobs: list[MatrixJob]) -> Sequence[object]:
    workloads = ", ".join(dict.fromkeys(job.workload_name for job in jobs))
    counts = count_jobs(jobs)
    return [key, workloads, count_points(jobs), counts.benchmarks, counts.evals, *_sizes(jobs)]


def _details(jobs: list[MatrixJob]) -> Iterable[Sequence[object]]:
    by_item: dict[tuple[int, ParamsKey], list[MatrixJob]] = {}
    for job in jobs:
        by_item.setdefault((id(job.item), job.params_key), []).append(job)
    for index, own in enumerate(by_item.values()):
        run = [c for job in own if not job.is_eval for c in job.concurrencies]
        scored = [c for job in own if job.runs_eval for c in job.eval_concurrencies]
        where = ["" if index else own[0].config_key, own[0].workload_name, deployment(own[0])]
        search = next((job.search for job in own if job.search), None)
        concs = f"search {search.start} to {search.end}" if search else _numbers(run)
        yield [*where, concs, *_sizes(own), _numbers(scored)]


def _sizes(jobs: list[MatrixJob]) -> list[str]:
    dram = (job.dram_gb for job in jobs)
    return [_span(job.gpu_count for job in jobs), _span(filter(None, dram))]


def _numbers(values: list[int]) -> str:
    return " ".join(map(str, dict.fromkeys(values))) or "-"


def _span(values: Iterable[int]) -> str:
    ordered = sorted(set(values))
    if len(ordered) > 1:
        return f"{ordered[0]}-{ordered[-1]}"
    return str(ordered[0]) if ordered else "-"
