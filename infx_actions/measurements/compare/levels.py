"""What one figure's past says: its level, its noise, and the steps at which the level changed.

All values are merits (`Metric.merit`). docs/judge/compare.md gives the reasons.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

# The level is the median of this many runs at most.
LEVEL_RUNS = 5
# Older runs say little about today's noise.
NOISE_RUNS = 30
# A step, or a slide, must also be this many times the noise.
_STEP_MARGIN = 3


class Sample(NamedTuple):
    """One run's figure."""

    # One for each repeat.
    merits: Sequence[float]
    # It is the new level: a maintainer accepted it, or the point's throughput stepped there.
    starts_anew: bool = False
    # It ran another image or recipe than the run before it.
    is_retuned: bool = False


class Step(NamedTuple):
    # The position of the first run at the new level.
    start: int
    # That run's gain over the level before it.
    gain: float


class Level(NamedTuple):
    merit: float
    # How many of the newest runs it is the median of.
    runs: int
    # The standard deviation of one run; None if there are too few runs to tell.
    noise: float | None
    # How far it has slid below the best level since the last step. Never negative.
    slide: float
    steps: tuple[Step, ...]
    # The merits of each of its runs that has repeats.
    repeats: tuple[Sequence[float], ...]


def level_of(samples: Sequence[Sample], least_step: float, least_runs: int) -> Level:
    """A figure's usual level and its noise.

    `samples` are oldest first. The noise is known from `least_runs` of them.
    """
    merits = [median(own) if len(own) > 1 else own[0] for own, _, _ in samples]
    noise = _noise(merits[-NOISE_RUNS:]) if len(merits) >= least_runs else None
    least = _STEP_MARGIN * (noise or 0)
    steps = _steps(samples, merits, max(least_step, least))
    held = merits[steps[-1].start :] if steps else merits
    windows = range(max(len(held) - LEVEL_RUNS, 0) + 1)
    levels = [median(held[start : start + LEVEL_RUNS]) for start in windows]
    slide = max(levels) - levels[-1]
    runs = min(len(held), LEVEL_RUNS)
    repeats = tuple(sample.merits for sample in samples[-runs:] if len(sample.merits) > 1)
    return Level(levels[-1], runs, noise, slide if slide > least else 0, steps, repeats)


def _noise(merits: Sequence[float]) -> float:
    """How far a run sticks out beyond both of its neighbours: the upper quartile of that.

    A real change stays, so it does not stick out, however many there are. For normal noise this
    comes to about one standard deviation.
    """
    threes = zip(merits, merits[1:], merits[2:], strict=False)
    spikes = sorted([abs(three[1] - sorted(three)[1]) for three in threes])
    return spikes[(len(spikes) - 1) * 3 // 4]


def _steps(samples: Sequence[Sample], merits: Sequence[float], least: float) -> tuple[Step, ...]:
    steps: list[Step] = []
    start = 0
    for place, sample in enumerate(samples[1:], 1):
        # A slide moves away from the level too, but never by a jump.
        jumps = abs(merits[place] - merits[place - 1]) > least
        if not (jumps or sample.starts_anew):
            continue
        level = median(merits[max(start, place - LEVEL_RUNS) : place])
        gain = merits[place] - level
        witnesses = sample.merits if len(sample.merits) > 1 else merits[place : place + 2]
        side = 1 if gain > 0 else -1
        holds = len(witnesses) > 1 and all(side * (each - level) > least for each in witnesses)
        # A level of one run has no more right than the run after it.
        is_first_rival = place - start == 1 and abs(gain) > least
        if sample.starts_anew or holds or is_first_rival or (sample.is_retuned and gain > least):
            steps.append(Step(place, gain))
            start = place
    return tuple(steps)
