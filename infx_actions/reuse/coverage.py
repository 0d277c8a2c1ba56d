"""The points being merged against those that a run measured, by fingerprint and concurrency."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from infx_actions.core.document import dig
from infx_actions.core.text import listing, plural
from infx_actions.evals.coverage import Coverage, Point
from infx_actions.evals.reconcile import planned_evals, reconcile_evals
from infx_actions.evals.traits import describe, planned_traits, result_traits
from infx_actions.evals.values import number
from infx_actions.matrix.rows import (
    EVAL_FIELDS,
    FINGERPRINT,
    POINT_FIELDS,
    Row,
    concurrencies,
    shape,
    without,
)
from infx_actions.plan.file import PlanJson, eval_rows, throughput_rows
from infx_actions.results.reconcile import reconcile_results

Kind = Literal["benchmark", "eval"]
State = Literal["measured", "missing", "failed", "changed", "unchecked"]
GAPS: tuple[State, ...] = ("missing", "failed", "changed")


class PointState(NamedTuple):
    kind: Kind
    point: Point
    state: State
    detail: str = ""
    # The result, if the point is measured.
    row: Row | None = None


@dataclass(frozen=True, slots=True)
class RunCoverage:
    points: tuple[PointState, ...]
    # Benchmark results for points that the plan no longer has. An ingest takes them too.
    extra: tuple[str, ...]

    def having(self, *states: State) -> list[PointState]:
        return [point for point in self.points if point.state in states]

    @property
    def gaps(self) -> list[PointState]:
        return self.having(*GAPS)

    def sentence(self) -> str:
        if not self.points:
            return "The change plans no points, so there is nothing to compare or ingest."
        planned = Counter(point.kind for point in self.points)
        measured = Counter(point.kind for point in self.having("measured"))
        nouns: dict[Kind, str] = {"benchmark": "benchmark point", "eval": "eval"}
        parts = [f"{measured[kind]:,} of {plural(n, nouns[kind])}" for kind, n in planned.items()]
        others = Counter(point.state for point in self.having(*GAPS, "unchecked"))
        rest = listing(f"{count:,} {state}" for state, count in others.items())
        return f"It measured {listing(parts)}" + (f"; {rest}." if rest else ".")

    def to_json(self) -> dict[str, Any]:
        named: dict[str, Any] = {
            state: [
                {"kind": p.kind, "point": str(p.point), "detail": p.detail}
                for p in self.having(state)
            ]
            for state in (*GAPS, "unchecked")
        }
        counts = {"planned": len(self.points), "measured": len(self.having("measured"))}
        return {**counts, **named, "extra": list(self.extra)}


def compare(
    plan: PlanJson, benchmarks: Sequence[Row], evals: Sequence[Row], executed: PlanJson | None
) -> RunCoverage:
    """`executed` is the run's own plan, if known. It tells what a result's fields cannot."""
    by_rows = reconcile_results(plan, benchmarks)
    history = _History(plan, executed, by_rows.unplanned)
    points = [history.judged(state) for state in _states("benchmark", by_rows)]
    # An eval's result records neither image nor recipe, so it goes with its deployment.
    changed = {shape(p.point.row): p.detail for p in points if p.state == "changed"}
    for state in map(history.judged, _states("eval", reconcile_evals(plan, evals))):
        detail = changed.get(shape(state.point.row)) if state.state == "measured" else None
        points.append(PointState("eval", state.point, "changed", detail) if detail else state)
    wanted = {str(p.point) for p in points if p.state == "changed"}
    extra = (describe(result_traits(row)) for row in by_rows.unplanned)
    return RunCoverage(tuple(points), tuple(name for name in extra if name not in wanted))


def seconds_run(point: PointState) -> float | None:
    """How long an agentic benchmark measured, if its result says."""
    row = point.row or {}
    nested = dig(row, "request_metrics", "throughput", "duration_seconds")
    return number(nested) or number(row.get("duration_seconds"))


def without_short_points(coverage: RunCoverage) -> RunCoverage:
    """For a run that did not record `agentx-fast`, which cuts an hour to twenty minutes."""

    def judged(point: PointState) -> PointState:
        ran, planned = seconds_run(point), number(point.point.row.get("duration"))
        if not (ran and planned and ran < planned / 2):
            return point
        why = f"It ran for {ran:,.0f} of {planned:,.0f} seconds, as under `agentx-fast`."
        return PointState(point.kind, point.point, "failed", why)

    return replace(coverage, points=tuple(map(judged, coverage.points)))


def _states(kind: Kind, coverage: Coverage) -> Iterator[PointState]:
    yield from (PointState(kind, point, "measured", row=row) for point, row in coverage.found)
    yield from (PointState(kind, point, "failed", why) for point, why in coverage.failed)
    for point in coverage.missing:
        yield PointState(kind, point, "missing", "The run has no result for it.")
    for point in coverage.unchecked:
        yield PointState(kind, point, "unchecked", "A video job leaves no row to check.")


class _History:
    """What the run executed, as far as its plan or its unmatched results tell."""

    def __init__(self, plan: PlanJson, executed: PlanJson | None, unmatched: Iterable[Row]) -> None:
        self.now = _deployments(plan)
        self.then = _deployments(executed) if executed else None
        self.results = {describe(traits): traits for traits in map(result_traits, unmatched)}
        self.namesakes: dict[tuple[Kind, str], Row] = {}
        self.planned: set[tuple[Kind, str, int]] = set()
        for kind, point in _points(executed) if executed else ():
            self.planned.add((kind, shape(point.row), point.conc))
            # Points of two configs can share a name; the one that is gone is the one that changed.
            if not self._is_unchanged(point.row):
                self.namesakes[kind, str(point)] = point.row

    def judged(self, state: PointState) -> PointState:
        kind, point = state.kind, state.point
        proof = (state.row or {}).get("recipe_fingerprint")
        if proof and proof == point.row.get(FINGERPRINT):
            return state
        doubted = self.then is not None and not self._is_unchanged(point.row)
        if (doubted or state.state == "missing") and (fields := self._differences(kind, point)):
            return PointState(kind, point, "changed", f"Since the run: {fields}.")
        unplanned = (kind, shape(point.row), point.conc) not in self.planned
        if self.then is not None and (doubted or (unplanned and not state.row)):
            return PointState(kind, point, "missing", "It was not in the run's plan.")
        if self.then is None and state.state == "unchecked":
            return state._replace(state="missing")
        return state

    def _is_unchanged(self, row: Row) -> bool:
        now, then = self.now.get(shape(row)), (self.then or {}).get(shape(row))
        return now is not None and then is not None and (now == then or not (now and then))

    def _differences(self, kind: Kind, point: Point) -> str:
        if (row := self.namesakes.get((kind, str(point)))) and not self._is_unchanged(point.row):
            before, after = (without(r, POINT_FIELDS | EVAL_FIELDS) for r in (row, point.row))
            keys = [key for key in before | after if before.get(key) != after.get(key)]
            return listing(f"`{key}` changed" for key in keys) or "its recipe changed"
        if kind == "benchmark" and (stated := self.results.get(str(point))):
            planned = planned_traits(point.row, point.conc)
            keys = [key for key, value in stated.items() if planned.get(key) != value]
            return listing(f"`{key}` changed" for key in keys) or "its fingerprint changed"
        return ""


def _points(plan: PlanJson) -> Iterator[tuple[Kind, Point]]:
    for row in throughput_rows(plan):
        yield from (("benchmark", Point(row, conc)) for conc in concurrencies(row))
    yield from (("eval", point) for point in planned_evals(plan).points)


def _deployments(plan: PlanJson) -> dict[str, set[str]]:
    """Each shape with its fingerprints, which cover its recipe. An eval row has none."""
    found: dict[str, set[str]] = {shape(row): set() for row in eval_rows(plan)}
    for row in throughput_rows(plan):
        found.setdefault(shape(row), set()).update(filter(None, [row.get(FINGERPRINT)]))
    return found
