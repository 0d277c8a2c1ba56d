"""The choice of probes. `pytest -s` prints the counts that the manual gives."""

import random
from statistics import mean

import pytest

from infx_actions.jobs.search.probes import FAILED
from infx_actions.planning.aim import MOST_PROBES
from tests.jobs.search.curves import bisection, cases, doubling, searched


def test_on_published_curves_it_needs_7_probes_at_most_and_usually_4_with_a_history():
    counts = {"doubling": [], "bisection": [], "cold": [], "with a history": []}
    for (start, end), load, earlier, capacity in cases():
        cold = searched(load, start, end)
        warm = searched(load, start, end, searched(earlier, start, end).loads)
        assert all(0.95 * capacity <= each.capacity <= capacity for each in (cold, warm))
        found = doubling(load, start, end), bisection(load, start - 1, end + 1)
        for own, count in zip(
            counts.values(), (*found, len(cold.loads), len(warm.loads)), strict=True
        ):
            own.append(count)
    for name, own in counts.items():
        shares = [f"{mean(count <= most for count in own):.1%} in {most}" for most in (4, 7)]
        print(
            f"{name}: {len(own)} searches, mean {mean(own):.2f}, most {max(own)}", *shares, sep=", "
        )
    doubled, bisected, cold, warm = counts.values()
    assert len(cold) > 2000 and max(cold) <= 7
    assert mean(warm) < 3 and mean(count <= 4 for count in warm) > 0.94
    assert mean(warm) < mean(cold) < mean(bisected) < mean(doubled)


@pytest.mark.parametrize(("start", "end"), [(1, 1), (1, 2), (4, 256), (1, 4096), (1, 1_000_000)])
def test_a_goal_that_every_load_meets_or_none(start, end):
    every = searched(lambda conc: 0.001 * conc**0.3, start, end)
    none = searched(lambda conc: 30 * conc**0.3, start, end)
    assert (every.capacity, none.capacity) == (end, None) and start in none.loads
    assert max(len(every.loads), len(none.loads)) <= (5 if end > 1000 else 3)


def test_any_rising_curve_from_any_history_ends_near_its_capacity():
    chance = random.Random(1)
    for _ in range(500):
        start = chance.choice([1, 4, 30])
        end = start * chance.choice([2, 16, 256])
        capacity, slope = chance.randint(start, end), chance.choice([0, 0.02, 0.5, 3])
        beyond = chance.choice([1.001, 1.3, 50, FAILED])
        earlier = {
            chance.randint(1, 9999): 10 ** chance.uniform(-3, 3) for _ in range(chance.randrange(4))
        }

        def load(conc, capacity=capacity, slope=slope, beyond=beyond):
            return (conc / capacity) ** slope * (beyond if conc > capacity else 1)

        probes = searched(load, start, end, earlier)
        assert 0.95 * capacity <= probes.capacity <= capacity and len(probes.loads) < MOST_PROBES


@pytest.mark.parametrize("outlier", [1, 2, 3])
def test_one_outlier_does_not_end_the_search_early(outlier):
    for capacity in range(8, 256, 7):
        calls = []

        def load(conc, capacity=capacity, calls=calls):
            calls.append(conc)
            return (conc / capacity) ** 0.7 * (4 if len(calls) == outlier else 1)

        probes = searched(load, 1, 256)
        assert probes.capacity >= 0.9 * capacity - 1 and len(calls) <= MOST_PROBES


def test_noise_at_the_edge_costs_no_more_than_the_noise():
    chance = random.Random(2)
    for capacity in range(20, 256):
        probes = searched(lambda c, at=capacity: c / at * chance.uniform(0.95, 1.05), 1, 256)
        assert 0.89 <= probes.capacity / capacity <= 1.06 and len(probes.loads) <= 8
