"""How a share of the sweep's cost is spent on the suspects."""

import math
import random
from types import SimpleNamespace

from infx_actions.sweeps.again.suspects import Suspect, share_out


def suspects(*hours, takes_turns=True):
    return [Suspect(SimpleNamespace(id=n), each, takes_turns) for n, each in enumerate(hours)]


def test_a_small_sweep_can_still_settle_one_curve():
    assert share_out(suspects(1, 1, 1), 0.5, math.inf) == {0: 12, 1: 12, 2: 12}
    assert share_out(suspects(*[1] * 6), 0.5, math.inf) == {0: 8, 1: 7, 2: 7, 3: 7, 4: 7}
    assert share_out(suspects(*[1] * 4, takes_turns=False), 0.5, math.inf) == {0: 2, 1: 2, 2: 2}


def test_the_budget_is_never_passed():
    assert share_out(suspects(1), 100, 15) == {0: 7}
    assert share_out(suspects(1), 100, 11) == {}
    assert share_out(suspects(8, 1), 100, 14) == {1: 7}
    assert share_out(suspects(1), 100, -1) == {}


def test_what_is_granted_fits_and_is_enough_to_settle():
    chance = random.Random(25)
    for _ in range(200):
        found = suspects(*(chance.uniform(0.1, 3) for _ in range(chance.randint(1, 8))))
        allowance, budget = chance.uniform(0, 200), chance.uniform(0, 200)
        rounds = share_out(found, allowance, budget)
        spent = sum(found[place].hours_of_round * count for place, count in rounds.items())
        one_curve = 24 * sum(suspect.gpu_hours for suspect in found[:3])
        assert spent <= min(budget, max(allowance, one_curve)) + 1e-6
        assert all(7 <= count <= 12 for count in rounds.values())
