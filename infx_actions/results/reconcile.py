"""Benchmark rows against the points that a plan asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from infx_actions.core.findings import Finding
from infx_actions.evals.coverage import Coverage, Outcome, Planned, Point
from infx_actions.evals.traits import describe, result_traits
from infx_actions.evals.values import text
from infx_actions.matrix.rows import VIDEO, Row, concurrencies, scenario
from infx_actions.plan.file import PlanJson, throughput_rows
from infx_actions.results.metrics import point_failure


def reconcile_results(plan: PlanJson, rows: Sequence[Row]) -> Coverage:
    """Video jobs may publish bundles in place of rows; with no video row they are `unchecked`."""
    planned = Planned(Point(row, c) for row in throughput_rows(plan) for c in concurrencies(row))
    coverage = planned.reconcile(Outcome(row, point_failure(row)) for row in rows)
    if any(scenario(point.row) == VIDEO for point, _ in coverage.found):
        return coverage
    return replace(
        coverage,
        missing=tuple(point for point in coverage.missing if scenario(point.row) != VIDEO),
        unchecked=tuple(point for point in coverage.missing if scenario(point.row) == VIDEO),
    )


def row_findings(rows: Sequence[Row], sources: Sequence[str]) -> Iterator[Finding]:
    """Failed and repeated points. Rows record no time, so neither of two can be called newer."""
    first: dict[tuple[str, int], str] = {}
    for row, source in zip(rows, sources, strict=True):
        traits = result_traits(row)
        if failure := point_failure(row):
            message = f"`{describe(traits)}` failed. {failure} Read its job's log."
            yield Finding("failed-result", "warning", source, 1, message)
        elif fingerprint := text(row.get("recipe_fingerprint")):
            if other := first.get((fingerprint, traits["conc"])):
                message = (
                    f"`{describe(traits)}` is in `{other}` too, and both rows are kept. "
                    "If a job was rerun, delete its older artifact."
                )
                yield Finding("repeated-result", "warning", source, 1, message)
            first.setdefault((fingerprint, traits["conc"]), source)
