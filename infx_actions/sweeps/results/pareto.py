"""The throughput and latency frontier of each curve, and whether enough points lie on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError
from infx_actions.core.text import plural
from infx_actions.measurements.compare.frontier import frontier_of
from infx_actions.measurements.compare.points import repeats_of
from infx_actions.measurements.points.curves import by_curve
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.measurements.points.values import positive, text
from infx_actions.sweeps.results.settings import ResultSettings

CANONICAL = "isOnNormalizedInteractivityFrontier"

# `x` is end-to-end latency in seconds and `y` throughput; either may be anything at all.
CurvePoint = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ThroughputCurve:
    name: str
    points: tuple[CurvePoint, ...]
    statistic: str = ""
    # Equal for the same curve of two runs. Empty for curves that were given as bare points.
    key: Key = ()
    synthetic_points: int = 0

    @property
    def valid(self) -> list[CurvePoint]:
        return [p for p in self.points if positive(p.get("x")) and positive(p.get("y"))]

    @property
    def restricted(self) -> bool:
        return any(CANONICAL in point for point in self.points)


@dataclass(frozen=True, slots=True)
class CurveVerdict:
    curve: ThroughputCurve
    frontier: tuple[CurvePoint, ...]
    invalid: int
    recommended: int

    @property
    def status(self) -> Literal["PASS", "WARN"]:
        if self.invalid or self.curve.synthetic_points:
            return "WARN"
        return "PASS" if len(self.frontier) >= self.recommended else "WARN"

    @property
    def verifiable(self) -> bool:
        return self.invalid < len(self.curve.points)

    @property
    def reason(self) -> str:
        if not self.verifiable:
            return "Unverifiable: no point has both a throughput and an end-to-end latency."
        reason = (
            f"{len(self.frontier)} of {plural(len(self.curve.points), 'point')} on the frontier"
        )
        if len(self.frontier) < self.recommended:
            reason += f"; {self.recommended} are recommended"
        if self.invalid:
            reason += f"; {self.invalid} without a valid throughput or latency"
        return f"{reason}. {synthetic_sentence(self.curve.synthetic_points, 'point')}".rstrip()

    def to_json(self) -> dict[str, Any]:
        return {
            "key": self.curve.name,
            "status": self.status,
            "measuredPoints": len(self.curve.points),
            "invalidPoints": self.invalid,
            "frontierPoints": len(self.frontier),
            "recommendedPoints": self.recommended,
            "canonicalRestriction": self.curve.restricted,
            "frontier": list(self.frontier),
            "reason": self.reason,
        }


def pareto_verdicts(
    measurements: Iterable[Measurement], settings: ResultSettings
) -> list[CurveVerdict]:
    """A verdict for each curve of one run, by name."""
    curves = curves_of(measurements, settings.framework_aliases)
    return [judge_curve(curve, settings.frontier_points) for curve in curves]


def judge_curve(curve: ThroughputCurve, recommended: int) -> CurveVerdict:
    valid = curve.valid
    frontier = frontier_of(valid, lambda point: (point["x"], point["y"]))
    if curve.restricted:
        frontier = [point for point in frontier if point.get(CANONICAL) is True]
    return CurveVerdict(curve, tuple(frontier), len(curve.points) - len(valid), recommended)


def curves_of(
    measurements: Iterable[Measurement], aliases: Mapping[str, str]
) -> list[ThroughputCurve]:
    """Each curve of each run that the rows name. A point that was repeated is on it once."""
    groups: dict[tuple[Key, str], list[Measurement]] = {}
    for key, rows in by_curve(measurements, aliases).items():
        for each in rows:
            groups.setdefault((key, str(each.raw.get("run_id") or "")), []).append(each)
    curves = []
    for (key, run), group in groups.items():
        statistic = group[0].curve_statistic
        name = f"{group[0].on_curve(aliases).curve_name} / {statistic}"
        points = tuple(_curve_point(each.middle) for each in repeats_of(group))
        title = f"{name} / run {run}" if run else name
        made_up = sum(each.is_synthetic for each in group)
        curves.append(ThroughputCurve(title, points, statistic, (key, run), made_up))
    return sorted(curves, key=lambda curve: curve.name)


def _curve_point(measurement: Measurement) -> CurvePoint:
    """A result with defects has no throughput here, so it is an invalid point."""
    point = {
        "x": measurement.latency(measurement.curve_statistic, "e2el"),
        "y": None if measurement.defects else measurement.throughput,
        "conc": measurement.conc,
        "layout": measurement.deployment.layout_name,
    }
    if CANONICAL in measurement.raw:
        point[CANONICAL] = measurement.raw[CANONICAL]
    return point


def is_curve_list(value: object) -> bool:
    """Whether a file is meant as `[{key, points}]`, and not as result rows."""
    items = value if isinstance(value, list) else []
    return any(
        isinstance(i, dict) and "hw" not in i and i.keys() & {"key", "points"} for i in items
    )


def parse_curves(items: list[Any], name: str) -> list[ThroughputCurve]:
    curves: dict[str, ThroughputCurve] = {}
    for place, item in enumerate(items, 1):
        key, points = text(dig(item, "key")), dig(item, "points")
        if not key.strip():
            fault = "has no `key`. Give it a name."
        elif key in curves:
            fault = f"repeats the key `{key}`. Join the two, or rename one."
        elif not isinstance(points, list):
            fault = 'has no list of `points`. Write each point as `{"x": 1.5, "y": 900}`.'
        else:
            curves[key] = ThroughputCurve(key, tuple(map(_plain_point, points)))
            continue
        raise InputError.at("schema", name, 1, f"Curve {place} {fault}")
    return list(curves.values())


def _plain_point(point: object) -> CurvePoint:
    """Frontier points are printed back with their labels, so these must be valid JSON."""
    return {
        key: value if isinstance(value, str | int) or positive(value) or value == 0 else None
        for key, value in (point.items() if isinstance(point, dict) else ())
    }
