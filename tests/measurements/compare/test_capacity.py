"""A loss of capacity is a regression once it repeats. Noise at the edge of a goal is none."""

import random

import pytest

from infx_actions.measurements.compare.turns import with_turn
from tests.measurements.compare.test_compare import compared, curve


def sweep(slowness=1.0, concs=(4, 16, 32, 64), **more):
    """Its capacity is 34 users, over `slowness`. Only the goal's figure moves."""
    more = {"goals": ["p90_ttft<=2"]} | more
    return [
        row | {"p90_ttft": row["conc"] / 17 * slowness, "output_tput_per_gpu": row["conc"]} | more
        for row in curve(concs=concs)
    ]


def capacity(found):
    [change] = found.to_json()["capacities"]
    return found.status, change["before"], change["after"], change["verdict"]


def test_a_loss_is_suspected_and_names_the_point_that_settles_it():
    found = compared(sweep(1.2), sweep())
    assert capacity(found) == ("WARN", 32, 16, "suspected")
    assert [row.conc for row in found.measure_again] == [32]
    assert found.curves[0].sentence.startswith("Capacity fell from 32 to 16 users at TP4.")
    assert found.regressions


@pytest.mark.parametrize(
    ("repeats", "expected"),
    [
        ([1.2], ("FAIL", 32, 16, "confirmed")),
        ([0.9], ("PASS", 32, 32, "unchanged")),
        ([1.4], ("WARN", 32, 16, "noisy")),
        ([1.4, 1.3], ("FAIL", 32, 16, "confirmed")),
        ([1.4, 0.9], ("PASS", 32, 16, "cleared")),
        ([9, 2], ("FAIL", 32, 16, "confirmed")),
    ],
)
def test_repeats_settle_it(repeats, expected):
    again = [sweep(each, (32,), repeat=number)[0] for number, each in enumerate(repeats, 2)]
    assert capacity(compared(sweep(1.2) + again, sweep())) == expected


def test_slipping_over_the_edge_is_no_loss_and_slipping_back_no_gain():
    assert capacity(compared(sweep(1.07), sweep(1.05))) == ("PASS", 32, 16, "unchanged")
    assert capacity(compared(sweep(1.05), sweep(1.07))) == ("PASS", 16, 32, "unchanged")
    assert capacity(compared(sweep(0.5), sweep())) == ("PASS", 32, 64, "better")


def test_a_server_on_the_edge_of_its_goal_seldom_fails_by_chance():
    def night(chance, **more):
        return sweep(1.0625 * chance.lognormvariate(0, 0.1), (16, 32), **more)

    failures = 0
    for chance in map(random.Random, range(100)):
        past, rows = [night(chance) for _ in range(3)], night(chance)
        for repeat in (2, 3):
            rows += night(chance, repeat=repeat) if compared(rows, *past).measure_again else []
        failures += compared(rows, *past).status == "FAIL"
    assert failures <= 5


def test_searches_are_compared_though_their_probes_differ():
    search = {"conc_search": {"start": 1, "end": 256}}
    before = sweep(1, (1, 256, 33, 35), **search)
    assert capacity(compared(sweep(1, (34, 36), **search), before)) == ("PASS", 33, 34, "unchanged")
    slow = sweep(1.3, (33, 26, 27), **search) + sweep(1.3, (31, 25, 28), repeat=2, **search)
    assert capacity(compared(slow, before)) == ("FAIL", 33, 26, "confirmed")


@pytest.mark.parametrize(
    ("failed", "verdict"), [([64], None), ([20, 64], "suspected"), ([17, 20], "confirmed")]
)
def test_probes_that_fail_at_loads_which_the_baseline_served_are_a_loss(failed, verdict):
    now = sweep(1, (4, 16), conc_search={"start": 1, "end": 64, "failed": failed})
    assert capacity(compared(now, sweep()))[1:] == (32, 16, verdict)


def test_the_baseline_is_held_to_todays_goals():
    tighter = sweep(goals=["p90_ttft<=1"])
    assert capacity(compared(tighter, sweep(goals=[]))) == ("PASS", 16, 16, "unchanged")
    assert capacity(compared(tighter, curve(concs=(4, 16, 32, 64)))) == ("PASS", None, 16, None)


def test_a_load_that_was_not_tried_is_no_loss():
    assert capacity(compared(sweep(1, (4, 64)), sweep()))[1:] == (32, 4, None)


def test_neither_a_lucky_run_nor_a_merged_loss_is_held_against_the_next():
    for past in ([sweep(), sweep(), sweep(0.5)], [sweep(0.5), sweep(0.5), sweep()]):
        assert capacity(compared(sweep(), *past)) == ("PASS", 32, 32, "unchanged")


def test_a_retuned_deployment_answers_to_the_one_that_it_replaces():
    found = compared(sweep(1.2, params={"seqs": 8}), sweep(params={"seqs": 64}))
    assert capacity(found) == ("WARN", 32, 16, "suspected")


def test_turns_take_the_place_of_the_history():
    def turns(base):
        pairs = [(sweep(1.2, repeat=n), sweep(base, repeat=n)) for n in (1, 2, 3, 4)]
        return [with_turn(*two, True) for both in pairs for two in zip(*both, strict=True)]

    assert capacity(compared(turns(1.2), sweep())) == ("PASS", 16, 16, "unchanged")
    assert capacity(compared(turns(1), sweep(1.2))) == ("FAIL", 32, 16, "confirmed")
