"""Inputs that a careless collector drops or a careless gate passes, each through both."""

import json
import os

import pytest

from tests.measurements.evals.samples import (
    NEW,
    OLD,
    metadata,
    plan,
    planned,
    result,
    truncated,
    write,
)


@pytest.mark.parametrize("score", [float("nan"), float("inf"), 12.0, -0.1, None, "0.10", True])
def test_an_invalid_strict_score_fails_beside_a_good_flexible_one(work, score):
    work.job({NEW: result(strict=score)})
    work.job({NEW: result()}, "eval_b", conc=128)
    for outcome in (work.collect(), work.check()):
        assert (outcome.code, outcome.rules("error")) == (1, ["invalid-score"])
        assert f"eval_a/{NEW}" in outcome.stderr
    assert work.scores == [None, 0.95]
    assert work.rows[0]["integration_error"]["type"] == "InvalidPrimaryScore"
    assert work.rows[0]["infrastructure_success"] is False


def test_five_of_1319_samples_is_a_warning(work):
    work.job({NEW: result(samples=5)})
    for outcome in (work.collect(), work.check()):
        assert (outcome.code, outcome.rules()) == (0, ["partial-samples"])
        assert "5 of 1319" in work.summary


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "default: [",
        "- 0.9",
        "gsm8k: 94",
        "gsm8k: .nan",
        "gsm8k: '0.9'",
        "gsm8k: 0.9\ngsm8k: 0.1",
        "default: {gsm8k: 0.5}\nmodel: {wren: {gsm8k: 0.94}}",
    ],
)
def test_missing_or_broken_thresholds_do_not_lower_the_bar(work, content):
    work.job({NEW: result(0.86, 0.86)})
    assert set(work.check().rules()) == {"below-threshold"}
    (work.root / "thresholds.yaml").unlink()
    if content is not None:
        write(work.root, {"thresholds.yaml": content})
    outcome = work.check()
    assert outcome.code == 1
    assert {finding["file"] for finding in outcome.json["findings"]} == {"thresholds.yaml"}


def test_a_truncated_file_is_named_and_other_rows_are_written(work):
    work.job({NEW: truncated(result())})
    work.job({NEW: result()}, "eval_b", conc=128)
    for outcome in (work.collect(), work.check()):
        assert (outcome.code, outcome.rules()) == (1, ["json-syntax"])
        assert outcome.json["findings"][0]["file"] == f"in/eval_a/{NEW}"
    assert work.scores == [0.95]


def test_a_byte_order_mark_changes_nothing(work):
    files = {NEW: result(), "meta_env.json": metadata()}
    work.job({name: "\ufeff" + json.dumps(value) for name, value in files.items()})
    assert (work.collect().code, work.check().code, work.scores) == (0, 0, [0.95])


@pytest.mark.parametrize("damage", [truncated(result(0.5)), b""])
def test_a_damaged_rerun_does_not_bring_back_the_old_score(work, damage):
    work.job({OLD: result(), NEW: damage})
    assert (work.collect().code, work.check().code, work.rows) == (1, 1, [])


def test_a_damaged_rerun_in_another_artifact_does_not_either(work):
    work.job({OLD: result()})
    work.job({NEW: truncated(result(0.5))}, "eval_b")
    assert (work.collect().rules(), work.rows) == (["file-not-used", "json-syntax"], [])
    work.collect(plan(evals=[planned(), planned(image="example/engine:2")]))
    assert work.scores == [0.95]


def test_a_damaged_file_of_another_task_costs_no_good_row(work):
    work.job({OLD: result(), NEW: truncated(result(task="gpqa"))})
    assert (work.collect().code, work.scores) == (1, [0.95])


@pytest.mark.parametrize(
    ("old", "new", "dates"),
    [
        (OLD, NEW, (None, None)),
        # The rerun's runner is in an earlier time zone.
        (NEW, OLD, (1e9, 2e9)),
        ("results_z.json", "results_a.json", (1e9, 2e9)),
    ],
)
def test_the_recorded_time_beats_the_file_time(work, old, new, dates):
    work.job({old: result(0.1, date=dates[0]), new: result(0.97, date=dates[1])})
    os.utime(work.root / "in/eval_a" / new, (1, 1))
    for run in (work.collect, work.check):
        outcome = run()
        assert (outcome.code, outcome.rules()) == (0, ["rerun"])
        assert f"the newest is `in/eval_a/{new}`" in work.summary
    assert work.scores == [0.97]


def test_two_tasks_in_two_files_are_both_kept(work):
    work.job({OLD: result(0.2, task="gpqa"), NEW: result()})
    assert (work.collect().code, work.scores) == (0, [0.2, 0.95])
    assert work.check().rules("error") == ["below-threshold"]


@pytest.mark.parametrize("content", [truncated(metadata()), {}, [], metadata(conc="many")])
def test_damaged_metadata_fails_and_invents_no_row(work, content):
    work.job({NEW: result(), "meta_env.json": content})
    for outcome in (work.collect(), work.check(MODEL_PREFIX="wren")):
        assert outcome.code == 1
        assert "in/eval_a/meta_env.json:1: error" in outcome.stderr
        assert NEW in outcome.stderr
    assert work.rows == []


@pytest.mark.parametrize("layout", ["no metadata", "missing root", "empty folder"])
def test_no_usable_artifact_fails_if_evals_were_planned(work, layout):
    if layout == "no metadata":
        write(work.root, {f"in/eval_a/{NEW}": result(0.92)})
    elif layout == "empty folder":
        (work.root / "in").mkdir()
    unplanned = work.collect()
    assert (unplanned.code, len(unplanned.rules("warning")), work.rows) == (0, 1, [])
    assert work.collect(plan([planned()])).code == 0
    outcome = work.collect(plan(evals=[planned()]))
    assert outcome.code == 1
    assert "missing-result" in outcome.rules("error")
    assert work.check().code == 1


def test_deeper_nesting_is_collected(work):
    work.job({f"example__Wren/{NEW}": result()}, "download/eval_a")
    outcome = work.collect(plan(evals=[planned()]))
    assert (outcome.code, work.check().code, work.scores) == (0, 0, [0.95])


def test_null_hardware_costs_only_its_own_row(work):
    work.job({NEW: result()}, hw=None)
    work.job({NEW: result()}, "eval_b")
    outcome = work.collect()
    assert (outcome.code, outcome.rules("error")) == (1, ["eval-metadata"])
    assert [row["source"] for row in work.rows] == [f"in/eval_b/{NEW}"]


def test_accuracy_is_parsed_and_checked_beside_a_passing_task(work):
    work.job({OLD: result(task="arc", scores={"acc,none": 0.25}), NEW: result()})
    work.collect()
    assert (work.rows[0]["score"], work.rows[0]["score_name"]) == (0.25, "accuracy")
    assert work.check().rules("error") == ["below-threshold"]


@pytest.mark.parametrize("name", ["extract_abcd", "get-answer"])
def test_the_only_metric_is_the_headline(work, name):
    work.job({NEW: result(task="gpqa", scores={f"exact_match,{name}": 0.88})})
    assert (work.collect().code, work.check().code) == (0, 0)
    assert (work.scores, work.rows[0]["score_se"]) == ([0.88], 0.0088)


def test_a_failed_concurrency_of_a_batch_shows_as_missing(work):
    batch = {"eval_concs": [16, 64], "completed_eval_concs": [16], "failed_eval_concs": [64]}
    work.job({"results_conc16.json": result()}, **batch)
    for run in (work.collect, work.check):
        outcome = run()
        assert (outcome.code, outcome.rules()) == (1, ["missing-concurrency"])
        assert "Concurrency 64 failed" in work.summary
    assert [row["conc"] for row in work.rows] == [16]


def test_a_renamed_metric_fails(work):
    renamed = json.dumps(result()).replace('"exact_match,strict', '"em,strict')
    work.job({NEW: renamed})
    outcome = work.check()
    assert outcome.code == 1
    assert "`exact_match,strict-match` is missing" in outcome.stderr
