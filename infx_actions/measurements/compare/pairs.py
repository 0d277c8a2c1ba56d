"""Each result beside the same point of a baseline."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic

from infx_actions.core.findings import Finding
from infx_actions.core.text import plural
from infx_actions.measurements.points.coverage import Reported
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement

# What tells results apart that have one baseline key, the surest first.
_TIE_BREAKERS: tuple[Callable[[Measurement | EvalScore], Key], ...] = (
    lambda result: (result.fingerprint, result.deployment.hardware, result.deployment.image),
    lambda result: (result.deployment.hardware,),
    lambda _: (),
)


@dataclass(frozen=True, slots=True)
class Difference:
    before: float
    after: float

    @property
    def ratio(self) -> float:
        """The change against the baseline: 0.1 for a tenth more."""
        return self.after / self.before - 1


@dataclass(frozen=True, slots=True)
class BaselinePair(Generic[Reported]):
    result: Reported
    baseline: Reported | None
    # How many results of the baseline could be its own, if none can be singled out.
    candidates: int = 0


def pair_with_baseline(
    results: Sequence[Reported], baseline: Iterable[Reported]
) -> list[BaselinePair[Reported]]:
    """Each result beside the baseline's result for the same point.

    Two results pair only when no other could take the place of either. Order never decides.
    """
    earlier = _grouped((old for old in baseline if not old.defects), lambda old: old.baseline_key)
    pairs: dict[Reported, BaselinePair[Reported]] = {}
    for key, alike in _grouped(results, lambda result: result.baseline_key).items():
        pairs |= {pair.result: pair for pair in pair_look_alikes(alike, earlier.get(key, []))}
    return [pairs[result] for result in results]


def pair_look_alikes(
    results: list[Reported], baseline: list[Reported]
) -> Iterator[BaselinePair[Reported]]:
    """The same for results that all have one baseline key."""
    for tie_breaker in _TIE_BREAKERS:
        new, old = _grouped(results, tie_breaker), _grouped(baseline, tie_breaker)
        for key, own in new.items():
            if len(own) == len(old.get(key, ())) == 1:
                yield BaselinePair(own.pop(), old[key].pop())
        results = [result for group in new.values() for result in group]
        baseline = [result for group in old.values() for result in group]
    yield from (BaselinePair(result, None, len(baseline)) for result in results)


def _grouped(
    results: Iterable[Reported], key: Callable[[Reported], Key]
) -> dict[Key, list[Reported]]:
    groups: defaultdict[Key, list[Reported]] = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def ambiguity_findings(pairs: Iterable[BaselinePair[Reported]]) -> Iterator[Finding]:
    for pair in pairs:
        if pair.candidates:
            message = (
                f"`{pair.result}` is not compared: {plural(pair.candidates, 'result')} of the "
                "baseline could be its own, and nothing says which results belong together. "
                "Number the repeats of a point in `repeat`, and give look-alikes fingerprints."
            )
            source = pair.result.source
            yield Finding("ambiguous-baseline", "warning", source, 1, message, str(pair.result))


def throughput_difference(pair: BaselinePair[Measurement]) -> Difference | None:
    return _difference(pair, lambda measurement: measurement.throughput)


def latency_difference(
    pair: BaselinePair[Measurement], statistic: str, metric: str
) -> Difference | None:
    return _difference(pair, lambda measurement: measurement.latency(statistic, metric))


def _difference(
    pair: BaselinePair[Measurement], figure: Callable[[Measurement], float | None]
) -> Difference | None:
    if not pair.baseline or pair.result.defects:
        return None
    before, after = figure(pair.baseline), figure(pair.result)
    return Difference(before, after) if before and after else None
