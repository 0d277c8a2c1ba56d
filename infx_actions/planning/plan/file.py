"""The plan as a file: what `plan` writes and every later stage reads."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import check_shape
from infx_actions.planning.job import Job

PlanJson = dict[str, Any]
_AnyJob = TypeVar("_AnyJob", bound=Job)

# A plan of the most rows that we allow.
PLAN_BYTES = 128 * 1024 * 1024
THROUGHPUT_GROUPS = ("single_node", "multi_node")
EVAL_GROUPS = ("evals", "agentic_evals", "multinode_evals", "multinode_agentic_evals")


def _eval_group(job: Job) -> str:
    if job.is_multinode:
        return "multinode_evals" if job.workload.has_lengths else "multinode_agentic_evals"
    return "evals" if job.workload.has_lengths else "agentic_evals"


def _routed(jobs: Iterable[_AnyJob], stored: Callable[[_AnyJob], object]) -> PlanJson:
    """The lists of a plan, with each job in the one that it belongs in."""
    plan: PlanJson = {group: {} for group in THROUGHPUT_GROUPS}
    plan |= {group: [] for group in EVAL_GROUPS}
    for job in jobs:
        if job.is_eval:
            plan[_eval_group(job)].append(stored(job))
        else:
            group = "multi_node" if job.is_multinode else "single_node"
            plan[group].setdefault(job.workload_name, []).append(stored(job))
    return plan


def _benchmarks(plan: PlanJson) -> list[Any]:
    return [each for group in THROUGHPUT_GROUPS for rows in plan[group].values() for each in rows]


def _evals(plan: PlanJson) -> list[Any]:
    return [each for group in EVAL_GROUPS for each in plan[group]]


def assemble(jobs: Iterable[Job], metadata: dict[str, Any]) -> PlanJson:
    """The stored form of some jobs."""
    return _routed(jobs, lambda job: job.row) | {"changelog_metadata": metadata}


def in_plan_order(jobs: Iterable[_AnyJob]) -> list[_AnyJob]:
    """The jobs in the order in which their stored plan gives them back."""
    plan = _routed(jobs, lambda job: job)
    return _benchmarks(plan) + _evals(plan)


def benchmark_jobs(plan: PlanJson) -> list[Job]:
    return [Job(row) for row in _benchmarks(plan)]


def eval_jobs(plan: PlanJson) -> list[Job]:
    """A stored plan's eval jobs.

    A row in an eval list is an eval job, whether or not it says so.
    """
    return [Job(row).as_eval() for row in _evals(plan)]


def plan_jobs(plan: PlanJson) -> list[Job]:
    return benchmark_jobs(plan) + eval_jobs(plan)


def parse_plan(data: bytes, name: str) -> PlanJson:
    plan: PlanJson = parse_json(data, name)
    check_shape("plan", plan, name, "A plan is the output of `infx plan`.")
    return plan


def read_plan(path: Path) -> PlanJson:
    return parse_plan(read_bytes(path, most=PLAN_BYTES), str(path))


def optional_plan(path: Path | None, findings: list[Finding]) -> PlanJson | None:
    """A damaged plan fails the step, but must not cost the results."""
    try:
        return read_plan(path) if path else None
    except InputError as error:
        findings += error.findings
        return None
