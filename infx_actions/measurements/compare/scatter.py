"""The noise that repeats show: how far measurements of one point in one run lie apart."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

# For normal noise, the median and the lower quartile of the gaps, in standard deviations.
_MEDIAN_GAP, _LOW_GAP = 0.954, 0.451
# The gaps grow with the square of the repeats, and more would say little more.
_MOST_REPEATS = 10


class Scatter(NamedTuple):
    """Standard deviations of one measurement. Both are 0 without repeats."""

    # A change must stand out from this one.
    likely: float = 0
    # One disturbed measurement does not raise this one, so it says whether the machine is noisy.
    sure: float = 0

    @classmethod
    def of(cls, samples: Iterable[Sequence[float]]) -> "Scatter":
        """Each sample has the merits of one point in one run."""
        repeated = [sample for sample in samples if len(sample) > 1]
        all_gaps = _gaps(repeated)
        # Of two measurements that differ, either may be the odd one.
        telling = _gaps(sample for sample in repeated if len(sample) > 2)
        likely = all_gaps[len(all_gaps) // 2] / _MEDIAN_GAP if all_gaps else 0
        sure = telling[(len(telling) - 1) // 4] / _LOW_GAP if telling else 0
        return cls(likely, min(sure, likely))


def _gaps(samples: Iterable[Sequence[float]]) -> list[float]:
    pairs = (pair for sample in samples for pair in combinations(sample[:_MOST_REPEATS], 2))
    return sorted(abs(one - other) for one, other in pairs)
