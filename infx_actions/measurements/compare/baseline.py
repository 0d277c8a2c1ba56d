"""What earlier runs measured: each point's newest result, and its figures before that."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from infx_actions.measurements.compare.metrics import METRICS
from infx_actions.measurements.points.coverage import Reported
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement


class Origin(NamedTuple):
    """The run that measured something. Later runs sort later."""

    # ISO 8601, in UTC; empty if it is not known.
    date: str = ""
    commit: str = ""
    run_id: int = 0
    # Its points joined the curve's earlier ones, and did not replace them.
    appends: bool = False


class PastFigures(NamedTuple):
    origin: Origin
    # One for each of `METRICS`.
    values: tuple[float | None, ...]


@dataclass(slots=True)
class Baseline:
    """Results with defects and made-up ones are left out. Runs may be added in any order."""

    framework_aliases: Mapping[str, str]
    _newest: dict[Key, tuple[Origin, list[Measurement]]] = field(default_factory=dict)
    _scores: dict[Key, tuple[Origin, list[EvalScore]]] = field(default_factory=dict)
    _past: defaultdict[Key, list[PastFigures]] = field(default_factory=lambda: defaultdict(list))

    def add(self, origin: Origin, results: Iterable[Measurement | EvalScore]) -> None:
        for result in results:
            if result.defects or result.is_synthetic:
                continue
            key = result.baseline_key
            if isinstance(result, EvalScore):
                _keep_newest(self._scores, key, origin, result)
            else:
                _keep_newest(self._newest, key, origin, result)
                values = tuple(metric.of(result) for metric in METRICS)
                self._past[key].append(PastFigures(origin, values))

    @property
    def measurements(self) -> list[Measurement]:
        """The newest of each point. One run may have several that look alike."""
        return [each for _, alike in self._newest.values() for each in alike]

    @property
    def scores(self) -> list[EvalScore]:
        return [each for _, alike in self._scores.values() for each in alike]

    def origin_of(self, measurement: Measurement) -> Origin:
        return self._newest[measurement.baseline_key][0]

    def past_of(self, measurement: Measurement) -> list[PastFigures]:
        """Oldest first, the newest included. A run with look-alikes of the point is left out."""
        by_run: defaultdict[Origin, list[PastFigures]] = defaultdict(list)
        for figures in self._past.get(measurement.baseline_key, ()):
            by_run[figures.origin].append(figures)
        return [alike[0] for _, alike in sorted(by_run.items()) if len(alike) == 1]

    def curves(self) -> dict[Key, list[Measurement]]:
        """Each curve as it stands: its last whole sweep, and what was appended since."""
        grouped: defaultdict[Key, list[tuple[Origin, Measurement]]] = defaultdict(list)
        for origin, alike in self._newest.values():
            grouped[alike[0].curve_key(self.framework_aliases)] += ((origin, m) for m in alike)
        curves = {}
        for key, points in grouped.items():
            whole = max((origin for origin, _ in points if not origin.appends), default=Origin())
            curves[key] = [measurement for origin, measurement in points if origin >= whole]
        return curves


def _keep_newest(
    newest: dict[Key, tuple[Origin, list[Reported]]], key: Key, origin: Origin, result: Reported
) -> None:
    if key not in newest or newest[key][0] < origin:
        newest[key] = (origin, [result])
    elif newest[key][0] == origin:
        newest[key][1].append(result)
