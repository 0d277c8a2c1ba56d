"""Aggregate eval rows against the evals that a plan asked for."""

import posixpath
from collections.abc import Iterable

from infx_actions.evals.coverage import Coverage, Outcome, Planned, Point, suite_of
from infx_actions.evals.judge import row_failure
from infx_actions.evals.traits import result_traits
from infx_actions.evals.values import text
from infx_actions.matrix.rows import Row, eval_concurrencies
from infx_actions.plan.file import PlanJson, eval_rows


def planned_evals(plan: PlanJson) -> Planned:
    return Planned(
        Point(row, conc, row.get("eval-suite", ""))
        for row in eval_rows(plan)
        for conc in eval_concurrencies(row)
    )


def reconcile_evals(plan: PlanJson, rows: Iterable[Row]) -> Coverage:
    """A job's tasks at one concurrency count as one result, which fails if any of them does."""
    planned = planned_evals(plan)
    suites = {point.suite for point in planned.points}
    jobs: dict[tuple[object, ...], Outcome] = {}
    for row in rows:
        folder = posixpath.dirname(text(row.get("source")))
        job = (folder, suite_of(row, suites), *result_traits(row).items())
        failure = row_failure(row)
        if job not in jobs or (failure and not jobs[job].failure):
            jobs[job] = Outcome(row, failure)
    return planned.reconcile(jobs.values())
