"""Measures the error rates of `infx run --against` on made-up machines.

Usage: python scripts/simulate_turns.py [RUNS]. It prints the table in docs/reference/figures.md.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from infx_actions.measurements.compare.moves import Verdict
from infx_actions.measurements.compare.turn_statistics import (
    MOST_PAIRS,
    TurnPair,
    base_goes_first,
    paired_change,
)

LIMIT = -math.log(0.98)


@dataclass(frozen=True)
class Machine:
    """Each figure is a share of the speed, or a chance, for one measurement."""

    noise: float = 0.005
    drift: float = 0
    wander: float = 0
    has_step: bool = False
    outliers: float = 0
    # Another process takes half of the card, for the whole turn or a part of it.
    shared: float = 0
    burst_starts: float = 0
    burst_lasts: float = 0

    def speeds(self, chance: random.Random) -> Iterator[float]:
        """Logarithms."""
        level, is_disturbed = 0.0, False
        sign, size, step_at = (
            chance.choice((-1, 1)),
            chance.uniform(0.05, 0.5),
            chance.randint(1, 9),
        )
        for place in count():
            level += sign * self.drift + chance.gauss(0, self.wander)
            level += sign * size / 2 if self.has_step and place == step_at else 0
            is_disturbed = chance.random() < (
                self.burst_lasts if is_disturbed else self.burst_starts
            )
            slowed = size * chance.uniform(0.7, 1) if is_disturbed else 0
            slowed += chance.uniform(0.03, 0.4) if chance.random() < self.outliers else 0
            slowed += min(chance.uniform(0, 1.2), 0.7) if chance.random() < self.shared else 0
            yield level - slowed + chance.gauss(0, self.noise)


MACHINES = {
    "Quiet": Machine(),
    "Drifts by 1% a turn": Machine(drift=0.01),
    "Wanders by 1% a turn": Machine(wander=0.01),
    "One step of 2 to 25%": Machine(has_step=True),
    "One turn in seven is 3 to 33% slow": Machine(outliers=0.15),
    "Bursts of up to 40%, a third of the time": Machine(burst_starts=0.2, burst_lasts=0.6),
    "Every other turn disturbed, at random": Machine(burst_starts=0.5, burst_lasts=0.5),
    "Noise of 0.9%, and the card is shared in 3 turns of 10": Machine(noise=0.009, shared=0.3),
    "Noise of 1.5%": Machine(noise=0.015),
    "Noise of 3%": Machine(noise=0.03),
}


def take_turns(machine: Machine, change: float, seed: str) -> tuple[Verdict, int]:
    """The verdict, and the pairs that it took."""
    speeds, gain = machine.speeds(random.Random(seed)), math.log1p(change)
    pairs: list[TurnPair] = []
    while True:
        first, second, base_first = next(speeds), next(speeds), base_goes_first(len(pairs))
        base, head = (first, second) if base_first else (second, first)
        pairs.append(TurnPair(base, head + gain, base_first))
        found = paired_change(pairs, LIMIT)
        if found.is_settled or len(pairs) == MOST_PAIRS:
            return found.verdict, len(pairs)


def cell(name: str, change: float, runs: int) -> str:
    ended = [take_turns(MACHINES[name], change, f"{name} {change} {run}") for run in range(runs)]
    counts = Counter(verdict for verdict, _ in ended)
    passed, failed = counts["unchanged"] + counts["better"], counts["confirmed"]
    shares = (f"{100 * count / runs:.1f}" for count in (passed, runs - passed - failed, failed))
    return f"{' / '.join(shares)} ({sum(pairs for _, pairs in ended) / runs:.1f})"


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| Machine | No change | 2% slower | 4% slower |\n|---|---|---|---|")
    for name in MACHINES:
        print(f"| {name} | {' | '.join(cell(name, c, runs) for c in (0, -0.02, -0.04))} |")
