"""What earlier runs measured: each point's newest results, and its figures before those."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from infx_actions.measurements.compare.levels import LEVEL_RUNS
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.metrics import METRICS
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Key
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
    """What is kept of every earlier result. Whole rows are kept only for the newest runs."""

    origin: Origin
    conditions: Conditions
    setup: Key
    repeat: int
    # One for each of `METRICS`.
    merits: tuple[float | None, ...]


def setup_of(result: Measurement | EvalScore) -> Key:
    """What may differ between results of one point: the recipe, the cluster and the image."""
    return result.fingerprint, result.deployment.hardware, result.deployment.image


@dataclass(slots=True)
class Baseline:
    """What earlier runs measured.

    Results with defects and made-up ones are left out. Runs may be added in any order.
    """

    framework_aliases: Mapping[str, str]
    # The runs that a maintainer accepted as the new level of their points.
    accepted: set[Origin] = field(default_factory=set)
    # By point and by who measured it on what, so that one odd run pushes out no others.
    _recent: dict[Key, dict[Key, dict[Origin, list[Measurement]]]] = field(default_factory=dict)
    _scores: dict[Key, tuple[Origin, list[EvalScore]]] = field(default_factory=dict)
    _past: defaultdict[Key, list[PastFigures]] = field(default_factory=lambda: defaultdict(list))

    def add(self, origin: Origin, results: Iterable[Measurement | EvalScore]) -> None:
        for result in results:
            if result.defects or result.is_synthetic:
                continue
            if isinstance(result, EvalScore):
                self._add_score(origin, result)
            else:
                self._add_measurement(origin, result)

    def _add_score(self, origin: Origin, score: EvalScore) -> None:
        key = score.baseline_key
        if key not in self._scores or self._scores[key][0] < origin:
            self._scores[key] = (origin, [score])
        elif self._scores[key][0] == origin:
            self._scores[key][1].append(score)

    def _add_measurement(self, origin: Origin, result: Measurement) -> None:
        key, conditions = result.baseline_key, Conditions.of(result)
        merits = [m.merit(figure) if (figure := m.of(result)) else None for m in METRICS]
        self._past[key].append(
            PastFigures(origin, conditions, setup_of(result), result.repeat, tuple(merits))
        )
        runs = self._recent.setdefault(key, {}).setdefault(conditions.names, {})
        runs.setdefault(origin, []).append(result)
        if len(runs) > LEVEL_RUNS:
            del runs[min(runs)]

    @property
    def has_measurements(self) -> bool:
        return bool(self._recent)

    @property
    def scores(self) -> list[EvalScore]:
        return [each for _, alike in self._scores.values() for each in alike]

    def newest_results(self) -> list[Measurement]:
        """One for each point that was ever measured."""
        return [self.recent_of(key)[-1][1] for key in self._recent]

    def recent_of(self, key: Key) -> list[tuple[Origin, Measurement]]:
        """The newest results that have a baseline key, oldest first."""
        runs = (run for kind in self._recent.get(key, {}).values() for run in kind.items())
        found = ((origin, each) for origin, results in runs for each in results)
        return sorted(found, key=lambda pair: (pair[0], pair[1].repeat))

    def recent_by_deployment(self) -> dict[Key, list[tuple[Origin, Measurement]]]:
        """The newest results at every concurrency, by the deployment's `BASELINE_LABELS`."""
        found: dict[Key, list[tuple[Origin, Measurement]]] = {}
        for recent in map(self.recent_of, self._recent):
            found.setdefault(recent[0][1].deployment.key(BASELINE_LABELS), []).extend(recent)
        return found

    def past_of(self, earlier: Measurement, like: Conditions) -> list[list[PastFigures]]:
        """The runs of an earlier result's point, oldest first, each with its repeats.

        Where a run has look-alikes of the point, only those with that result's setup count.
        """
        by_run: defaultdict[Origin, list[PastFigures]] = defaultdict(list)
        for figures in self._past.get(earlier.baseline_key, ()):
            if not like.difference_from(figures.conditions):
                by_run[figures.origin].append(figures)
        runs, setup = [], setup_of(earlier)
        for origin in sorted(by_run):
            own = by_run[origin]
            if _has_look_alikes(own):
                own = [figures for figures in own if figures.setup == setup]
            if own and not _has_look_alikes(own):
                runs.append(own)
        return runs

    def keys_by_curve(self) -> dict[Key, list[Key]]:
        """Each curve's baseline keys: those of its last whole sweep, and what came since."""
        grouped: defaultdict[Key, list[tuple[Origin, Key]]] = defaultdict(list)
        for key in self._recent:
            origin, newest = self.recent_of(key)[-1]
            grouped[newest.curve_key(self.framework_aliases)].append((origin, key))
        curves = {}
        for curve, points in grouped.items():
            whole = max((origin for origin, _ in points if not origin.appends), default=Origin())
            curves[curve] = [key for origin, key in points if origin >= whole]
        return curves


def _has_look_alikes(run: list[PastFigures]) -> bool:
    return len({figures.repeat for figures in run}) < len(run)
