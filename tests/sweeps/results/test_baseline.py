import itertools

import pytest

from infx_actions.measurements.compare.pairs import ambiguity_findings, pair_with_baseline
from tests.measurements.evals.samples import (
    benchmark,
    eval_scores,
    measurements,
    metadata,
    nested_agentic,
)


@pytest.mark.parametrize(
    ("row", "old", "same"),
    [
        (benchmark(hw="cluster:h200-cw"), benchmark(image="older", pp=1), True),
        (nested_agentic(), benchmark(scenario_type="agentic-coding"), True),
        (nested_agentic(), nested_agentic(kv_offloading="dram"), False),
        (benchmark(), benchmark(precision="fp4"), False),
        (benchmark(), benchmark(framework="sglang"), False),
        (benchmark(), benchmark(spec_decoding="mtp"), False),
        (benchmark(), benchmark(infmax_model_prefix="lark"), False),
        (benchmark(), benchmark(isl=1024), False),
        (benchmark(), benchmark(8), False),
        (benchmark(), benchmark(ep=8), False),
        (benchmark(dwdp_size=2), benchmark(dwdp_size=4), False),
        (benchmark(hw="rtx-4090"), benchmark(hw="rtx-5090"), False),
        (benchmark(), benchmark(tput=None), False),
    ],
)
def test_which_baseline_result_is_the_same_point(row, old, same):
    (pair,) = pair_with_baseline(measurements(row), measurements(old))
    assert (pair.baseline is not None) is same


def test_a_score_pairs_only_with_its_own_task_and_precision():
    new, *others = eval_scores(
        metadata(task="gsm8k", score=0.9),
        metadata(task="gpqa", score=0.5),
        metadata(task="gsm8k", score=0.8, precision="fp4"),
        metadata(task="gsm8k", score=0.7),
    )
    assert pair_with_baseline([new], others)[0].baseline.score == 0.7


def test_look_alikes_pair_by_fingerprint_then_cluster_in_any_order():
    rows = [benchmark(tput=n, recipe_fingerprint=name) for n, name in enumerate("ab", 1)]
    rows.append(benchmark(tput=3, hw="h200-cw"))
    for old in itertools.permutations([*rows[:2], rows[2] | {"image": "older"}]):
        pairs = pair_with_baseline(measurements(*rows), measurements(*old))
        assert [pair.baseline.throughput for pair in pairs] == [1, 2, 3]


@pytest.mark.parametrize(("new", "old"), [(2, 2), (1, 2), (2, 1)])
def test_look_alikes_that_nothing_tells_apart_are_said_and_not_paired(new, old):
    rows = [benchmark(tput=100), benchmark(tput=900)]
    pairs = pair_with_baseline(measurements(*rows[:new]), measurements(*rows[:old]))
    assert [pair.baseline for pair in pairs] == [None] * new
    assert [finding.rule for finding in ambiguity_findings(pairs)] == ["ambiguous-baseline"] * new
