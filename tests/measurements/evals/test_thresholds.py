"""Scores without a threshold, and thresholds whose names are misspelt."""

import pytest

from infx_actions.measurements.evals.judge import judge
from infx_actions.measurements.evals.thresholds import parse_thresholds
from tests.measurements.evals.samples import eval_scores


def judged(text, value, *tasks):
    rows = ({"model_prefix": "wren", "task": task, "score": value} for task in tasks)
    return judge(eval_scores(*rows), parse_thresholds(text.encode(), "bars.yaml", None))


@pytest.mark.parametrize(
    ("text", "value", "status"),
    [
        ("default: {}", 0.16, "NOT JUDGED"),
        ("default: {}", 1, "NOT JUDGED"),
        ("default: {}", 0, "FAIL"),
        ("default: {gsm8k: 0}", 0, "PASS"),
        ("models: {lark: {gsm8k: 0.1}}", 0.16, "NOT JUDGED"),
    ],
)
def test_no_score_passes_by_a_bar_that_nobody_chose(text, value, status):
    judgement = judged(text, value, "gsm8k")
    assert [verdict.status for verdict in judgement.verdicts] == [status]
    assert judgement.passed == (status != "FAIL")


@pytest.mark.parametrize("name", ["GSM8K", "gms8k", "gsm-8k", "gsm8", "gsm8kk", "gsm9k", "sm8k"])
def test_a_misspelt_task_is_an_error_at_its_line_and_lowers_no_bar(name):
    text = f"default:\n  gsm8k: 0.85\nmodels:\n  wren:\n    {name}: 0.94\n"
    judgement = judged(text, 0.87, "gsm8k", "gsm8k")
    [slip] = (each for each in judgement.findings if each.rule == "misspelt-threshold")
    assert (slip.level, slip.file, slip.line) == ("error", "bars.yaml", 5)
    assert "Did you mean `gsm8k`?" in slip.message
    assert judgement.verdicts[0].status == "FAIL"


def test_a_slip_is_an_error_even_if_the_score_is_high():
    [slip] = judged("arc: 0.5\ngms8k: 0.5\n", 0.9, "gsm8k").findings
    assert (slip.rule, slip.line) == ("misspelt-threshold", 2)


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("gsm8k_cot: 0.99", ["gsm8k"]),
        ("aime24: 0.99", ["aime25"]),
        ("default: {mmlu: 0.5, mmmlu: 0.6}\nmodels: {wren: {mmmlu: 0.99}}", ["mmlu"]),
        ("mmmlu: 0.5", ["mmlu", "mmmlu"]),
        ("models: {lark: {gms8k: 0.99}}", ["gsm8k"]),
    ],
)
def test_another_task_or_model_is_no_slip(text, tasks):
    assert judged(text, 0.9, *tasks).passed
