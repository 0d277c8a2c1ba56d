"""The statistics of two versions that take turns on one machine.

Figures are on a logarithmic scale where more is better. docs/judge/turns.md gives the method,
and scripts/simulate_turns.py measures its error rates.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median
from typing import Literal, NamedTuple

Outcome = Literal["worse", "better", "unchanged", "unclear"]

# With fewer pairs, a disturbance that happens to hit one version alone would pass for a change.
PAIRS_TO_CONFIRM, _PAIRS_IF_UNSTEADY = 4, 7
MOST_PAIRS = 12

# These are shares of the limit, which is the smallest loss that must be seen.
_LEAST_CHANGE = 0.55
_USUAL_NOISE = 0.35
_STEADY_NOISE = 0.75
_CLOSE_AGREEMENT = 0.75
_STEEPEST_DRIFT = 1.5
# Standard deviations of a normal distribution. The question is asked after each pair, and a false
# alarm costs trust, so confirming takes far more than one look would.
_Z_TO_CONFIRM, _Z_TO_CLEAR, _Z_SHOWN = 3.2, 2.05, 1.96
# How many pairs the usual noise counts for, beside the spread that was measured.
_WEIGHT_TO_CONFIRM, _WEIGHT_TO_CLEAR = 1, 3
# What a fit pays, in log likelihood, for each pair that it sets aside, and for assuming a drift.
_COST_OF_OUTLIER, _COST_OF_DRIFT = 3.0, 0.5
_LEAST_SHARE_KEPT = 0.4


class TurnPair(NamedTuple):
    """One measurement of each version, taken one right after the other."""

    base: float
    head: float
    base_first: bool


@dataclass(frozen=True, slots=True)
class PairedChange:
    outcome: Outcome
    gain: float
    # Half the width of the 95% interval.
    error: float
    # Whether the estimate is a loss that would count, were it certain.
    looks_worse: bool


class _Fit(NamedTuple):
    """The pairs that agree, once a drift is taken out."""

    gain: float
    squares: float
    kept: int
    drift: float

    def variance(self, limit: float, weight: int) -> float:
        return (self.squares + weight * (_USUAL_NOISE * limit) ** 2) / (self.kept - 1 + weight)

    def margin(self, limit: float, weight: int, z: float) -> float:
        spread = math.sqrt(self.variance(limit, weight) / self.kept)
        return _student(z, self.kept - 1 + weight) * spread


def base_goes_first(pair: int) -> bool:
    """The Thue-Morse order, from pair 0: ABBA BAAB. It cancels a drift, even one that curves."""
    return pair.bit_count() % 2 == 0


def paired_change(pairs: Sequence[TurnPair], limit: float) -> PairedChange:
    """The change that some pairs show, oldest first. `limit` is the smallest loss to see."""
    fit = min(_fits(pairs, limit), key=lambda fit: _cost(fit, len(pairs), limit))
    error = fit.margin(limit, _WEIGHT_TO_CLEAR, _Z_SHOWN)
    looks_worse = fit.gain <= -_LEAST_CHANGE * limit
    return PairedChange(_outcome(pairs, fit, limit), fit.gain, error, looks_worse)


def _outcome(pairs: Sequence[TurnPair], fit: _Fit, limit: float) -> Outcome:
    least, at_best = _LEAST_CHANGE * limit, _gain_at_best(pairs, fit.drift)
    is_certain = abs(fit.gain) > fit.margin(limit, _WEIGHT_TO_CONFIRM, _Z_TO_CONFIRM)
    is_steady = fit.variance(limit, _WEIGHT_TO_CONFIRM) < (_STEADY_NOISE * limit) ** 2
    # Only a loss raises an alarm, so only a loss waits for more pairs on an unsteady machine.
    needed = PAIRS_TO_CONFIRM if is_steady or fit.gain > 0 else _PAIRS_IF_UNSTEADY
    is_certain &= fit.kept >= needed
    if is_certain and abs(fit.gain) >= least and at_best / fit.gain > 1 / 3:
        return "worse" if fit.gain < 0 else "better"
    margin = fit.margin(limit, _WEIGHT_TO_CLEAR, _Z_TO_CLEAR)
    if fit.gain <= -least or fit.gain - margin <= -limit or at_best <= -limit:
        return "unclear"
    if fit.gain >= limit:
        # It is no loss, but a few more pairs may show that it is a gain.
        return "unchanged" if len(pairs) >= 2 * PAIRS_TO_CONFIRM else "unclear"
    agree_closely = fit.kept > 1 and margin < _CLOSE_AGREEMENT * limit and fit.gain < least
    return "unchanged" if fit.kept >= PAIRS_TO_CONFIRM or agree_closely else "unclear"


def _fits(pairs: Sequence[TurnPair], limit: float) -> Iterator[_Fit]:
    """Each run of similar gains. A burst spoils only the pairs in which it begins or ends."""
    count = len(pairs)
    fewest = min(count, max(3, math.ceil(count * _LEAST_SHARE_KEPT)))
    for drift in (0.0, _drift(pairs, limit)):
        gains = sorted(p.head - p.base - (drift if p.base_first else -drift) for p in pairs)
        for kept in range(fewest, count + 1):
            for start in range(count - kept + 1):
                similar = gains[start : start + kept]
                mean = fmean(similar)
                yield _Fit(mean, sum((gain - mean) ** 2 for gain in similar), kept, drift)


def _cost(fit: _Fit, count: int, limit: float) -> float:
    spread = math.sqrt(fit.variance(limit, _WEIGHT_TO_CLEAR)) / limit
    outliers = (count - fit.kept) * _COST_OF_OUTLIER
    return (fit.kept - 1) * math.log(spread) + outliers + (_COST_OF_DRIFT if fit.drift else 0)


def _drift(pairs: Sequence[TurnPair], limit: float) -> float:
    """The machine's usual change from one measurement to the next, leaving out its jumps."""
    slopes = ((b.base + b.head - a.base - a.head) / 4 for a, b in pairwise(pairs))
    return median([slope for slope in slopes if abs(slope) < _STEEPEST_DRIFT * limit] or [0.0])


def _gain_at_best(pairs: Sequence[TurnPair], drift: float) -> float:
    """A disturbance only slows, so a real change also shows between the versions' best turns."""
    bases, heads = [], []
    for place, pair in enumerate(pairs):
        bases.append(pair.base - drift * (2 * place + (not pair.base_first)))
        heads.append(pair.head - drift * (2 * place + pair.base_first))
    # Among many turns, one may have been lucky.
    rank = -1 - len(pairs) // 10
    return sorted(heads)[rank] - sorted(bases)[rank]


def _student(z: float, freedom: int) -> float:
    """Student's t that is as rare as the normal `z`. A closed form, a little too wide."""
    freedom = max(freedom, 2)
    return math.sqrt(freedom * math.expm1(z * z * (freedom - 1.5) / (freedom - 1) ** 2))
