"""Cutting a sweep down to the lowest concurrency of each deployment."""

from collections.abc import Hashable

from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.eval_marks import as_eval_only, selected
from infx_actions.planning.rows import (
    EVAL_FIELDS,
    Row,
    concurrencies,
    is_multinode,
    shape,
    with_concurrencies,
    without,
)


def trimmed(jobs: list[MatrixJob]) -> list[MatrixJob]:
    """Each survivor keeps its place, and takes over any eval of its deployment."""
    groups: dict[Hashable, list[int]] = {}
    for index, (_, row, _) in enumerate(jobs):
        suite = (row.get("eval-framework"), row.get("eval-suite")) if row.get("eval-only") else None
        groups.setdefault((shape(row), suite), []).append(index)
    kept = {}
    for group in groups.values():
        index = min(group, key=lambda i: min(concurrencies(jobs[i].row)))
        scored = [jobs[i].row for i in (index, *group) if jobs[i].row.get("run-eval")]
        kept[index] = jobs[index].with_row(_lowest(jobs[index].row, scored))
    return [kept[index] for index in sorted(kept)]


def _lowest(row: Row, scored: list[Row]) -> Row:
    lowest = min(concurrencies(row))
    row = with_concurrencies(row, [lowest])
    if scored:
        row |= {key: value for key, value in scored[0].items() if key in EVAL_FIELDS}
        if is_multinode(row):
            row["eval-conc"] = lowest
    return row


def smoke(marked: list[MatrixJob]) -> list[MatrixJob]:
    """The trimmed throughput rows, then each trimmed eval as a job of its own."""
    throughput = [
        job.with_row(job.row | {"run-eval": False})
        for job in trimmed(marked)
        if not job.row.get("eval-only")
    ]
    evals = [
        as_eval_only(job.with_row(without(job.row, ["eval-all-concs"])))
        for job in selected(trimmed(marked))
    ]
    return throughput + evals
