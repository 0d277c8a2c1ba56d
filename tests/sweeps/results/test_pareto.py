import json
import random

import pytest

from infx_actions.core.settings import Settings
from infx_actions.sweeps.results.pareto import (
    CANONICAL,
    ThroughputCurve,
    judge_curve,
    pareto_verdicts,
)
from infx_actions.sweeps.results.settings import result_settings
from tests.measurements.evals.samples import benchmark, measurements, nested_agentic, write
from tests.support.commands import infx, shared

SETTINGS = result_settings(Settings())
RISING = [{"x": n, "y": n * 10} for n in range(1, 6)]


def verdict(points):
    return judge_curve(ThroughputCurve("curve", tuple(points)), 5)


@pytest.mark.parametrize(
    ("run", "status", "concs"),
    [("tp4_run", "WARN", [1, 4, 8]), ("tp8_run", "PASS", [4, 8, 16, 32, 48])],
)
def test_real_runs(tmp_path, run, status, concs):
    folder = shared(f"data/results/bench_agentic_nested/{run}")
    outcome = infx("results", "pareto", folder, cwd=tmp_path)
    (curve,) = outcome.json
    assert (outcome.code, curve["status"], curve["frontierPoints"]) == (0, status, len(concs))
    assert [point["conc"] for point in curve["frontier"]] == concs


def test_rows_without_latency_are_unverifiable(tmp_path):
    (curve,) = infx(
        "results", "pareto", shared("data/results/bench_agentic_flat"), cwd=tmp_path
    ).json
    assert (curve["status"], curve["invalidPoints"]) == ("WARN", 2)
    assert curve["reason"].startswith("Unverifiable")


def test_the_frontier_is_the_points_that_none_beats_in_any_order():
    rng = random.Random(4)
    for _ in range(300):
        places = [(rng.randint(1, 6), rng.randint(1, 6)) for _ in range(rng.randint(0, 12))]
        unbeaten = {(x, y) for x, y in places if not any(a <= x and b > y for a, b in places)}
        frontier = verdict({"x": x, "y": y} for x, y in places).frontier
        assert [(point["x"], point["y"]) for point in frontier] == sorted(unbeaten)


@pytest.mark.parametrize("value", [None, True, "9", 0, -1, float("nan"), float("inf"), 10**400])
def test_one_invalid_point_turns_a_pass_into_a_warning(value):
    assert verdict(RISING).status == "PASS"
    found = verdict([*RISING, {"x": 9, "y": value}])
    assert (found.status, found.invalid, len(found.frontier)) == ("WARN", 1, 5)


def test_the_canonical_flag_filters_after_the_frontier_is_found():
    points = [
        {"x": 1, "y": 9},
        {"x": 2, "y": 5, CANONICAL: True},
        {"x": 3, "y": 9, CANONICAL: True},
    ]
    assert [point["x"] for point in verdict(points).frontier] == [3]


@pytest.mark.parametrize(
    ("rows", "curves"),
    [
        ([benchmark(), benchmark(tp=4, image="other", hw="cluster:H200-cw")], 1),
        ([benchmark(framework="trtllm"), benchmark(framework="trt")], 1),
        ([nested_agentic(), nested_agentic(spec_decoding="mtp", kv_offloading="dram")], 1),
        ([nested_agentic(), benchmark(scenario_type="agentic-coding", p90_e2el=3)], 1),
        ([benchmark(), benchmark(spec_decoding="mtp")], 2),
        ([benchmark(), benchmark(isl=1024), nested_agentic()], 3),
        ([benchmark(), benchmark(precision="fp4"), benchmark(infmax_model_prefix="lark")], 3),
        ([benchmark(run_id=1), benchmark(run_id=2)], 2),
    ],
)
def test_curve_identity(rows, curves):
    verdicts = pareto_verdicts(measurements(*rows), SETTINGS)
    assert (len(verdicts), sum(each.invalid for each in verdicts)) == (curves, 0)


def test_the_helpers_form_on_standard_input(tmp_path):
    points = [{"x": 1, "y": 2, "note": float("nan")}, "junk"]
    curves = [{"key": "a", "points": RISING}, {"key": "b", "points": points}]
    outcome = infx("results", "pareto", "-", cwd=tmp_path, stdin=json.dumps(curves))
    assert (outcome.code, outcome.json[0]["frontier"]) == (0, RISING)
    assert {key: value for key, value in outcome.json[1].items() if key != "reason"} == {
        "key": "b",
        "status": "WARN",
        "measuredPoints": 2,
        "invalidPoints": 1,
        "frontierPoints": 1,
        "recommendedPoints": 5,
        "canonicalRestriction": False,
        "frontier": [{"x": 1, "y": 2, "note": None}],
    }


@pytest.mark.parametrize(
    "curves",
    [[], {}, [{"key": " ", "points": []}], [{"key": "a"}], [{"key": "a", "points": []}] * 2],
)
def test_malformed_curves_are_refused(tmp_path, curves):
    outcome = infx("results", "pareto", "-", cwd=tmp_path, stdin=json.dumps(curves))
    assert (outcome.code, outcome.stdout) == (1, "")


def test_a_damaged_file_fails_beside_the_verdicts(tmp_path):
    files = {
        "in/a.json": [benchmark()],
        "in/b.json": "{",
        "infx.yaml": "results: {frontier-points: 1}",
    }
    write(tmp_path, files)
    outcome = infx("results", "pareto", "in", cwd=tmp_path)
    assert (outcome.code, outcome.json[0]["status"]) == (1, "PASS")
    assert "in/b.json" in outcome.stderr
