"""Keeping a reverted change out of the baseline, also where later runs measured it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.metrics import METRICS, Metric
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.history.ancestry import Ancestry
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement

Result = Measurement | EvalScore


@dataclass(slots=True)
class RevertFilter:
    """Leaves out the points that a reverted commit moved, in each run up to its revert.

    The other points of those runs still count, or the revert of a typo would cost the history
    between the two. It must be given the runs oldest first, each before the baseline is.
    """

    ancestry: Ancestry
    baseline: Baseline
    settings: CompareSettings
    # How many results it has left out.
    count: int = 0
    # By reverted commit: the first run that had it, and the points that this run moved.
    _moved: dict[str, tuple[Origin, set[Key]]] = field(default_factory=dict)

    def kept(self, origin: Origin, results: Iterable[Result]) -> Iterable[Result]:
        if not (reverted := self.ancestry.reverted_later.get(origin.commit)):
            return results
        results, left_out = list(results), set[Key]()
        for commit in reverted:
            first, moved = self._moved.setdefault(commit, (origin, set()))
            # A large run comes in several files.
            if first == origin:
                moved.update(each.baseline_key for each in results if self._has_moved(each, origin))
            left_out |= moved
        others = [] if origin.commit in reverted else results
        kept = [each for each in others if each.baseline_key not in left_out]
        self.count += len(results) - len(kept)
        return kept

    def _has_moved(self, result: Result, origin: Origin) -> bool:
        """A new point has, and so has every score: the one before it serves as well."""
        recent = self.baseline.recent_of(result.baseline_key)
        earlier = [old for run, old in recent if run != origin]
        if isinstance(result, EvalScore) or not earlier:
            return True
        return any(
            abs(gain) > self.settings.least_step(metric)
            for metric in METRICS
            if (gain := _gain(metric, result, earlier))
        )


def _gain(metric: Metric, result: Measurement, earlier: Iterable[Measurement]) -> float | None:
    before = [metric.merit(figure) for old in earlier if (figure := metric.of(old))]
    return metric.merit(now) - median(before) if before and (now := metric.of(result)) else None
