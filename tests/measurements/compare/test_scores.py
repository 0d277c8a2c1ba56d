"""Eval scores against a baseline: under every filter, and wherever the eval has moved."""

import json

import pytest

from infx_actions.core.settings import Settings
from infx_actions.measurements.compare.scores import compare_scores
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.sweeps.results.tables import score_change_table
from tests.measurements.evals.samples import FLEXIBLE, STRICT, eval_scores, metadata, write
from tests.support.commands import infx


def row(strict, flexible=None, **labels):
    metrics = {STRICT: strict, FLEXIBLE: flexible or strict}
    scores = {"score": strict, "em_strict": strict, "em_flexible": metrics[FLEXIBLE]}
    return metadata(**labels) | scores | {"task": "gsm8k", "n_eff": 1319, "metrics": metrics}


def compared(new, *old):
    [found] = compare_scores(eval_scores(new), eval_scores(*old), compare_settings(Settings()))
    return found


@pytest.mark.parametrize(
    ("scores", "direction"),
    [
        ((0.19, 0.77), "unchanged"),
        ((0.11, 0.78), "worse"),
        ((0.20, 0.40), "worse"),
        ((0.35, 0.40), "worse"),
        ((0.35, 0.78), "better"),
    ],
)
def test_a_fall_under_any_filter_counts(scores, direction):
    assert compared(row(*scores), row(0.20, 0.78)).direction == direction


def test_the_filter_that_fell_is_the_one_shown():
    found = compared(row(0.2, 0.4), row(0.2, 0.78))
    assert found.sentence.startswith(f"-38.00 points in `{FLEXIBLE}`")
    assert score_change_table([found]).rows[0][:4] == ["worse", "40.00%", "78.00%", "-38.00"]


def test_a_row_of_inferencex_has_its_filters_under_other_names():
    assert compared(row(0.2, 0.4), row(0.2, 0.78) | {"metrics": None}).direction == "worse"


def test_the_baselines_own_error_widens_the_limit():
    new = row(0.90) | {"score_se": 0.005}
    errors = ({"score_se": error, "metrics": None, "em_flexible": None} for error in (0.005, 0.05))
    assert [compared(new, row(0.95) | each).direction for each in errors] == ["worse", "unchanged"]


@pytest.mark.parametrize(
    "moved",
    [{"conc": 128}, {"tp": 4}, {"dp_attention": True}, {"params": {"kv": "fp8"}}, {"isl": "1024"}],
)
def test_an_eval_that_moved_is_held_to_where_it_was(moved):
    assert compared(row(0.945, **moved), row(0.95)).direction == "unchanged"
    found = compared(row(0.86, **moved), row(0.95))
    assert found.direction == "worse" and f"against `{found.baseline}`" in found.sentence


@pytest.mark.parametrize(
    "other", [{"infmax_model_prefix": "lark", "model": "example/Lark"}, {"precision": "fp4"}]
)
def test_another_model_is_not_held_to_it(other):
    assert compared(row(0.86, **other), row(0.95)).direction == "not compared"


def test_the_same_layout_is_preferred_and_one_odd_score_decides_nothing():
    others = [row(0.95, tp=2), row(0.5, tp=4), row(0.94, tp=1)]
    assert compared(row(0.9, conc=8), *others, row(0.91)).baseline.score == 0.91
    assert compared(row(0.9, conc=8), *others).baseline.score == 0.94


@pytest.mark.parametrize(
    ("before", "status", "said"),
    [(None, "N/A", "not judged"), (0.17, "PASS", "no worse"), (0.6, "WARN", "below the baseline")],
)
def test_under_plain_only_a_baseline_judges_a_score_without_a_threshold(
    tmp_path, before, status, said
):
    files = {"infx.yaml": "profile: plain", "utils/evals/thresholds.yaml": "default: {}"}
    write(tmp_path, files | {"new.json": [row(0.16)], "old.json": json.dumps([row(before)])})
    options = ["--baseline", "old.json"] if before else []
    done = infx("results", "report", "new.json", *options, cwd=tmp_path)
    [answer] = (each for each in done.json["answers"] if each["question"] == "Accurate")
    assert answer["status"] == status and said in answer["reason"]
