import pytest

from infx_actions.measurements.evals.judge import judge
from infx_actions.measurements.evals.thresholds import parse_thresholds
from tests.measurements.evals.samples import (
    FLEXIBLE,
    NEW,
    OLD,
    STRICT,
    THRESHOLDS,
    eval_scores,
    metadata,
    result,
    write,
)
from tests.support.commands import STARTER, infx, shared

BARS = parse_thresholds(THRESHOLDS.encode(), "thresholds.yaml", 0.85)


@pytest.mark.parametrize(
    ("prefix", "task", "value"),
    [("wren", "gsm8k", 0.94), ("lark", "gsm8k", 0.9), ("wren", "arc", 0.85), (None, "gsm8k", 0.94)],
)
def test_lookup_order(prefix, task, value):
    assert BARS.lookup(prefix, task).value == value


def test_a_flat_json_file_is_the_default_section():
    assert parse_thresholds(b'{"gsm8k": 0}', "t.json", 0.85).lookup("wren", "gsm8k").value == 0


def test_the_example_and_the_real_thresholds_are_read():
    for path, prefix, value in ((STARTER, "wren", 0.88), (shared("data/snapshot"), "glm5.1", 0.93)):
        data = (path / "utils/evals/thresholds.yaml").read_bytes()
        assert parse_thresholds(data, "t", 0.85).lookup(prefix, "gsm8k").value == value


@pytest.mark.parametrize(("strict", "flexible", "code"), [(0.94, 0.94, 0), (1, 0.9399, 1)])
def test_every_filter_must_reach_the_threshold(work, strict, flexible, code):
    work.job({NEW: result(strict, flexible)})
    assert work.check().code == code


def test_the_prefix_comes_from_the_flag_then_the_metadata_then_the_environment(work):
    work.job({NEW: result(0.92)})
    assert work.check(MODEL_PREFIX="lark").code == 1
    assert work.check("--model-prefix", "lark").code == 0
    (work.root / "in/eval_a/meta_env.json").unlink()
    assert work.check(MODEL_PREFIX="lark").code == 0
    assert work.check().rules() == ["below-threshold", "unknown-model"]


@pytest.mark.parametrize(
    ("requested", "completed", "files"),
    [
        ([16, 64], [16], [16]),
        ([16, 64], [16, 64], [16]),
        ([16], [16, 64], [16, 64]),
        ([16, 16], [16], [16]),
        ([16], [16], [16, 64]),
        ([], [], [16]),
    ],
)
def test_a_batch_needs_equal_sets_of_concurrencies(work, requested, completed, files):
    results = {f"results_conc{conc}.json": result() for conc in files}
    work.job(results, eval_concs=requested, completed_eval_concs=completed, failed_eval_concs=[])
    assert work.check().code == 1


def test_expected_concurrencies_catch_a_job_that_ran_fewer(work):
    work.job({NEW: result()})
    assert work.check("--expected-concs", "64").code == 0
    assert work.check("--expected-concs", "16 64").rules() == ["missing-concurrency"]
    assert work.check("--expected-concs", "many").code == 2


def test_a_subtask_without_a_threshold_is_judged_by_its_group(work):
    scores = {"all": 0.9, "easy": 1.0, "hard": 0.8}
    results = {task: {"acc,none": score} for task, score in scores.items()}
    work.job({NEW: {"results": results, "group_subtasks": {"all": ["easy", "hard"]}}})
    assert work.check().code == 0
    write(work.root, {"thresholds.yaml": "hard: 0.81"})
    assert work.check().rules("error") == ["below-threshold"]


def test_in_a_checkout_only_the_launchers_files_count(tmp_path):
    files = {
        ".git/HEAD": "",
        "infx.yaml": "evals: {thresholds: bars.yaml, fallback-threshold: 0.99}",
        "bars.yaml": "arc: 0.5",
        "meta_env.json": metadata(),
        f"tests/{NEW}": result(1, 1),
    }
    write(tmp_path, files)
    outcome = infx("evals", "check", ".", cwd=tmp_path)
    assert outcome.rules() == ["file-not-used", "no-results", "nothing-checked"]
    write(tmp_path, {NEW: result(1, 0.98)})
    assert infx("evals", "check", ".", cwd=tmp_path).rules("error") == ["below-threshold"]


def test_without_a_thresholds_file_the_check_fails(work):
    work.job({NEW: result()})
    assert infx("evals", "check", "in", cwd=work.root).rules() == ["missing-file"]
    outcome = infx("evals", "check", "in", "--format", "table", cwd=work.root)
    assert outcome.code == 1
    assert "95.00%" in outcome.stdout
    assert "default: {gsm8k: 0.9}" in outcome.stderr


@pytest.mark.parametrize(
    ("changes", "passed"),
    [
        ({}, True),
        ({"em_flexible": 0.93}, False),
        ({"em_flexible": float("nan")}, False),
        ({"score": None}, False),
        ({"score": 0.5}, False),
        ({"n_eff": 0}, False),
        ({"infrastructure_success": False}, False),
    ],
)
def test_rows_aggregated_by_inferencex_are_judged(changes, passed):
    row = {"model_prefix": "wren", "task": "gsm8k", "score": 0.95, "em_strict": 0.95, "n_eff": 9}
    assert judge(eval_scores(row | changes), BARS).passed is passed


def test_judging_nothing_fails():
    assert [finding.rule for finding in judge([], BARS).findings] == ["nothing-checked"]


def test_a_good_result_does_not_hide_a_bad_one_in_a_subfolder(work):
    work.job({NEW: result(), f"example__Wren/{OLD}": result(0.1, task="gpqa")})
    assert work.check(folder="in/eval_a").rules("error") == ["below-threshold"]


def test_without_metadata_two_models_are_no_reruns_and_no_point_is_invented(work):
    write(work.root / "in", {OLD: result(0.1, model_name="a"), NEW: result(model_name="b")})
    assert work.check().rules("error") == ["below-threshold"]
    assert "conc 0" not in work.summary


def test_concurrencies_that_the_metadata_does_not_list_are_no_reruns(work):
    work.job({"results_conc16.json": result(0.1, date=1), "results_conc64.json": result(date=2)})
    assert work.check().rules("error") == ["below-threshold", "eval-metadata"]


@pytest.mark.parametrize(
    ("left_out", "scores", "rules"),
    [
        ("filter_list", {STRICT: 0.95, FLEXIBLE: 0.96}, []),
        ("filter_list", {STRICT: 0.95, FLEXIBLE: 0.1}, ["below-threshold"]),
        ("metric_list", {STRICT: 0.95, FLEXIBLE: 0.96}, []),
        ("metric_list", {FLEXIBLE: 0.96}, ["invalid-score"]),
        ("", {STRICT: 0.95, FLEXIBLE: 0.96, "exact_match,maj@8": 0.1}, ["below-threshold"]),
    ],
)
def test_a_task_that_declares_only_part_of_its_scores(work, left_out, scores, rules):
    data = result() | {"results": {"gsm8k": scores}}
    data["configs"]["gsm8k"].pop(left_out, None)
    work.job({NEW: data})
    assert work.check().rules() == rules


@pytest.mark.parametrize(("value", "status"), [(0.94, "PASS"), (0.9399999, "FAIL")])
@pytest.mark.parametrize("prefix", ["wren", " Wren "])
def test_a_score_exactly_at_its_models_bar_passes(value, status, prefix):
    judgement = judge(eval_scores({"model_prefix": prefix, "task": "gsm8k", "score": value}), BARS)
    assert (judgement.verdicts[0].status, judgement.passed) == (status, status == "PASS")
