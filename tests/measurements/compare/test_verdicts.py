"""Suspected, then confirmed: against which level, with how much noise, and what cannot hide."""

import random
import re

import pytest

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.compare.levels import Sample, level_of
from infx_actions.measurements.compare.turn_statistics import base_goes_first
from infx_actions.measurements.compare.turns import with_turn
from infx_actions.sweeps.results.files import measurement_findings
from infx_actions.sweeps.results.pareto import curves_of
from infx_actions.sweeps.results.trend import trend_of
from tests.measurements.compare.test_compare import SETTINGS, compared, curve
from tests.measurements.evals.samples import measurements

WIDE = (4, 8, 16, 32, 64, 128)


def at(speed=1.0, concs=WIDE, tp=4, **more):
    return [row | more for row in curve(tp, concs, tput_per_gpu=speed)]


def runs(*speeds, **more):
    return [at(speed, **more) for speed in speeds]


def again(found, rows, number=2):
    """The rows of the points that a comparison names, as their repeat."""
    return [rows[place] | {"repeat": number} for place in found.to_json()["measure-again"]]


STEADY = runs(*[1] * 8)


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (0.9, 0.9, "FAIL"),
        (0.9, 1, "PASS"),
        (0.5, 1, "PASS"),
        (0.95, 0.978, "FAIL"),
        (0.95, 0.985, "PASS"),
    ],
)
def test_three_points_settle_a_curve(first, second, status):
    suspected = compared(at(first), *STEADY)
    assert (suspected.status, len(suspected.measure_again)) == ("WARN", 3)
    settled = compared(at(first) + again(suspected, at(second)), *STEADY)
    assert (settled.status, settled.measure_again) == (status, [])


def test_a_repeat_of_too_few_points_or_of_others_settles_nothing():
    slow = at((0.95, 0.95, 0.95, 0.95, 1, 1))
    for repeated in (at(repeat=2)[:2], at(repeat=2)[2:]):
        assert compared(slow + repeated, *STEADY).status == "WARN"


def test_a_point_that_lost_far_more_than_its_curve_is_not_cleared_with_it():
    slow = at((0.5, 0.6, 0.7, 0.95, 0.95, 0.95, 0.95, 0.4), concs=(*WIDE, 256, 512))
    assert len(compared(slow, at(concs=(*WIDE, 256, 512))).measure_again) == 4


def test_one_point_is_named_alone_and_must_lose_its_whole_limit_again():
    slow = at((1, 1, 0.7, 1, 1, 1))
    suspected = compared(slow, *STEADY)
    assert suspected.to_json()["measure-again"] == [2]
    statuses = [compared(slow + again(suspected, at(s)), *STEADY).status for s in (0.94, 0.96)]
    assert statuses == ["FAIL", "PASS"]


def test_a_dip_at_the_worst_points_does_not_clear_a_loss_at_the_others():
    concs = (*WIDE, 256, 512)
    first, true = at((0.92,) * 5 + (0.85,) * 3, concs), at((0.92,) * 5 + (1,) * 3, concs)
    suspected = compared(first, at(concs=concs))
    assert compared(first + again(suspected, true), at(concs=concs)).status == "FAIL"


@pytest.mark.parametrize(("third", "status"), [(0.6, "FAIL"), (1, "PASS")])
def test_a_loss_in_the_second_measurement_is_suspected(third, status):
    rows = at() + at(0.6, repeat=2)
    suspected = compared(rows, *STEADY)
    assert "-40.0%" in suspected.curves[0].sentence
    assert (suspected.status, len(suspected.measure_again)) == ("WARN", 3)
    assert compared(rows + again(suspected, at(third), 3), *STEADY).status == status


def repeated(*speeds, **more):
    return [row for n, speed in enumerate(speeds, 1) for row in at(speed, repeat=n, **more)]


def test_repeats_that_scatter_confirm_no_loss_and_no_gain_within_that():
    steady, scattered = repeated(1, 1, 1), repeated(0.9, 1.1, 1.3)
    assert compared(steady, scattered).curves[0].direction == "unclear"
    assert compared(scattered, steady).curves[0].direction == "unchanged"
    assert compared(repeated(0.3, 0.3, 0.3), scattered).status == "FAIL"
    assert compared(steady, repeated(1, 0.7, 1)).status == "PASS"


def test_two_slow_measurements_far_apart_ask_for_a_third():
    assert len(compared(repeated(0.6, 0.9), at()).measure_again) == 3


def test_no_change_on_a_machine_with_much_noise_is_rarely_confirmed():
    chance = random.Random(25)

    def noisy():
        speeds = (tuple(chance.gauss(1, 0.07) for _ in range(3)) for _ in range(3))
        return repeated(*speeds, concs=WIDE[:3])

    assert sum(compared(noisy(), noisy()).status == "FAIL" for _ in range(100)) <= 4


def test_of_three_measurements_the_middle_one_counts():
    def status(*speeds):
        rows = [row for n, speed in enumerate(speeds, 1) for row in at(speed, repeat=n)]
        return compared(rows, *STEADY).status

    assert [status(1, 0.9, 0.9), status(0.9, 1, 1), status(1, 1, 0.5)] == ["FAIL", "PASS", "PASS"]
    assert status(0.85, 1, 1.15) == status(0.85, 0.95, 1.05) == "WARN"


def test_a_point_that_fails_is_suspected_then_confirmed_or_cleared():
    broken = at((0, 1, 1, 1, 1, 1))
    suspected = compared(broken, at())
    assert (suspected.status, suspected.to_json()["measure-again"]) == ("WARN", [0])
    assert compared(broken + again(suspected, broken), at()).status == "FAIL"
    assert compared(broken + again(suspected, at()), at()).status == "PASS"


def test_a_noisy_machine_is_said_and_does_not_pass():
    chance = random.Random(1)
    found = compared(at(), *runs(*(chance.gauss(1, 0.12) for _ in range(20))))
    assert (found.status, found.curves[0].direction) == ("WARN", "unclear")
    assert "too noisy to tell" in found.sentence


@pytest.mark.parametrize(
    ("past", "level"),
    [
        ((1, 1, 1, 1.1), 1),
        ((1, 1, 1, 0.7), 1),
        ((1, 1, 1, 1, 1, 0.8, 0.8), 0.8),
        ((1, 1, 1, 0.8, 1.2), 1),
        ((1, 1.2, 1.5), 1.5),
        ((1, 1.005, 1.01, 1.015, 1.02, 1.025, 1.03), 1.02),
    ],
)
def test_the_level_is_the_middle_of_the_runs_since_the_last_step(past, level):
    [found] = compared(at(level), *runs(*past)).curves
    assert found.moves[0].change == pytest.approx(0)
    assert found.points[0].pair.baseline.throughput == pytest.approx(at(level)[0]["tput_per_gpu"])


@pytest.mark.parametrize(
    ("last", "level"),
    [
        (at(0.8) + at(0.8, repeat=2), 0.8),
        (at(0.8) + at(1, repeat=2), 1),
        (at(1.2, image="a/b:new"), 1.2),
        (at(0.8, image="a/b:new"), 1),
    ],
)
def test_one_run_is_a_step_if_it_repeated_or_gained_with_a_new_image(last, level):
    assert compared(at(level), *STEADY, last).curves[0].moves[0].change == pytest.approx(0)


def test_steps_are_found_and_are_no_noise():
    merits = [0, 0, 0.1, 0.1, 0.3, 0.3, 0.2, 0.2, 0.2]
    level = level_of([Sample((merit,)) for merit in merits], 0.03, 6)
    assert [(step.start, round(step.gain, 2)) for step in level.steps] == [
        (2, 0.1),
        (4, 0.2),
        (6, -0.1),
    ]
    assert level.noise == 0


def test_a_trend_marks_its_steps_and_not_its_outliers():
    baseline = Baseline({})
    for day, run in enumerate(runs(1, 1, 0.7, 1, 1.2, 1.2)):
        baseline.add(Origin(str(day)), measurements(*run))
    [found] = compare(measurements(*at()), [], baseline, SETTINGS, CurveScope.WHOLE).curves
    assert [run.origin.date for run in trend_of(found, baseline) if run.is_step] == ["4"]
    assert found.points[0].past.steps == {Origin("4"): pytest.approx(0.2)}


def test_noise_is_that_of_the_last_thirty_runs():
    def noise(wild, quiet):
        merits = [0.1 * (n % 2) for n in range(wild)] + [0] * quiet
        return level_of([Sample((merit,)) for merit in merits], 0.03, 6).noise

    assert (noise(60, 26), noise(60, 18), noise(5, 0), noise(6, 0)) == (0, 0.1, None, 0.1)


@pytest.mark.parametrize(
    ("past", "passes", "warns"),
    [
        ([1], 0.967, 0.963),
        ([1] * 8, 0.977, 0.974),
        ([1.02, 0.98] * 4 + [1] * 3, 0.967, 0.963),
    ],
    ids=["no history", "the floor", "the cap"],
)
def test_a_curves_limit_follows_its_noise_between_a_floor_and_a_cap(past, passes, warns):
    assert [compared(at(s), *runs(*past)).status for s in (passes, warns)] == ["PASS", "WARN"]


@pytest.mark.parametrize(("noise", "passes", "warns"), [(0, 0.96, 0.94), (0.03, 0.91, 0.89)])
def test_a_quiet_history_halves_a_points_limit(noise, passes, warns):
    past = runs(*[1 + noise, 1 - noise] * 4, 1, 1, 1, concs=(4,))
    statuses = [compared(at(speed, concs=(4,)), *past).status for speed in (passes, warns)]
    assert statuses == ["PASS", "WARN"]


def test_a_loss_at_high_load_does_not_hide_behind_gains_at_low_load():
    rows = at((1.05, 1.05, 0.91), WIDE[:3])
    assert compared(rows, *runs(*[1] * 8, concs=WIDE[:3])).curves[0].direction == "mixed"
    [found] = compared(rows, at(concs=WIDE[:3])).curves
    assert "The worst point is TP4 conc 16, with -9.0%" in found.sentence


@pytest.mark.parametrize("step", [0.97, 0.92, 0.78, 0.69])
def test_after_a_confirmed_step_no_figure_is_held_against_the_next_run(step):
    def at_speed(speed, **more):
        tails = {"p99_tpot": 0.01 / speed, "p99_ttft": 1 / speed}
        rows = curve(4, WIDE, tput_per_gpu=speed, median_ttft=1 / speed, median_e2el=1 / speed)
        return [row | tails | more for row in rows]

    past = [*[at_speed(1)] * 8, at_speed(step) + at_speed(step, repeat=2)]
    assert compared(at_speed(step), *past).status == "PASS"


def test_a_gain_within_its_uncertainty_is_not_called_better():
    past = runs(*[1.015, 0.985] * 4, 1, 1, 1)
    assert [compared(at(s), *past).curves[0].direction for s in (1.05, 1.1)] == [
        "unchanged",
        "better",
    ]


def test_a_steep_slide_is_no_step_and_a_dip_within_the_noise_is_no_slide():
    steep = level_of(
        [Sample((merit,)) for merit in [0] * 5 + [-0.02 * n for n in range(9)]], 0.03, 6
    )
    assert (steep.steps, steep.slide) == ((), pytest.approx(0.12))
    dip = [0.05, 0, 0.05, 0, 0.05, 0, 0.05, 0]
    assert level_of([Sample((merit,)) for merit in dip], 0.03, 6).slide == 0


def test_an_appended_point_replaces_none():
    rows = at(0.5, (4,), params={"a": 1})
    [found] = compared(rows, at(), scope=CurveScope.APPENDED).curves
    assert found.points[0].pair.baseline is None


def test_a_repeat_is_no_duplicate_and_is_on_its_curve_once():
    rows = measurements(
        *(row for n in (1, 2, 2) for row in at(1, (4,), repeat=n, recipe_fingerprint="f"))
    )
    assert [len(list(measurement_findings(rows[:count]))) for count in (2, 3)] == [0, 1]
    assert len(curves_of(rows[:2], {})[0].points) == 1


def test_many_small_losses_are_a_slide():
    past = runs(*(0.997**n for n in range(40)))
    found = compared(at(0.997**40), *past)
    assert (found.status, found.curves[0].moves[0].verdict) == ("WARN", "unchanged")
    assert (
        "after small steps over earlier runs: total throughput -10.8%" in found.curves[0].sentence
    )
    assert compared(at(), *past).status == "PASS"


@pytest.mark.parametrize(
    ("rows", "before", "words"),
    [
        (at() + at(0.94, (4, 8), 8), at() + at(1, (4, 8), 8), "-6.0% ±3.2% at TP8."),
        (at(0.7, (4,), params={"a": 1}), at(1, (4,)), "-30.0%"),
        (at(p99_ttft=10), at(p99_ttft=1), "P99 TTFT +900.0%"),
        (at(p99_tpot=1.2), at(p99_tpot=1), "P99 TPOT +20.0%"),
        (at(p99_itl=3), at(p99_itl=1), "P99 ITL +200.0%"),
        (at(p99_e2el=30), at(p99_e2el=20), "P99 end-to-end latency +50.0%"),
        (curve(8, tput_per_gpu=0.05, median_intvty=0.05), curve(), "At equal interactivity"),
        (at() + curve(2, tput_per_gpu=1.5), at() + curve(8, tput_per_gpu=2), "-25.0%"),
        (
            at(1.08, benchmark_outcome={"completed": 97, "failed": 3}),
            at(benchmark_outcome={"completed": 100, "failed": 0}),
            "3.0% of the requests failed, against 0.0% before",
        ),
    ],
    ids=["layout", "param", "ttft", "tpot", "itl", "e2el", "no overlap", "new layout", "failures"],
)
def test_no_loss_hides(rows, before, words):
    suspected = compared(rows, before, scope=CurveScope.PART)
    assert (suspected.status, words in suspected.curves[0].sentence) == ("WARN", True)
    assert compared(rows + again(suspected, rows), before, scope=CurveScope.PART).status == "FAIL"


def test_a_new_value_beside_the_old_one_and_a_trade_are_no_loss():
    assert compared(at() + at(0.5, params={"a": 1}), at()).status == "PASS"
    trade = curve(8, tput_per_gpu=10, median_intvty=0.1)
    assert compared(trade, curve(), scope=CurveScope.PART).status == "N/A"


def lengths(answer):
    return {"completed": 10, "total_input_tokens": 81920, "total_output_tokens": answer * 10}


def on(gpu):
    return {"provenance": {"devices": [{"model": gpu}]}}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ({"client": "guidellm"}, {"client": "aiperf"}, "was measured by guidellm, not aiperf"),
        (on("H100 PCIe"), on("H100 SXM"), "ran on H100 PCIe, not H100 SXM"),
        (lengths(1024), lengths(900), "had answers of 1,024 tokens, not 900"),
        ({"model": "a/Wren-8B"}, {"model": "a/Wren-70B"}, "is of the model wren-8b, not wren-70b"),
    ],
)
def test_unlike_results_are_left_out_with_the_reason(old, new, reason):
    for tp in (4, 8):
        found = compared(at(0.5, tp=tp, **new), at(**old))
        assert (found.status, found.sentence) == (
            "N/A",
            f"Nothing is compared: the baseline {reason}.",
        )
    assert compared(at(0.5, **new), at(0.5, **new), at(**old)).status == "PASS"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"client": "aiperf"}),
        (lengths(1024), lengths(980)),
        ({"model": "/models/served"}, {"model": "a/Wren-70B"}),
    ],
)
def test_what_is_unknown_or_near_is_compared(old, new):
    assert compared(at(0.5, **new), at(**old)).status == "WARN"


def test_another_offload_backend_is_another_point():
    old, new = ({"kv_offloading": "dram", "kv_offload_backend": name} for name in ("a", "b"))
    found = compared(at(0.5, **new) + at(**old), at(0.5, **new), at(**old), scope=CurveScope.PART)
    assert found.status == "PASS"


@pytest.mark.parametrize(("base", "status"), [(0.9, "PASS"), (1, "FAIL")])
def test_turns_with_the_base_take_the_place_of_the_history(base, status):
    suspected = compared(at(0.9), *STEADY)
    turns = [
        with_turn(head, old, base_first=number in (2, 5))
        for number in range(2, 6)
        for head, old in zip(
            again(suspected, at(0.9), number), again(suspected, at(base)), strict=True
        )
    ]
    assert compared(at(0.9) + turns, *STEADY).status == compared(turns).status == status


def in_turns(heads, bases, pairs=4):
    return [
        with_turn(head | {"repeat": pair + 1}, base, base_goes_first(pair))
        for pair in range(pairs)
        for head, base in zip(heads, bases, strict=True)
    ]


@pytest.mark.parametrize("figure", ["p99_tpot", "p99_e2el", "p99_itl", "p99_ttft", "median_ttft"])
def test_turns_confirm_the_least_loss_that_a_history_suspects(figure):
    before = at(**{figure: 1})
    losses = (at(**{figure: 1 + percent / 100}) for percent in range(1, 100))
    slow = next(rows for rows in losses if compared(rows, *[before] * 8).status == "WARN")
    assert compared(in_turns(slow, before)).status == "FAIL"


def test_in_turns_one_points_change_is_not_called_the_curves():
    found = compared(in_turns(at((1, 1, 1, 1, 1, 0.96)), at()))
    assert found.status == "FAIL"
    assert found.curves[0].sentence.startswith("At the median of 6 points, total throughput +0.0%")
    assert "at TP4 conc 128." in found.curves[0].sentence


@pytest.mark.parametrize(
    ("speed", "pairs", "status", "words"),
    [(0.5, 3, "WARN", "is suspected"), (1, 1, "WARN", "too few pairs"), (1.5, 2, "PASS", "better")],
)
def test_turns_that_end_early_say_what_they_have_seen(speed, pairs, status, words):
    found = compared(in_turns(at(speed), at(), pairs))
    assert (found.status, words in found.sentence) == (status, True)


def test_a_turn_is_never_held_against_the_history():
    """The machine is slow. Two witnesses equal their base, and the third has no base to meet."""
    slow = at(0.9)
    places = compared(slow, *STEADY).to_json()["measure-again"]
    turned = [slow[place] for place in places[:2]]
    rows = slow + [row | {"repeat": row["repeat"] + 1} for row in in_turns(turned, turned)]
    unsettled = compared(rows, *STEADY)
    assert len(unsettled.measure_again) == 1
    settled = compared(rows + again(unsettled, slow), *STEADY)
    assert settled.curves[0].moves[0].verdict == "cleared"


@pytest.mark.parametrize(("true", "status"), [(1, "PASS"), (0.9, "FAIL")])
def test_one_round_of_turns_settles_a_dip_of_two_layouts(true, status):
    slow, past = at(0.9) + at(0.9, tp=8), at() + at(tp=8)
    named = [slow[place] for place in compared(slow, past).to_json()["measure-again"]]
    assert (len(named), {row["tp"] for row in named}) == (3, {4, 8})
    heads = [at(true if row["tp"] == 8 else 1, (row["conc"],), row["tp"])[0] for row in named]
    bases = [at(1, (row["conc"],), row["tp"])[0] for row in named]
    turns = [row | {"repeat": row["repeat"] + 1} for row in in_turns(heads, bases)]
    assert compared(slow + turns, past).status == status


def test_a_very_wide_interval_is_shown_by_its_ends():
    found = compared(at(p99_ttft=10) + at(p99_ttft=100, repeat=2), at(p99_ttft=1))
    assert re.search(r"P99 TTFT \+[0-9.]+% \(-\d+% to \+\d+%\)", found.curves[0].sentence)


def followed(rows, measure, *past):
    """Measures again whatever is named. `measure` gives a point's row anew, from its first."""
    first = list(rows)
    for _ in range(10):
        found = compared(rows, *past)
        if not (places := found.to_json()["measure-again"]):
            return found, max(row.get("repeat", 1) for row in rows)
        for row in [rows[place] for place in places]:
            count = sum((each["tp"], each["conc"]) == (row["tp"], row["conc"]) for each in rows)
            rows = [*rows, measure(row) | {"repeat": count + 1}]
    raise AssertionError(f"It never settles: {first}")


@pytest.mark.parametrize("first", [0.92, 0.9])
def test_a_dip_of_the_whole_curve_does_not_clear_a_loss_in_one_layout(first):
    def true(row):
        return at(first if row["tp"] == 8 else 1, (row["conc"],), row["tp"])[0]

    rows = at(0.95 if first > 0.9 else 0.9) + at(first, WIDE[:3], 8)
    assert followed(rows, true, at() + at(1, WIDE[:3], 8))[0].status == "FAIL"


@pytest.mark.parametrize(
    ("speeds", "status"),
    [((0.7, 0, 0), "FAIL"), ((1, 0, 0), "FAIL"), ((1, 0), "WARN"), ((1, 0, 1), "PASS")],
)
def test_a_point_that_fails_when_it_is_repeated_is_settled(speeds, status):
    found = compared(repeated(*speeds, concs=(4,)), at(concs=(4,)))
    assert (found.status, len(found.measure_again)) == (status, len(speeds) == 2)


def test_whatever_is_named_settles_within_three_measurements_and_no_change_rarely_fails():
    statuses = []
    for seed in range(120):
        chance = random.Random(seed)
        concs, noise = WIDE[: chance.randint(1, 6)], chance.choice((0.01, 0.02, 0.03))

        def measure(row, chance=chance, noise=noise):
            return at(chance.gauss(1, noise), (row["conc"],), row["tp"])[0]

        points = at(concs=concs) + at(concs=concs, tp=8)
        rows, *past = ([*map(measure, points)] for _ in range(chance.choice((2, 9))))
        found, measurements_taken = followed(rows, measure, *past)
        assert measurements_taken <= 3
        statuses.append(found.status)
    assert statuses.count("FAIL") <= 5
