"""The statistics of two versions that take turns on one machine.

Figures are on a logarithmic scale where more is better. docs/judge/turns.md gives the method,
and scripts/simulate_turns.py measures its error rates.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from infx_actions.measurements.compare.moves import Verdict

# With fewer pairs, a disturbance that happens to hit one version alone would pass for a change.
PAIRS_TO_CONFIRM, PAIRS_IF_DISTURBED = 4, 7
MOST_PAIRS = 12

# These are multiples of the limit, which is the smallest loss that must be seen.
_LEAST_CHANGE = 0.55
_USUAL_NOISE = 0.5
_STEEPEST_DRIFT = 1.5
_LEAST_DISTURBANCE = 3
# Standard deviations of a normal distribution. The question is asked after each pair, and a false
# alarm costs trust, so confirming takes far more than one look would.
_Z_TO_CONFIRM, _Z_TO_CLEAR, _Z_SHOWN, _Z_OF_DISTURBANCE = 3.2, 2.05, 1.96, 3
_Z_OF_BLAME = 1.7
# How many degrees of freedom the usual noise counts for, beside the noise that was measured.
_WEIGHT_TO_CONFIRM, _WEIGHT_TO_CLEAR = 1, 2
# Two steps in a row share a turn, so a step is less than a whole degree of freedom.
_FREEDOM_OF_STEP = 0.7
# A turn is held against this many of its version's on each side. Beyond, the level may have moved.
_NEIGHBOURS = 3
# A real change shows between the versions' best turns too, by at least this share of its size.
_SHARE_AT_BEST = 1 / 3


class TurnPair(NamedTuple):
    """One measurement of each version, taken one right after the other."""

    base: float
    head: float
    base_first: bool


class SetAside(NamedTuple):
    """How many turns of each version were disturbed."""

    base: int = 0
    head: int = 0


@dataclass(frozen=True, slots=True)
class PairedChange:
    verdict: Verdict
    # Whether more pairs are of no use.
    is_settled: bool
    gain: float
    # Half the width of the 95% interval.
    error: float
    # A smaller change is not confirmed.
    limit: float
    set_aside: SetAside


class _Turn(NamedTuple):
    place: int
    is_head: bool
    figure: float


class _Estimate(NamedTuple):
    """What the turns that were not disturbed show."""

    gain: float
    pairs: int
    # The standard deviation of one pair's gain, and its degrees of freedom.
    noise: float
    freedom: float
    set_aside: SetAside

    def margin(self, limit: float, weight: int, z: float) -> float:
        """A few turns may agree by chance, so the usual noise has a say."""
        squares = self.freedom * self.noise**2 + weight * (_USUAL_NOISE * limit) ** 2
        freedom = self.freedom + weight
        return _student(z, freedom) * math.sqrt(squares / freedom / self.pairs)


def base_goes_first(pair: int) -> bool:
    """The Thue-Morse order, from pair 0: ABBA BAAB. It cancels a drift, even one that curves."""
    return pair.bit_count() % 2 == 0


def paired_change(pairs: Sequence[TurnPair], limit: float, must_clear: bool = True) -> PairedChange:
    """The change that some pairs show, oldest first. `limit` is the smallest loss to see.

    Without `must_clear`, a figure passes unless it looks worse. A noisy tail would otherwise never
    let the turns end.
    """
    turns = _without_drift(list(_turns(pairs)), limit)
    found = _best_estimate(turns, limit)
    reading = _Reading(found, len(pairs), _gain_at_best(turns), limit)
    verdict, is_settled = reading.verdict(must_clear)
    limit = reading.least_certain
    return PairedChange(verdict, is_settled, found.gain, reading.error, limit, found.set_aside)


@dataclass(frozen=True, slots=True)
class _Reading:
    """An estimate, held against the limit."""

    found: _Estimate
    pairs_taken: int
    at_best: float
    limit: float

    def verdict(self, must_clear: bool) -> tuple[Verdict, bool]:
        """With whether it is settled."""
        gain = self.found.gain
        if self.is_certain and gain < 0:
            return "confirmed", True
        if self.may_be_its_own_disturbance:
            return ("early" if self.is_early else "noisy"), False
        if self.is_certain:
            return "better", True
        if self.is_early and gain > max(self.limit, self.error) and self.at_best > self.limit:
            return "better", False
        if self.rules_out_a_loss:
            return "unchanged", not (must_clear and self.may_yet_be_a_gain)
        if not (must_clear or self.looks_worse):
            return "unchanged", True
        if -gain > max(self.least_change, self.error) and self.pairs_taken < MOST_PAIRS:
            return "suspected", False
        return ("early" if self.is_early else "noisy"), False

    @property
    def may_yet_be_a_gain(self) -> bool:
        pairs_to_wait = PAIRS_TO_CONFIRM * (2 if self.found.gain >= self.limit else 1)
        return self.found.gain >= self.least_change and self.pairs_taken < pairs_to_wait

    @property
    def looks_worse(self) -> bool:
        """With each pair, a loss must stand out further from its error."""
        doubt = self.error * self.pairs_taken / MOST_PAIRS
        return -self.found.gain >= max(self.least_change, doubt)

    @property
    def least_change(self) -> float:
        return _LEAST_CHANGE * self.limit

    @property
    def least_certain(self) -> float:
        margin = self.found.margin(self.limit, _WEIGHT_TO_CONFIRM, _Z_TO_CONFIRM)
        return max(self.least_change, margin)

    @property
    def error(self) -> float:
        return self.found.margin(self.limit, _WEIGHT_TO_CLEAR, _Z_SHOWN)

    @property
    def is_disturbed(self) -> bool:
        is_unsteady = self.found.noise * _Z_OF_DISTURBANCE > _LEAST_DISTURBANCE * self.limit
        return is_unsteady or self.found.pairs < self.pairs_taken

    @property
    def may_be_its_own_disturbance(self) -> bool:
        """Whether the change's turns were slow mostly, or more often than chance would have it."""
        base, head = self.found.set_aside
        return head * 2 > self.pairs_taken or head - base > _Z_OF_BLAME * math.sqrt(head + base)

    @property
    def is_early(self) -> bool:
        return self.pairs_taken < (PAIRS_IF_DISTURBED if self.is_disturbed else PAIRS_TO_CONFIRM)

    @property
    def has_enough_pairs(self) -> bool:
        return self.found.pairs >= PAIRS_TO_CONFIRM and not self.is_early

    @property
    def is_certain(self) -> bool:
        gain = self.found.gain
        is_large = abs(gain) > self.least_certain
        return self.has_enough_pairs and is_large and self.at_best / gain > _SHARE_AT_BEST

    @property
    def rules_out_a_loss(self) -> bool:
        gain = self.found.gain
        at_worst = gain - self.found.margin(self.limit, _WEIGHT_TO_CLEAR, _Z_TO_CLEAR)
        can_tell = self.has_enough_pairs if self.is_disturbed else self.pairs_taken > 1
        return can_tell and gain > -self.least_change and min(at_worst, self.at_best) > -self.limit


def _turns(pairs: Sequence[TurnPair]) -> Iterator[_Turn]:
    for number, pair in enumerate(pairs):
        yield _Turn(2 * number + (not pair.base_first), False, pair.base)
        yield _Turn(2 * number + pair.base_first, True, pair.head)


def _by_version(turns: Sequence[_Turn]) -> tuple[list[_Turn], list[_Turn]]:
    """The base's, and the change's."""
    return [turn for turn in turns if not turn.is_head], [turn for turn in turns if turn.is_head]


def _without_drift(turns: Sequence[_Turn], limit: float) -> list[_Turn]:
    """The drift is the machine's usual change from one turn to the next, leaving out its jumps."""
    slopes = (
        (later.figure - earlier.figure) / (later.place - earlier.place)
        for own in _by_version(turns)
        for earlier, later in pairwise(own)
    )
    drift = median([slope for slope in slopes if abs(slope) < _STEEPEST_DRIFT * limit] or [0.0])
    return [turn._replace(figure=turn.figure - drift * turn.place) for turn in turns]


def _best_estimate(turns: Sequence[_Turn], limit: float) -> _Estimate:
    """On a noisy machine a narrow bound cuts into the noise, and the rest only seems steady."""
    disturbance = _LEAST_DISTURBANCE * limit
    while True:
        found = _estimate(turns, disturbance)
        shows_its_noise = found.pairs > 1 or not any(found.set_aside)
        if shows_its_noise and found.noise * _Z_OF_DISTURBANCE <= disturbance:
            return found
        disturbance *= 2


def _estimate(turns: Sequence[_Turn], disturbance: float) -> _Estimate:
    """`disturbance` is the least that a turn must have lost to be set aside."""
    bases, heads = (list(_calm(own, disturbance)) for own in _by_version(turns))
    calm = sorted([*bases, *heads])
    gains = list(_gains(calm))
    # A pair within which the machine's level moved for good is far from the others.
    middle = median(gains)
    gains = [gain for gain in gains if abs(gain - middle) <= disturbance] or gains
    gain = fmean(gains)
    # The steps between pairs show the noise as well as those within them.
    steps = (b.figure - a.figure - gain * (b.is_head - a.is_head) for a, b in pairwise(calm))
    squares = [step**2 for step in steps if abs(step) <= disturbance]
    free_steps, taken = max(len(squares) - 1, 0), len(turns) // 2
    return _Estimate(
        gain=gain,
        pairs=len(gains),
        noise=math.sqrt(sum(squares) / max(free_steps, 1)),
        freedom=free_steps * _FREEDOM_OF_STEP,
        set_aside=SetAside(taken - len(bases), taken - len(heads)),
    )


def _calm(own: Sequence[_Turn], disturbance: float) -> Iterator[_Turn]:
    """A disturbance only slows, so a calm turn is about as fast as the best of those near it."""
    for number, turn in enumerate(own):
        near = own[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS + 1]
        if turn.figure >= max(each.figure for each in near) - disturbance:
            yield turn


def _gains(turns: Sequence[_Turn]) -> Iterator[float]:
    """One for each pair. A turn that has lost its partner takes the nearest other that has."""
    single: list[_Turn] = []
    for turn in turns:
        if single and single[-1].is_head != turn.is_head:
            step = turn.figure - single.pop().figure
            yield step if turn.is_head else -step
        else:
            single.append(turn)


def _gain_at_best(turns: Sequence[_Turn]) -> float:
    """A real change also shows between the versions' best turns."""
    bases, heads = (sorted(turn.figure for turn in own) for own in _by_version(turns))
    # Among many turns, one may have been lucky.
    rank = -1 - len(bases) // 10
    return heads[rank] - bases[rank]


def _student(z: float, freedom: float) -> float:
    """Student's t that is as rare as the normal `z`. A closed form, a little too wide."""
    freedom = max(freedom, 2)
    return math.sqrt(freedom * math.expm1(z * z * (freedom - 1.5) / (freedom - 1) ** 2))
