import gzip
import json
import random
from collections import defaultdict
from itertools import permutations

import pytest

from infx_actions.core.settings import Settings
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from tests.measurements.evals.samples import benchmark, eval_scores, measurements, metadata
from tests.support.commands import infx, shared

SETTINGS = Settings()
CONCS = (4, 16, 64)


def curve(tp=4, concs=CONCS, **factors):
    """More users get more throughput, each more slowly. A factor is one, or one for each point."""
    rows = []
    for place, conc in enumerate(concs):
        figures = {"tput_per_gpu": 100 * conc**0.5, "median_intvty": 400 / conc**0.5}
        figures |= {"median_e2el": conc**0.5, "median_ttft": 0.1 * conc}
        for name, factor in factors.items():
            figures[name] *= factor[place] if isinstance(factor, tuple) else factor
        rows.append(benchmark(conc, tp=tp) | figures)
    return rows


def compared(rows, *runs, scope=CurveScope.WHOLE, appended=()):
    baseline = Baseline({})
    for day, run in enumerate(runs):
        baseline.add(Origin(f"{day:03}", appends=day in appended), measurements(*run))
    return compare(measurements(*rows), [], baseline, SETTINGS, scope)


@pytest.mark.parametrize(
    ("factors", "direction", "words"),
    [
        (
            {"tput_per_gpu": (0.91, 0.99, 1.01)},
            "unchanged",
            "Total throughput -1.0% ±3.3% over 3 points, within",
        ),
        ({"median_ttft": (5, 1.2, 0.3)}, "unchanged", "within noise"),
        ({"tput_per_gpu": 0.95}, "worse", "Total throughput -5.0% ±3.2% over 3 points."),
        ({"tput_per_gpu": (1, 0.75, 1)}, "worse", "Total throughput -25.0% ±7.5% at TP4 conc 16."),
        ({"median_intvty": 0.95}, "worse", "Interactivity -5.0%"),
        ({"median_e2el": 1.1}, "worse", "End-to-end latency +10.0%"),
        ({"median_ttft": 1.5}, "worse", "TTFT +50.0%"),
        ({"median_ttft": (30, 1, 1)}, "worse", "at TP4 conc 4."),
        ({"tput_per_gpu": 1.1}, "better", "Total throughput +10.0%"),
        (
            {"tput_per_gpu": 1.1, "median_ttft": 2},
            "mixed",
            "TTFT +100.0% ±57.3%, total throughput +10.0%",
        ),
        ({"tput_per_gpu": (0, 1, 1)}, "worse", "which failed now"),
    ],
)
def test_curves_and_single_points_are_judged_apart(factors, direction, words):
    found = compared(curve(**factors), curve())
    assert found.curves[0].direction == direction
    assert words in found.curves[0].sentence
    assert found.status == ("WARN" if direction in ("worse", "mixed") else "PASS")


def swept(seqs, **factors):
    return [row | {"params": {"seqs": seqs}} for row in curve(**factors)]


@pytest.mark.parametrize(
    ("at_64", "at_128", "direction", "ending"),
    [
        (1, 0.9, "worse", "+0.0% ±3.4%. Total throughput -10.0% ±3.0% with seqs=128."),
        (1.1, 0.9, "mixed", "with seqs=128 and total throughput +10.0% ±3.7% with seqs=64."),
        (0.9, 0.9, "worse", "throughput -10.0% ±3.0% over 6 points."),
        (1, (0.91, 0.99, 1), "unchanged", "within noise."),
    ],
)
def test_each_value_of_a_params_axis_is_judged(at_64, at_128, direction, ending):
    rows = swept(64, tput_per_gpu=at_64) + swept(128, tput_per_gpu=at_128)
    [found] = compared(rows, swept(64) + swept(128)).curves
    assert found.direction == direction
    assert ending in found.sentence


def test_no_baseline_and_made_up_numbers_never_pass():
    made_up = [row | {"synthetic": True} for row in curve()]
    other = [row | {"precision": "fp4"} for row in curve()]
    for rows, baseline in ((curve(), []), (curve(), other), (made_up, curve()), (curve(), made_up)):
        assert compared(rows, baseline).status == "N/A"


def test_one_wild_point_of_two_does_not_move_their_curve():
    assert compared(curve(concs=(4, 16), median_ttft=(5, 1)), curve(concs=(4, 16))).status == "PASS"


@pytest.mark.parametrize(
    ("factor", "direction"), [(0.8, "worse"), (1.02, "unchanged"), (1.3, "better")]
)
def test_another_topology_is_compared_at_equal_interactivity(factor, direction):
    (found,) = compared(curve(8, tput_per_gpu=factor), curve()).curves
    assert (found.direction, found.frontier_move.change) == (direction, pytest.approx(factor - 1))
    assert len(found.lost) == (3 if direction == "worse" else 0)


def test_a_point_is_lost_only_if_the_curve_is_replaced_and_does_not_cover_it():
    half, dominated = curve(concs=(4, 16)), curve(8, (16,), tput_per_gpu=0.5)
    (found,) = compared(half, curve() + dominated).curves
    assert ([m.conc for m in found.lost], [m.conc for m in found.dropped]) == ([64], [16])
    assert "does not cover the baseline's TP4 conc 64" in found.sentence
    for scope in (CurveScope.PART, CurveScope.APPENDED):
        assert compared(half, curve(), scope=scope).status == "PASS"


def test_a_curve_is_its_last_whole_sweep_and_what_was_appended():
    runs = (curve(concs=(1,)), curve(concs=(4, 16)), curve(concs=(64,)))
    assert sorted(m.conc for m in compared(curve(), *runs, appended=[2]).curves[0].baseline) == [
        *CONCS
    ]


def test_the_order_of_rows_and_runs_changes_nothing():
    chance = random.Random(7)
    runs = [curve(tput_per_gpu=tuple(chance.uniform(0.9, 1.1) for _ in CONCS)) for _ in range(9)]
    dated = [
        (Origin(str(day)), each) for day, run in enumerate(runs) for each in measurements(*run)
    ]
    rows, answers = measurements(*curve(tput_per_gpu=0.7)), set()
    for _ in range(10):
        baseline = Baseline({})
        for origin, each in chance.sample(dated, len(dated)):
            baseline.add(origin, [each])
        found = compare(chance.sample(rows, 3), [], baseline, SETTINGS, CurveScope.WHOLE)
        answers.add(json.dumps(found.to_json()))
    assert len(answers) == 1


@pytest.mark.parametrize(
    ("score", "more", "direction"),
    [
        (0.94, {"score_se": 0.006}, "unchanged"),
        (0.90, {"score_se": 0.006}, "worse"),
        (0.90, {"score_se": 0.03}, "unchanged"),
        (0.99, {"n_eff": 1319}, "better"),
        (0.50, {}, "not compared"),
    ],
)
def test_scores_are_judged_by_their_standard_errors(score, more, direction):
    baseline = Baseline({})
    baseline.add(Origin(), eval_scores(metadata(task="gsm8k", score=0.95, score_se=0.006)))
    new = eval_scores(metadata(task="gsm8k", score=score, **more))
    assert compare([], new, baseline, SETTINGS, CurveScope.WHOLE).scores[0].direction == direction


def test_a_confirmed_loss_exits_1_and_behind_the_gate_so_does_a_suspected_one(tmp_path):
    dated = [row | {"date": "2026-02-01"} for row in curve()]
    dated += [row | {"date": "2026-01-01"} for row in curve(tput_per_gpu=0.1)]
    slow = curve(tput_per_gpu=0.1)
    (tmp_path / "old.json").write_text(json.dumps(dated))
    arguments = ("results", "compare", "new.json", "--baseline", "old.json")
    (tmp_path / "new.json").write_text(json.dumps(slow + [row | {"repeat": 2} for row in slow]))
    done = infx(*arguments, cwd=tmp_path)
    assert (done.code, done.json["status"], done.json["measure-again"]) == (1, "FAIL", [])
    (tmp_path / "new.json").write_text(json.dumps(curve(8, (4,), tput_per_gpu=0.1) + slow))
    done = infx(*arguments, cwd=tmp_path)
    assert (done.code, done.json["status"], done.json["measure-again"]) == (0, "WARN", [1, 2, 3])
    move = done.json["curves"][0]["metrics"]["throughput"]
    assert (move["change"], move["direction"], move["verdict"]) == (-0.9, "worse", "suspected")
    (tmp_path / "infx.yaml").write_text("compare: {fail-on-regression: true}")
    done = infx(*arguments, cwd=tmp_path)
    assert (done.code, done.json["status"]) == (1, "WARN")
    assert infx("results", "compare", "new.json", cwd=tmp_path).json["status"] == "N/A"
    assert "gone.json" in infx(*arguments[:-1], "gone.json", cwd=tmp_path).stderr


def test_real_nights_without_a_change_pass_and_injected_losses_are_caught():
    nights = defaultdict(lambda: defaultdict(list))
    for row in json.loads(gzip.decompress(shared("data/nightlies/dsr1.json.gz").read_bytes())):
        if "2025-12-11" <= row["date"] <= "2025-12-15":
            deployment = tuple(
                row[key] for key in ("hw", "framework", "precision", "spec_decoding")
            )
            nights[deployment][row["date"]].append(row)
    # MI355X's throughput really moved by 25% and more until the 13th.
    pairs = [
        (old, new)
        for (gpu, *_), by_date in nights.items()
        for old, new in permutations(by_date.values(), 2)
        if gpu != "mi355x" or min(old[0]["date"], new[0]["date"]) >= "2025-12-13"
    ]
    pairs = [
        (old, new)
        for old, new in pairs
        if compared(new, old, scope=CurveScope.PART).status != "N/A"
    ]

    def warned(key, factor):
        changed = (([row | {key: row[key] * factor} for row in new], old) for old, new in pairs)
        return sum(
            compared(new, old, scope=CurveScope.PART).status == "WARN" for new, old in changed
        )

    counts = warned("tput_per_gpu", 1), warned("tput_per_gpu", 0.95), warned("median_ttft", 1.5)
    # In two pairs TTFT had fallen by a fifth on its own, which hides half of the injected rise.
    assert (len(pairs), counts) == (152, (0, 152, 150))


def test_a_change_beyond_its_uncertainty_is_not_called_noise():
    def said(factor):
        one = {"concs": (4,)}
        return compared(curve(**one, tput_per_gpu=factor), *[curve(**one)] * 3).curves[0].sentence

    assert said(0.91).endswith("over 1 point, within the limit of -10.0%.")
    assert said(0.98).endswith("over 1 point, within noise.")


def test_one_damaged_row_of_a_named_baseline_costs_only_itself(tmp_path):
    (tmp_path / "new.json").write_text(json.dumps(curve()))
    rows = [row | {"date": f"2026-01-0{day}"} for day in (1, 2) for row in curve()]

    def compared_with(*lines):
        (tmp_path / "old.jsonl").write_text("\n".join([*map(json.dumps, rows), *lines]))
        return infx("results", "compare", "new.json", "--baseline", "old.jsonl", cwd=tmp_path)

    undated = [json.dumps(row | {"date": "yesterday"}) for row in curve()]
    done = compared_with(undated[0], undated[1][:30], "7")
    assert (done.code, done.json["status"]) == (0, "PASS")
    assert [each["level"] for each in done.json["findings"]] == ["warning"] * 3
    # A whole run may be the newest one, and with many such lines the file is of another kind.
    for lines in (undated, ["{"] * 21):
        refused = compared_with(*lines)
        assert (refused.code, refused.stdout) == (1, "")
