"""The points being merged against those that a run measured, by fingerprint and concurrency."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from infx_actions.core.text import listing, plural
from infx_actions.measurements.points.bundles import given_bundles
from infx_actions.measurements.points.coverage import Coverage, Reported
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.labels import contradictions
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned import PlannedPoint, planned_benchmarks, planned_evals
from infx_actions.measurements.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.planning.plan.file import (
    PlanJson,
    benchmark_jobs,
    eval_jobs,
)
from infx_actions.planning.rows import EVAL_FIELDS, POINT_FIELDS, Row, without
from infx_actions.sweeps.results.files import Results

Kind = Literal["benchmark", "eval"]
State = Literal["measured", "missing", "failed", "changed", "unchecked"]
GAPS: tuple[State, ...] = ("missing", "failed", "changed")


class PointState(NamedTuple):
    kind: Kind
    point: PlannedPoint
    state: State
    detail: str = ""
    # The result, if the point is measured.
    result: Measurement | EvalScore | None = None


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

    @property
    def measurements(self) -> list[Measurement]:
        """The results of the benchmark points that are measured."""
        return [p.result for p in self.points if isinstance(p.result, Measurement)]

    @property
    def synthetic(self) -> list[PointState]:
        """The points that ran, and whose numbers are made up."""
        return [point for point in self.points if point.result and point.result.is_synthetic]

    def sentence(self) -> str:
        if not self.points:
            return "The change plans no points, so there is nothing to compare or ingest."
        planned = Counter(point.kind for point in self.points)
        measured = Counter(point.kind for point in self.having("measured"))
        nouns: dict[Kind, str] = {"benchmark": "benchmark point", "eval": "eval"}
        parts = [f"{measured[kind]:,} of {plural(n, nouns[kind])}" for kind, n in planned.items()]
        others = Counter(point.state for point in self.having(*GAPS, "unchecked"))
        rest = listing(f"{count:,} {state}" for state, count in others.items())
        counts = listing(parts) + (f"; {rest}." if rest else ".")
        if self.synthetic:
            return f"It ran {counts} {synthetic_sentence(len(self.synthetic))}"
        return f"It measured {counts}"

    def to_json(self) -> dict[str, Any]:
        named: dict[str, Any] = {
            state: [
                {"kind": p.kind, "point": str(p.point), "detail": p.detail}
                for p in self.having(state)
            ]
            for state in (*GAPS, "unchecked")
        }
        counts = {"planned": len(self.points), "measured": len(self.having("measured"))}
        counts["synthetic"] = len(self.synthetic)
        return {**counts, **named, "extra": list(self.extra)}


def compare(
    plan: PlanJson,
    results: Results,
    executed: PlanJson | None,
    bundles: Collection[str] | None = None,
) -> RunCoverage:
    """The points being merged against those that a run measured.

    `executed` is the run's own plan, if known. It tells what a result's labels cannot.
    """
    benchmarks = reconcile_benchmarks(plan, results.benchmarks, results.settings)
    if bundles is not None:
        benchmarks = given_bundles(benchmarks, bundles)
    evals = reconcile_evals(plan, results.evals, results.settings)
    history = _History(plan, executed, benchmarks.unplanned, results.settings)
    points = [history.judged(state) for state in _states("benchmark", benchmarks)]
    # An eval's result records neither image nor recipe, so it goes with its deployment.
    changed = {p.point.shape: p.detail for p in points if p.state == "changed"}
    # The old result of a changed point is said with that point, and is no extra one.
    outdated = {p.point.baseline_key for p in points if p.state == "changed"}
    for state in map(history.judged, _states("eval", evals)):
        detail = changed.get(state.point.shape) if state.state == "measured" else None
        points.append(PointState("eval", state.point, "changed", detail) if detail else state)
    extra = (str(each) for each in benchmarks.unplanned if each.baseline_key not in outdated)
    return RunCoverage(tuple(points), tuple(extra))


def _states(kind: Kind, coverage: Coverage[Reported]) -> Iterator[PointState]:
    doubts = {point: f" {group}" for group in coverage.look_alikes for point in group.points}
    for point, result in coverage.found:
        if isinstance(result, EvalScore) and result.is_partial:
            samples = f"{result.samples:,} of {result.all_samples:,} samples"
            yield PointState(kind, point, "failed", f"`{result.task}` was scored on {samples}.")
        else:
            yield PointState(kind, point, "measured", result=result)
    for point, result in coverage.failed:
        yield PointState(kind, point, "failed", sentences(result.defects) + doubts.get(point, ""))
    for point in coverage.missing:
        detail = "The run has no result for it." + doubts.get(point, "")
        yield PointState(kind, point, "missing", detail)
    for point in coverage.unchecked:
        yield PointState(kind, point, "unchecked", "A video job leaves no row to check.")


class _History:
    """What the run executed, as far as its plan or its unmatched results tell."""

    def __init__(
        self,
        plan: PlanJson,
        executed: PlanJson | None,
        unmatched: Iterable[Measurement],
        settings: MeasurementSettings,
    ) -> None:
        self.now = _fingerprints(plan)
        self.then = _fingerprints(executed) if executed else None
        self.unmatched: defaultdict[Key, list[Measurement]] = defaultdict(list)
        for measurement in unmatched:
            self.unmatched[measurement.baseline_key].append(measurement)
        self.planned: set[tuple[Kind, Key]] = set()
        # The run's points that the plan no longer has, under what their successors would share.
        self.gone: defaultdict[tuple[Kind, Key, str], list[PlannedPoint]] = defaultdict(list)
        for kind, point in _points(executed, settings) if executed else ():
            self.planned.add((kind, point.key))
            if not self._is_unchanged(point):
                self.gone[kind, point.baseline_key, point.suite].append(point)

    def judged(self, state: PointState) -> PointState:
        kind, point, result = state.kind, state.point, state.result
        if result and result.fingerprint and result.fingerprint == point.fingerprint:
            return state
        doubted = self.then is not None and not self._is_unchanged(point)
        if (doubted or state.state == "missing") and (fields := self._differences(kind, point)):
            return PointState(kind, point, "changed", f"Since the run: {fields}.")
        unplanned = (kind, point.key) not in self.planned
        if self.then is not None and (doubted or (unplanned and not result)):
            return PointState(kind, point, "missing", "It was not in the run's plan.")
        if self.then is None and state.state == "unchecked":
            return state._replace(state="missing")
        return state

    def _is_unchanged(self, point: PlannedPoint) -> bool:
        now, then = self.now.get(point.shape), (self.then or {}).get(point.shape)
        return now is not None and then is not None and (now == then or not (now and then))

    def _differences(self, kind: Kind, point: PlannedPoint) -> str:
        """Of several look-alikes, the nearest is taken for the point's earlier self."""
        earlier = self.gone.get((kind, point.baseline_key, point.suite))
        if earlier and not self._is_unchanged(point):
            keys = min((_changed_fields(old.job.row, point.job.row) for old in earlier), key=len)
            return listing(f"`{key}` changed" for key in keys) or "its recipe changed"
        if kind == "benchmark" and (results := self.unmatched.get(point.baseline_key)):
            keys = min((_changed_labels(each, point) for each in results), key=len)
            return listing(f"`{key}` changed" for key in keys) or "its fingerprint changed"
        return ""


def _changed_fields(before: Row, after: Row) -> list[str]:
    keys = without(before | after, POINT_FIELDS | EVAL_FIELDS)
    return [key for key in keys if before.get(key) != after.get(key)]


def _changed_labels(measurement: Measurement, point: PlannedPoint) -> list[str]:
    stated, planned = measurement.deployment, point.deployment
    labels = [each.label for each in contradictions(stated, planned)]
    return labels if stated.image in (None, planned.image) else ["image", *labels]


def _points(plan: PlanJson, settings: MeasurementSettings) -> Iterator[tuple[Kind, PlannedPoint]]:
    yield from (("benchmark", point) for point in planned_benchmarks(plan, settings))
    yield from (("eval", point) for point in planned_evals(plan, settings))


def _fingerprints(plan: PlanJson) -> dict[str, set[str]]:
    """Each shape with its fingerprints, which cover its recipe. An eval row has none."""
    found: dict[str, set[str]] = {job.shape: set() for job in eval_jobs(plan)}
    for job in benchmark_jobs(plan):
        found.setdefault(job.shape, set()).update(filter(None, [job.fingerprint]))
    return found
