"""Each deployment at its best point within the goals, and what its tokens cost."""

import random

import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.ranking.rank import rank
from infx_actions.measurements.ranking.runs import newest_rows
from infx_actions.planning.configs.prices import Prices
from infx_actions.planning.configs.runners import parse_runners
from infx_actions.planning.goals import parse_goals
from tests.measurements.evals.samples import measurements

GOAL = "p99_ttft<=2"


def point(config, conc, output, p99_ttft, **more):
    labels = {"hw": "h200", "infmax_model_prefix": "wren", "framework": "vllm", "precision": "fp8"}
    figures = {"tput_per_gpu": output * 2, "output_tput_per_gpu": output, "p99_ttft": p99_ttft}
    layout = {"isl": 1024, "osl": 1024, "tp": 1, "conc": conc}
    return labels | layout | figures | {"provenance": {"config": config}} | more


def ranked(rows, *keys, goals=(GOAL,), **prices):
    rankings = rank(measurements(*rows), parse_goals(goals), Prices(prices))
    return [tuple(map(each.get, keys)) for ranking in rankings for each in ranking.records()]


ROWS = [
    point("peaky", 8, 300, 1),
    point("peaky", 64, 900, 5),
    point("steady", 16, 400, 0.5, hw="b200"),
    point("steady", 32, 500, 1.5, hw="b200"),
    point("steady", 48, 450, 2, hw="b200"),
    point("slow", 1, 50, 3),
    point("slow", 8, 2000, 9),
    point("slower", 1, 5000, 4),
]


def test_each_deployment_stands_at_its_best_point_within_the_goals_in_any_order():
    for seed in range(5):
        rows = random.Random(seed).sample(ROWS, len(ROWS))
        assert ranked(rows, "rank", "config", "capacity", "conc", "p99_ttft", "missed_by") == [
            (1, "steady", 48, 32, 1.5, None),
            (2, "peaky", 8, 8, 1, None),
            (None, "slow", None, None, 3, 0.5),
            (None, "slower", None, None, 4, 1),
        ]


def test_cost_decides_only_if_all_have_a_price():
    keys = "config", "dollars_per_million_output_tokens"
    assert ranked(ROWS, *keys, h200=2.16, b200=9)[:2] == [
        ("peaky", pytest.approx(2)),
        ("steady", pytest.approx(5)),
    ]
    assert ranked(ROWS, *keys, h200=2.16)[:2] == [("steady", None), ("peaky", pytest.approx(2))]


def test_every_goal_must_be_met_and_one_that_was_not_measured_is_not():
    [(miss, missed_by)] = ranked(ROWS[:2], "miss", "missed_by", goals=[GOAL, "p99_tpot<=1"])
    assert (miss, missed_by) == ("at best, at conc 8, p99_tpot was not measured", None)


@pytest.mark.parametrize(
    "other",
    [{"infmax_model_prefix": "lark"}, {"isl": 8192}, {"params": {"shared-prefix": 512}}],
)
def test_other_models_and_workloads_are_ranked_apart(other):
    assert ranked([point("a", 1, 10, 1), point("b", 1, 20, 1, **other)], "rank") == [(1,), (1,)]


def test_repeats_count_as_their_middle():
    rows = [
        point("a", conc, output, ttft, repeat=repeat, joules_per_output_token=repeat)
        for conc, repeats in {
            8: [(100, 9), (900, 1), (110, 1)],
            16: [(200, 1), (200, 3), (200, 3)],
        }.items()
        for repeat, (output, ttft) in enumerate(repeats, 1)
    ]
    assert ranked(rows, "conc", "output_tput_per_gpu", "joules_per_output_token") == [(8, 110, 2)]


def test_rows_that_are_no_measurement_never_rank():
    failed = {"benchmark_outcome": {"completed": 10, "failed": 90}}
    rows = [
        point("made-up", 8, 9000, 1, synthetic=True),
        point("dead", 8, 9000, 1, **failed),
        point("real", 8, 100, 1),
        point("real", 16, 9000, 1, **failed),
    ]
    assert ranked(rows, "rank", "config", "conc", "failed_rows") == [
        (1, "real", 8, 1),
        (None, "made-up", 8, 0),
    ]


@pytest.mark.parametrize("counts", [{}, {"num_prefill_gpu": 12, "num_decode_gpu": 4}])
def test_a_disaggregated_deployment_pays_for_its_prefill_gpus(counts):
    layout = {"prefill_tp": 4, "prefill_num_workers": 3, "decode_tp": 4, "decode_num_workers": 1}
    row = point("a", 8, 1000, 1, is_multinode=True, decode_hw="b200", **layout, **counts)
    keys = "output_tput_per_gpu", "dollars_per_million_output_tokens"
    # 12 x $1 + 4 x $3.6 an hour, for 4,000 tokens a second.
    assert ranked([row], *keys, h200=1, b200=3.6) == [(250, pytest.approx(26.4 / 14.4))]
    assert ranked([row], *keys, h200=1) == [(250, None)]


def test_only_a_deployments_newest_run_counts_with_what_was_appended_to_it():
    origins = [Origin("1"), Origin("1"), Origin("2"), Origin("3", appends=True)]
    rows = [point("a", 64, 1, 1), point("b", 2, 1, 1, tp=2), *(point("a", c, 1, 1) for c in (8, 9))]
    dated = list(zip(origins, measurements(*rows), strict=True))
    for order in (dated, dated[::-1]):
        assert sorted(row.conc for _, row in newest_rows(order)) == [2, 8, 9]


def test_rows_that_each_have_their_own_time_are_one_run_until_a_point_comes_again():
    rows = measurements(*(point("a", conc, 1, 1) for conc in (4, 8, 64, 4, 8)))
    dated = [(Origin(f"2026-03-01T0{hour}:00:00Z"), row) for hour, row in enumerate(rows)]
    assert newest_rows(dated[:3]) == dated[:3]
    assert newest_rows(dated) == dated[3:]


def prices_of(hardware):
    labels = "{h200: [a, b], 'cluster:h200-lab': [a, b], any: [a, c], B200: [c], new: [a, d]}"
    text = f"labels: {labels}\nhardware: {hardware}\n"
    return Prices.stated(parse_runners(load_yaml(text.encode(), "runners.yaml")))


def test_a_label_has_its_own_price_or_the_one_that_all_its_runners_have():
    prices = prices_of(
        "{'cluster:h200-lab': {dollars-per-gpu-hour: 2, gpus-per-node: 8}, "
        "B200: {dollars-per-gpu-hour: 5}}"
    )
    labels = ("h200", "h200-lab", "a", "b200", "any", "new", "h100")
    assert [prices.of_label(label) for label in labels] == [2, 2, 2, 5, None, None, None]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("{dollars-per-gpu-hour: $2}", "number"),
        ("{dollars-per-gpu-hour: 0}", "dollars-per-gpu-hour"),
        ("{dollars-per-gpu-hour: .nan}", "dollars-per-gpu-hour"),
        ("{dollars-per-gpu-hour: 2, available-cpu-dram-mib: 9}", "gpus-per-node"),
    ],
)
def test_a_price_that_is_none_is_refused(record, cause):
    with pytest.raises(InputError, match=cause):
        prices_of(f"{{h200: {record}}}")
