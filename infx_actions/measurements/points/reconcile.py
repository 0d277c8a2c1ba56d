"""Which planned points have a result. The collectors, the report, ingest and reuse all ask here."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from infx_actions.measurements.points.coverage import Coverage, LookAlikes, Reported
from infx_actions.measurements.points.deployment import Deployment, Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.labels import PLAIN_LABELS, contradictions
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned import PlannedPoint, planned_benchmarks, planned_evals
from infx_actions.measurements.points.probe import Probe
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.validity import plan_defects
from infx_actions.planning.plan.file import PlanJson


def reconcile_benchmarks(
    plan: PlanJson,
    measurements: Iterable[Measurement],
    settings: MeasurementSettings,
    agentx_fast: bool = False,
) -> Coverage[Measurement]:
    """Which planned benchmark points have a result.

    Video jobs may publish bundles in place of rows; with no video row they are `unchecked`.
    """
    index = PointIndex(planned_benchmarks(plan, settings, agentx_fast), settings)
    options = []
    for measurement in measurements:
        fitting = index.fitting(measurement)
        options.append((_judged_beside(fitting, measurement, settings), fitting))
    coverage = _reconcile("point", index.points, options)
    if any(not point.deployment.workload.makes_tokens for point, _ in coverage.found):
        return coverage
    return replace(
        coverage,
        missing=tuple(p for p in coverage.missing if p.deployment.workload.makes_tokens),
        unchecked=tuple(p for p in coverage.missing if not p.deployment.workload.makes_tokens),
    )


def reconcile_evals(
    plan: PlanJson, scores: Iterable[EvalScore], settings: MeasurementSettings
) -> Coverage[EvalScore]:
    """Which planned evals have a score.

    A job's tasks at one concurrency are one result, for which the worst of them stands.
    """
    index = PointIndex(planned_evals(plan, settings), settings)
    jobs: defaultdict[Key, list[EvalScore]] = defaultdict(list)
    for score in scores:
        jobs[posixpath.dirname(score.source), index.suite_of(score), score.point_key].append(score)
    worst = (max(tasks, key=lambda s: (bool(s.defects), s.is_partial)) for tasks in jobs.values())
    return _reconcile("eval", index.points, [(score, index.fitting(score)) for score in worst])


class PointIndex:
    """Finds the planned points that a result may belong to, without trying each."""

    def __init__(self, points: Sequence[PlannedPoint], settings: MeasurementSettings) -> None:
        self.points = points
        self._evals_reset_layout = settings.evals_reset_layout
        self._suites = {point.suite for point in points}
        self._by_fingerprint: defaultdict[Key, list[PlannedPoint]] = defaultdict(list)
        for point in points:
            self._by_fingerprint[point.fingerprint, point.conc, point.suite].append(point)
        # One table for each set of labels that results state.
        self._by_labels: dict[tuple[str, ...], dict[Key, list[PlannedPoint]]] = {}

    def suite_of(self, result: Measurement | EvalScore) -> str:
        """An ordinary eval records its task as its suite, though the plan names none."""
        names = (result.suite, result.task) if isinstance(result, EvalScore) else ()
        return next((name for name in names if name and name in self._suites), "")

    def fitting(self, result: Measurement | EvalScore) -> list[PlannedPoint]:
        """The planned points that a result may belong to.

        By fingerprint and concurrency where both sides have one, else by the stated labels.
        """
        suite = self.suite_of(result)
        if not result.fingerprint:
            points = self._with_labels_of(result, suite)
            closest = _closest(result.deployment, points)
            if not closest and self._evals_reset_layout:
                return _if_layout_was_reset(result, points)
            return closest
        marked = self._by_fingerprint.get((result.fingerprint, _planned_conc(result), suite))
        unmarked = (p for p in self._with_labels_of(result, suite) if not p.fingerprint)
        return marked or _closest(result.deployment, unmarked)

    def _with_labels_of(self, result: Measurement | EvalScore, suite: str) -> list[PlannedPoint]:
        stated = result.deployment
        model = [] if stated.model_prefix else ["model_name"]
        compared = [*PLAIN_LABELS, "scenario", "image", *model]
        labels = tuple(label for label in compared if getattr(stated, label) is not None)
        if labels not in self._by_labels:
            table = self._by_labels[labels] = defaultdict(list)
            for point in self.points:
                table[point.deployment.key(labels), point.conc, point.suite].append(point)
        return self._by_labels[labels].get((stated.key(labels), _planned_conc(result), suite), [])


def _probe_of(result: Measurement | EvalScore) -> Probe | None:
    return result.probe if isinstance(result, Measurement) else None


def _planned_conc(result: Measurement | EvalScore) -> int:
    """A search stands in the plan as one point, at its highest concurrency."""
    return probe.end if (probe := _probe_of(result)) else result.conc


def _closest(stated: Deployment, points: Iterable[PlannedPoint]) -> list[PlannedPoint]:
    """Those that the result does not contradict; of them, those with its params and runner."""
    if stated.is_multinode is None:
        stated = replace(stated, is_multinode=False)
    fitting = [point for point in points if not contradictions(stated, point.deployment)]
    for label in ("params", "is_multinode", "hardware"):
        own = getattr(stated, label)
        fitting = [p for p in fitting if getattr(p.deployment, label) == own] or fitting
    return fitting


def _if_layout_was_reset(
    result: Measurement | EvalScore, points: Iterable[PlannedPoint]
) -> list[PlannedPoint]:
    """In runs of InferenceX's own workflow, every eval on one node says EP 1, no DP attention."""
    stated = result.deployment
    if not isinstance(result, EvalScore) or stated.is_multinode:
        return []
    (worker,) = stated.workers
    if worker.ep != 1 or worker.dp_attention:
        return []
    return _closest(replace(stated, workers=(replace(worker, ep=None, dp_attention=None),)), points)


def _judged_beside(
    points: Sequence[PlannedPoint], measurement: Measurement, settings: MeasurementSettings
) -> Measurement:
    """With the defects that only the plan shows. Among look-alikes it gets the doubt's benefit."""
    figures, stated = measurement.figures, measurement.deployment
    beside = (plan_defects(figures, stated, p.deployment, p.seconds, settings) for p in points)
    defects = min(beside, key=len, default=None)
    return (
        replace(measurement, defects=(*measurement.defects, *defects)) if defects else measurement
    )


def _reconcile(
    noun: str,
    points: Sequence[PlannedPoint],
    options: Sequence[tuple[Reported, list[PlannedPoint]]],
) -> Coverage[Reported]:
    """Each result serves one point. Sound results choose first, then those with least choice."""
    served: dict[PlannedPoint, Reported] = {}
    probes: list[tuple[PlannedPoint, Reported]] = []
    shared: Counter[tuple[PlannedPoint, ...]] = Counter()
    for result, fitting in sorted(options, key=lambda o: (bool(o[0].defects), len(o[1]))):
        if probe := _probe_of(result):
            probes += [(point, result) for point in fitting[:1]]
            if not probe.finished:
                continue
        free = tuple(point for point in fitting if point not in served)
        if free:
            served[free[0]] = result
        if len(fitting) > 1:
            shared[tuple(fitting)] += not result.defects
    pairs = [(point, served[point]) for point in points if point in served]
    return Coverage(
        noun=noun,
        found=tuple((point, result) for point, result in pairs if not result.defects),
        failed=tuple((point, result) for point, result in pairs if result.defects),
        missing=tuple(point for point in points if point not in served),
        unplanned=tuple(result for result, fitting in options if not fitting),
        look_alikes=tuple(LookAlikes(group, count) for group, count in shared.items()),
        results=tuple(result for result, _ in options),
        probes=tuple(probes),
    )
