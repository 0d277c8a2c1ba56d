"""The rule that ends the turns, on made-up machines."""

import math
import random
import runpy
from collections import Counter

import pytest

from infx_actions.measurements.compare.turn_statistics import (
    TurnPair,
    base_goes_first,
    paired_change,
)
from tests.support.commands import ROOT

SIMULATION = runpy.run_path(str(ROOT / "scripts/simulate_turns.py"))
MACHINES = SIMULATION["MACHINES"]
WORST = ("Every other turn disturbed, at random", "Noise of 3%")


def verdicts(machine, change, runs=60):
    ended = (SIMULATION["take_turns"](machine, change, f"test {n}") for n in range(runs))
    return Counter(verdict for verdict, _ in ended)


def pairs_of(speeds, gain=0.0):
    """`speeds` are the machine's, one for each measurement."""
    pairs = []
    for place, (first, second) in enumerate(zip(speeds[::2], speeds[1::2], strict=True)):
        base, head = (first, second) if base_goes_first(place) else (second, first)
        pairs.append(TurnPair(base, head + gain, base_goes_first(place)))
    return pairs


def pairs_of_versions(bases, heads):
    both = enumerate(zip(bases, heads, strict=True))
    return [TurnPair(base, head, base_goes_first(place)) for place, (base, head) in both]


def said(pairs, **more):
    found = paired_change(pairs, 0.02, **more)
    return found.verdict, found.is_settled


@pytest.mark.parametrize("name", MACHINES)
def test_no_change_is_hardly_ever_confirmed_as_a_loss(name):
    assert verdicts(MACHINES[name], 0)["confirmed"] <= (2 if name in WORST else 0)


@pytest.mark.parametrize("name", [name for name in MACHINES if name not in WORST])
def test_a_loss_of_four_percent_is_confirmed(name):
    found = verdicts(MACHINES[name], -0.04)
    assert found["confirmed"] >= 55
    assert found["unchanged"] + found["better"] <= 1


def test_a_loss_of_two_percent_is_seen_on_a_quiet_machine():
    assert verdicts(MACHINES["Quiet"], -0.02)["confirmed"] >= 57


def test_a_gain_is_called_one():
    assert verdicts(MACHINES["Quiet"], 0.05) == {"better": 60}


def test_a_very_noisy_machine_is_said_to_be_and_still_shows_a_large_loss():
    machine = SIMULATION["Machine"](noise=0.1)
    assert verdicts(machine, 0)["noisy"] >= 42
    assert verdicts(machine, -0.3)["confirmed"] >= 56


def test_a_steady_drift_leaves_the_estimate_exact():
    found = paired_change(pairs_of([-0.02 * place for place in range(10)], -0.03), 0.02)
    assert (found.verdict, found.gain) == ("confirmed", pytest.approx(-0.03))


@pytest.mark.parametrize(
    ("pairs", "gain", "expected"),
    [
        (1, 0, ("early", False)),
        (2, 0, ("unchanged", True)),
        (3, -0.7, ("suspected", False)),
        (4, -0.7, ("confirmed", True)),
        (3, 0.7, ("better", False)),
        (4, 0.7, ("better", True)),
    ],
)
def test_too_few_pairs_are_not_called_noise(pairs, gain, expected):
    assert said(pairs_of([0] * 2 * pairs, gain)) == expected


def test_a_version_that_once_kept_up_was_only_disturbed():
    assert said(pairs_of_versions([0] * 8, [-0.3] * 7 + [0])) == ("noisy", False)


def test_a_disturbed_base_does_not_clear_a_loss():
    assert not paired_change(pairs_of([-0.3, 0, 0, 0], -0.04), 0.02).is_settled


def test_the_calm_halves_of_disturbed_pairs_pair_up():
    bases, heads = [0, -0.7, 0, -0.2, 0, -0.7, 0], [-0.7, 0, -0.4, 0, 0, 0, -0.7]
    pairs = pairs_of_versions(bases, [head - 0.04 for head in heads])
    found = paired_change(pairs, 0.02)
    assert (found.verdict, found.gain, found.set_aside) == (
        "confirmed",
        pytest.approx(-0.04),
        (3, 3),
    )
    assert said(pairs[:6]) != ("confirmed", True)


def test_a_real_card_that_another_process_shared_shows_its_true_change():
    """Tokens a second on an H200, with no change. Only one of the six pairs is whole."""
    bases, heads = (409, 582, 794, 460, 798, 408), (788, 808, 783, 802, 358, 799)
    found = paired_change(pairs_of_versions(map(math.log, bases), map(math.log, heads)), 0.02)
    assert abs(found.gain) < found.error < 0.04
    assert (found.set_aside, found.is_settled) == ((4, 1), False)


def test_a_change_that_is_slow_every_other_time_does_not_pass():
    assert said(pairs_of_versions([0] * 12, [0, -0.2] * 6)) == ("noisy", False)
    assert said(pairs_of_versions([0] * 12, [0, -0.2] * 6), must_clear=False) == ("noisy", False)


def test_one_disturbed_turn_of_the_base_does_not_excuse_a_change_that_is_mostly_slow():
    pairs = pairs_of_versions([-0.1] + [0] * 11, [-0.7, -0.7, 0] * 4)
    assert not any(paired_change(pairs[:count], 0.02).is_settled for count in range(1, 13))


def test_one_pair_that_is_left_does_not_pass_for_a_precise_one():
    assert paired_change(pairs_of_versions([0, 0.6], [0.1, 0.3]), 0.02).error > 0.2


def test_a_noisy_tail_holds_up_the_turns_only_while_it_looks_worse():
    speeds = [0, 0.2, 0.1, -0.1]
    assert said(pairs_of(speeds, -0.19), must_clear=False) == ("unchanged", True)
    assert said(pairs_of(speeds, -0.3), must_clear=False) == ("suspected", False)
    assert said(pairs_of(speeds, -0.19)) == ("early", False)


def test_any_figures_give_a_finite_answer():
    chance = random.Random(25)
    for _ in range(300):
        scale = chance.choice((0, 1e-9, 0.01, 1, 700))
        speeds = [chance.uniform(-scale, scale) for _ in range(2 * chance.randint(1, 14))]
        found = paired_change(pairs_of(speeds), chance.choice((1e-6, 0.02, 2)))
        assert math.isfinite(found.gain) and 0 < found.error < math.inf
