"""The rule that ends the turns, on made-up machines."""

import runpy
from collections import Counter

import pytest

from infx_actions.measurements.compare.paired import TurnPair, base_goes_first, paired_change
from tests.support.commands import ROOT

SIMULATION = runpy.run_path(str(ROOT / "scripts/simulate_turns.py"))
MACHINES = SIMULATION["MACHINES"]
WORST = "Every other turn disturbed, at random"


def outcomes(name, change, runs=60):
    ended = (SIMULATION["take_turns"](MACHINES[name], change, f"test {n}") for n in range(runs))
    return Counter(outcome for outcome, _ in ended)


def pairs_of(speeds, gain=0.0):
    """`speeds` are the machine's, one for each measurement."""
    pairs = []
    for place, (first, second) in enumerate(zip(speeds[::2], speeds[1::2], strict=True)):
        base, head = (first, second) if base_goes_first(place) else (second, first)
        pairs.append(TurnPair(base, head + gain, base_goes_first(place)))
    return pairs


@pytest.mark.parametrize("name", MACHINES)
def test_no_change_is_hardly_ever_confirmed_as_a_loss(name):
    assert outcomes(name, 0)["worse"] <= (2 if name == WORST or "Noise" in name else 0)


@pytest.mark.parametrize("name", [name for name in MACHINES if name != WORST])
def test_a_loss_of_four_percent_is_confirmed(name):
    found = outcomes(name, -0.04)
    assert found["worse"] >= 53
    assert found["unchanged"] + found["better"] <= 1


def test_a_loss_of_two_percent_is_seen_on_a_quiet_machine():
    assert outcomes("Quiet", -0.02)["worse"] >= 57


def test_a_gain_is_called_one():
    assert outcomes("Quiet", 0.05) == {"better": 60}


def test_a_steady_drift_leaves_the_estimate_exact():
    found = paired_change(pairs_of([-0.02 * place for place in range(10)], -0.03), 0.02)
    assert (found.outcome, found.gain) == ("worse", pytest.approx(-0.03))


def test_one_pair_settles_nothing_and_three_confirm_nothing():
    assert paired_change(pairs_of([0, 0]), 0.02).outcome == "unclear"
    assert paired_change(pairs_of([0] * 4), 0.02).outcome == "unchanged"
    assert paired_change(pairs_of([0] * 6, -0.7), 0.02).outcome == "unclear"
    assert paired_change(pairs_of([0] * 8, -0.7), 0.02).outcome == "worse"


def test_a_version_that_once_kept_up_was_only_disturbed():
    pairs = [TurnPair(0, -0.3, base_goes_first(place)) for place in range(5)]
    assert paired_change([*pairs, TurnPair(0, 0, True)], 0.02).outcome == "unclear"


def test_a_disturbed_base_does_not_clear_a_loss():
    assert paired_change(pairs_of([-0.3, 0, 0, 0], -0.04), 0.02).outcome == "unclear"


def test_a_large_gain_on_an_unsteady_machine_is_better_after_four_pairs():
    speeds = [0, 0.02, 0.03, 0, 0.01, 0.04, 0.02, 0]
    assert paired_change(pairs_of(speeds, 0.7), 0.02).outcome == "better"
    assert paired_change(pairs_of(speeds, -0.7), 0.02).outcome == "unclear"
