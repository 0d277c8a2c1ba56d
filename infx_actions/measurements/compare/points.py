"""Each point of a run, with its repeats, beside the level of its earlier results."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.baseline import Baseline, Origin, PastFigures, setup_of
from infx_actions.measurements.compare.levels import Level, Sample, level_of
from infx_actions.measurements.compare.likeness import Conditions
from infx_actions.measurements.compare.metrics import METRICS, THROUGHPUT, Metric
from infx_actions.measurements.compare.pairs import BaselinePair, pair_look_alikes
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.compare.turns import TurnsVerdict
from infx_actions.measurements.points.deployment import LABELS_BUT_PARAMS, Key
from infx_actions.measurements.points.measurement import Measurement

# How far back a slide is followed.
_MOST_RUNS = 100


class Repeats(NamedTuple):
    """The measurements of one point in one run, in the order of `repeat`."""

    rows: tuple[Measurement, ...]
    # What they say where they took turns with the base.
    turns: TurnsVerdict | None = None

    @property
    def sound(self) -> list[Measurement]:
        return [row for row in self.rows if not row.defects]

    @property
    def first(self) -> Measurement:
        """The first that counts, if one does."""
        return (self.sound or self.rows)[0]

    @property
    def middle(self) -> Measurement:
        """The one that stands for the point in tables and plots."""
        return _middle(self.sound) if self.sound else self.rows[0]


@dataclass(frozen=True, slots=True)
class PointPast:
    """A point's baseline."""

    # The earlier result that stands for it in tables and plots: the middle one of its level.
    typical: Measurement | None = None
    levels: Mapping[Metric, Level] = field(default_factory=dict)
    # The runs that its level of throughput rests on, oldest first.
    origins: tuple[Origin, ...] = ()
    # Each run at which that level started anew, with its change: 0.1 for a tenth more.
    steps: Mapping[Origin, float] = field(default_factory=dict)
    # How many earlier results could be its own, if none can be singled out.
    candidates: int = 0
    # Why its earlier results are left out, to follow "the baseline".
    unlike: str = ""


def repeats_of(rows: Iterable[Measurement]) -> list[Repeats]:
    """The measurements, grouped into the repeats of each point.

    Rows of one point with the same `repeat` are look-alikes, and stay points of their own.
    """
    seen: Counter[Key] = Counter()
    points: defaultdict[Key, list[Measurement]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.repeat):
        key = (row.point_key, row.deployment.model_name)
        points[key, seen[key, row.repeat]].append(row)
        seen[key, row.repeat] += 1
    return [Repeats(tuple(own)) for own in points.values()]


def pasts_of(
    results: Sequence[Measurement],
    replaced: Sequence[Measurement],
    baseline: Baseline,
    settings: CompareSettings,
) -> list[PointPast]:
    """One for each result. A new point inherits the past of the `replaced` one that it re-tunes."""
    by_place: defaultdict[Key, list[Measurement]] = defaultdict(list)
    for old in replaced:
        by_place[_place(old)].append(old)
    groups: defaultdict[Key, list[Measurement]] = defaultdict(list)
    for result in results:
        groups[result.baseline_key, Conditions.of(result).model].append(result)
    pasts = {}
    for alike in groups.values():
        recent = baseline.recent_of(alike[0].baseline_key)
        if not recent and (old_self := _nearest_in_params(alike[0], by_place[_place(alike[0])])):
            recent = baseline.recent_of(old_self.baseline_key)
        like = Conditions.of(alike[0])
        newest = newest_like(recent, like)
        unlike = like.difference_from(Conditions.of(recent[-1][1])) if recent and not newest else ""
        for pair in pair_look_alikes(alike, newest):
            pasts[pair.result] = _past_of(pair, baseline, settings, unlike)
    return [pasts[result] for result in results]


def newest_like(
    recent: Sequence[tuple[Origin, Measurement]], like: Conditions
) -> list[Measurement]:
    """A point's results in the newest run that measured it alike. Several are look-alikes."""
    alike = [(run, old) for run, old in recent if not like.difference_from(Conditions.of(old))]
    return [each.first for each in repeats_of(old for run, old in alike if run == alike[-1][0])]


def past_like(
    newest: Measurement, like: Conditions, baseline: Baseline, settings: CompareSettings
) -> PointPast:
    """The baseline that ends in an earlier result."""
    runs = baseline.past_of(newest, like)[-_MOST_RUNS:]
    levels: dict[Metric, Level] = {}
    steps: dict[Origin, float] = {}
    for metric in METRICS:
        # Throughput comes first. What made it step may have moved the others by less than a step.
        if samples := samples_of(runs, metric, baseline.accepted | steps.keys()):
            least_step = settings.least_step(metric)
            levels[metric] = level_of(list(samples.values()), least_step, settings.history_runs)
            if metric is THROUGHPUT:
                origins = list(samples)
                steps = {origins[s.start]: metric.change(s.gain) for s in levels[metric].steps}
    counted = runs[-levels[THROUGHPUT].runs :] if THROUGHPUT in levels else []
    setups = {run[0].origin: run[0].setup for run in counted}
    recent = baseline.recent_of(newest.baseline_key)
    rows = [old for origin, old in recent if setups.get(origin) == setup_of(old)]
    rows = [old for old in rows if not like.difference_from(Conditions.of(old))]
    return PointPast(_middle(rows or [newest]), levels, tuple(setups), steps)


def samples_of(
    runs: Sequence[Sequence[PastFigures]], metric: Metric, new_levels: Container[Origin]
) -> dict[Origin, Sample]:
    """One figure of a point in each run that states it, oldest first."""
    column = METRICS.index(metric)
    samples, setup = {}, runs[0][0].setup if runs else ()
    for run in runs:
        if merits := [merit for each in run if (merit := each.merits[column]) is not None]:
            first = run[0]
            samples[first.origin] = Sample(merits, first.origin in new_levels, first.setup != setup)
            setup = first.setup
    return samples


def _past_of(
    pair: BaselinePair[Measurement], baseline: Baseline, settings: CompareSettings, unlike: str
) -> PointPast:
    if not pair.baseline:
        return PointPast(candidates=pair.candidates, unlike=unlike)
    return past_like(pair.baseline, Conditions.of(pair.result), baseline, settings)


def _place(result: Measurement) -> Key:
    return result.deployment.key(LABELS_BUT_PARAMS), result.conc


def _nearest_in_params(result: Measurement, olds: Sequence[Measurement]) -> Measurement | None:
    """The one that shares the most params with it; of several, the fastest."""
    own = set(result.deployment.params or ())

    def nearness(old: Measurement) -> tuple[int, float]:
        return len(own.intersection(old.deployment.params or ())), old.throughput or 0

    return max(olds, key=nearness, default=None)


def _middle(rows: Sequence[Measurement]) -> Measurement:
    """Of two middle ones, the later."""
    target = median(row.throughput or 0 for row in rows)
    return min(reversed(rows), key=lambda row: round(abs((row.throughput or 0) - target), 6))
