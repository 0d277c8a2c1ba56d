"""Reuse and sign-off count a point by the same rule as the job."""

import pytest

from infx_actions.pulls.reuse.coverage import compare
from infx_actions.sweeps.results.files import Results
from tests.measurements.evals.samples import LIMITS, benchmark, metadata, plan, planned


def gaps(wanted, *rows):
    results = Results(LIMITS)
    results.add(list(rows), "rows.json")
    return [(gap.state, gap.detail) for gap in compare(wanted, results, wanted).gaps]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"benchmark_outcome": {"completed": 49, "failed": 931}}, "931 of 980 requests failed"),
        ({"tp": 1}, "`tp` is 1, planned as 8"),
    ],
)
def test_a_result_that_is_no_measurement_is_a_gap(changes, words):
    wanted = plan([planned(recipe_fingerprint="aa")])
    assert gaps(wanted, benchmark(recipe_fingerprint="aa")) == []
    ((state, detail),) = gaps(wanted, benchmark(recipe_fingerprint="aa", **changes))
    assert (state, words in detail) == ("failed", True)


@pytest.mark.parametrize("total", [1319, None], ids=["ours", "inferencex"])
def test_an_eval_on_part_of_its_samples_is_a_gap(total):
    wanted, score = plan(evals=[planned()]), metadata(task="gsm8k", score=1.0, n_total=total)
    assert gaps(wanted, score | {"n_eff": 1319}) == []
    assert gaps(wanted, score | {"n_eff": 3}) == [
        ("failed", "`gsm8k` was scored on 3 of 1,319 samples.")
    ]


def test_a_gap_among_look_alikes_says_that_it_may_be_either():
    wanted = plan([planned(srt_recipe="a.yaml"), planned(srt_recipe="b.yaml")])
    ((_, detail),) = gaps(wanted, benchmark())
    assert "2 planned points look like" in detail
