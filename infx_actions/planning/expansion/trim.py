"""Cutting a sweep down to the lowest concurrency of each deployment."""

from collections.abc import Hashable

from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.eval_marks import selected
from infx_actions.planning.rows import EVAL_FIELDS


def trimmed(jobs: list[MatrixJob]) -> list[MatrixJob]:
    """Each survivor keeps its place, and takes over any eval of its deployment."""
    groups: dict[Hashable, list[int]] = {}
    for index, job in enumerate(jobs):
        suite = (job.eval_framework, job.eval_suite) if job.is_eval else None
        groups.setdefault((job.shape, suite), []).append(index)
    kept = {}
    for group in groups.values():
        index = min(group, key=lambda i: _least(jobs[i]))
        scored = [jobs[i] for i in (index, *group) if jobs[i].runs_eval]
        kept[index] = _lowest(jobs[index], scored)
    return [kept[index] for index in sorted(kept)]


def _least(job: MatrixJob) -> int:
    return job.aim.search.start if job.aim.search else min(job.concurrencies)


def _lowest(job: MatrixJob, scored: list[MatrixJob]) -> MatrixJob:
    lowest = _least(job)
    if not scored:
        return job.at([lowest])
    marks = {key: value for key, value in scored[0].row.items() if key in EVAL_FIELDS}
    if job.is_multinode:
        marks["eval-conc"] = lowest
    return job.at([lowest]).with_fields(marks)


def smoke(marked: list[MatrixJob]) -> list[MatrixJob]:
    """The trimmed benchmarks, then each trimmed eval as a job of its own."""
    jobs = trimmed(marked)
    benchmarks = [job.with_fields({"run-eval": False}) for job in jobs if not job.is_eval]
    return benchmarks + [job.with_fields({}, drop=["eval-all-concs"]) for job in selected(jobs)]
