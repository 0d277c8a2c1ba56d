"""Keeping a reverted change out of the baseline, also where later runs measured it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from infx_actions.measurements.compare.baseline import Baseline, Origin, setup_of
from infx_actions.measurements.compare.metrics import METRICS, Metric
from infx_actions.measurements.compare.moves import cautious_median
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.history.ancestry import Ancestry
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement

Result = Measurement | EvalScore


@dataclass(slots=True)
class _RevertedCommit:
    # The first run that had it.
    first: Origin
    # By the key of each deployment that was measured with it: whether it moved.
    has_moved: dict[Key, bool] = field(default_factory=dict)


@dataclass(slots=True)
class RevertFilter:
    """Leaves out a reverted commit's run, and in each run up to its revert, what it moved.

    The rest of those runs still counts, or the revert of a typo would cost the history between the
    two. It must be given the runs oldest first, each before the baseline is.
    """

    ancestry: Ancestry
    baseline: Baseline
    settings: CompareSettings
    # How many results it has left out.
    count: int = 0
    _commits: dict[str, _RevertedCommit] = field(default_factory=dict)

    def kept(self, origin: Origin, results: Iterable[Result]) -> Iterable[Result]:
        if not (reverted := self.ancestry.reverted_later.get(origin.commit)):
            return results
        deployments: defaultdict[Key, list[Result]] = defaultdict(list)
        for each in results:
            deployments[type(each), each.deployment.key(BASELINE_LABELS)].append(each)
        kept: list[Result] = []
        for key, own in deployments.items():
            moved = [self._has_moved(commit, origin, key, own) for commit in reverted]
            if origin.commit in reverted or any(moved):
                self.count += len(own)
            else:
                kept += own
        return kept

    def _has_moved(self, commit: str, origin: Origin, key: Key, results: Sequence[Result]) -> bool:
        """The first run that measured a deployment with the commit decides for all of them."""
        seen = self._commits.setdefault(commit, _RevertedCommit(origin))
        if key not in seen.has_moved:
            rows = [each for each in results if isinstance(each, Measurement) and not each.defects]
            pasts = {row: self._earlier(row, origin) for row in rows}
            pasts = {row: earlier for row, earlier in pasts.items() if earlier}
            is_retuned = any(setup_of(row) != setup_of(pasts[row][-1]) for row in pasts)
            if not pasts:
                # A score, or a deployment that is new.
                seen.has_moved[key] = origin.commit == commit
            elif is_retuned and origin != seen.first:
                # A later change gave it another image or recipe, which explains any move.
                seen.has_moved[key] = False
            else:
                seen.has_moved[key] = any(self._is_step(metric, pasts) for metric in METRICS)
        return seen.has_moved[key]

    def _earlier(self, row: Measurement, origin: Origin) -> list[Measurement]:
        return [old for run, old in self.baseline.recent_of(row.baseline_key) if run != origin]

    def _is_step(self, metric: Metric, pasts: dict[Measurement, list[Measurement]]) -> bool:
        """By the limits of the comparison: at the median point, or at one alone."""
        gains = []
        for row, earlier in pasts.items():
            before = [metric.merit(figure) for old in earlier if (figure := metric.of(old))]
            if before and (now := metric.of(row)):
                gains.append(metric.merit(now) - median(before))
        return bool(gains) and (
            abs(cautious_median(gains)) > self.settings.limit(metric, len(gains))
            or max(map(abs, gains)) > self.settings.limit(metric, 1)
        )
