"""The throughput and latency frontier of each curve, and whether enough points lie on it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError
from infx_actions.core.text import plural
from infx_actions.evals.traits import layout_name, result_traits, workload_name
from infx_actions.evals.values import positive, text
from infx_actions.matrix.rows import FIXED, VIDEO, Row
from infx_actions.results.metrics import curve_statistic, latency, throughput
from infx_actions.results.settings import ResultSettings

CANONICAL = "isOnNormalizedInteractivityFrontier"

# `x` is end-to-end latency in seconds and `y` throughput; either may be anything at all.
CurvePoint = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Curve:
    key: str
    points: tuple[CurvePoint, ...]
    statistic: str = ""

    @property
    def valid(self) -> list[CurvePoint]:
        return [p for p in self.points if positive(p.get("x")) and positive(p.get("y"))]

    @property
    def restricted(self) -> bool:
        return any(CANONICAL in point for point in self.points)


@dataclass(frozen=True, slots=True)
class CurveVerdict:
    curve: Curve
    frontier: tuple[CurvePoint, ...]
    invalid: int
    recommended: int

    @property
    def status(self) -> Literal["PASS", "WARN"]:
        return "PASS" if len(self.frontier) >= self.recommended and not self.invalid else "WARN"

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
        return f"{reason}."

    def to_json(self) -> dict[str, Any]:
        return {
            "key": self.curve.key,
            "status": self.status,
            "measuredPoints": len(self.curve.points),
            "invalidPoints": self.invalid,
            "frontierPoints": len(self.frontier),
            "recommendedPoints": self.recommended,
            "canonicalRestriction": self.curve.restricted,
            "frontier": list(self.frontier),
            "reason": self.reason,
        }


def pareto_verdicts(rows: Iterable[Row], settings: ResultSettings) -> list[CurveVerdict]:
    """A verdict for each curve in one run's benchmark rows, by key."""
    curves = curves_of(rows, settings.framework_aliases)
    return [judge_curve(curve, settings.frontier_points) for curve in curves]


def judge_curve(curve: Curve, recommended: int) -> CurveVerdict:
    """Equal throughput at a worse latency stays on the frontier, as it does on the dashboard."""
    valid = curve.valid
    frontier: list[CurvePoint] = []
    for point in sorted(valid, key=lambda point: (point["x"], -point["y"])):
        if not frontier or (point["x"] > frontier[-1]["x"] and point["y"] >= frontier[-1]["y"]):
            frontier.append(point)
    if curve.restricted:
        frontier = [point for point in frontier if point.get(CANONICAL) is True]
    return CurveVerdict(curve, tuple(frontier), len(curve.points) - len(valid), recommended)


def curves_of(rows: Iterable[Row], aliases: Mapping[str, str]) -> list[Curve]:
    """Image, topology and offload never split a curve. Video rows are on none."""
    points: defaultdict[tuple[str, str], list[CurvePoint]] = defaultdict(list)
    for row in rows:
        traits, statistic = result_traits(row), curve_statistic(row)
        if traits["scenario"] == VIDEO:
            continue
        framework = traits.get("framework", "unknown")
        hardware = [traits.get("gpu", "unknown"), aliases.get(framework, framework)]
        if traits["scenario"] == FIXED and traits.get("spec", "none") != "none":
            hardware.append(traits["spec"])
        parts = [
            traits.get("prefix") or traits.get("model") or "unknown",
            workload_name(traits),
            " ".join(hardware),
            traits.get("precision", "unknown"),
            statistic,
            *([f"run {row['run_id']}"] if row.get("run_id") else []),
        ]
        point = {"x": latency(row, statistic, "e2el"), "y": throughput(row)}
        point |= {"conc": traits["conc"], "layout": layout_name(traits)}
        point |= {CANONICAL: row[CANONICAL]} if CANONICAL in row else {}
        points[" / ".join(parts), statistic].append(point)
    return [Curve(key, tuple(found), stat) for (key, stat), found in sorted(points.items())]


def is_curve_list(value: object) -> bool:
    """Whether a file is meant as `[{key, points}]`, and not as result rows."""
    items = value if isinstance(value, list) else []
    return any(
        isinstance(i, dict) and "hw" not in i and i.keys() & {"key", "points"} for i in items
    )


def parse_curves(items: list[Any], name: str) -> list[Curve]:
    curves: dict[str, Curve] = {}
    for place, item in enumerate(items, 1):
        key, points = text(dig(item, "key")), dig(item, "points")
        if not key.strip():
            fault = "has no `key`. Give it a name."
        elif key in curves:
            fault = f"repeats the key `{key}`. Join the two, or rename one."
        elif not isinstance(points, list):
            fault = 'has no list of `points`. Write each point as `{"x": 1.5, "y": 900}`.'
        else:
            curves[key] = Curve(key, tuple(map(_plain_point, points)))
            continue
        raise InputError.at("schema", name, 1, f"Curve {place} {fault}")
    return list(curves.values())


def _plain_point(point: object) -> CurvePoint:
    """Frontier points are printed back with their labels, so these must be valid JSON."""
    return {
        key: value if isinstance(value, str | int) or positive(value) or value == 0 else None
        for key, value in (point.items() if isinstance(point, dict) else ())
    }
