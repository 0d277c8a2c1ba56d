import json

import pytest

from infx_actions.core.settings import Settings
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Deployment
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.validity import job_findings, seconds_given
from infx_actions.planning.job import Job
from tests.measurements.evals.samples import (
    LIMITS,
    benchmark,
    nested_agentic,
    planned,
    planned_agentic,
)
from tests.support.commands import shared

WORKER = {"num-worker": 1, "tp": 4, "ep": 4, "dp-attn": True}


def causes(row, *results, seconds=None, limits=LIMITS):
    files = {f"{n}.json": result for n, result in enumerate(results)}
    return [finding.cause for finding in job_findings(Job(row), files, limits, seconds)]


def multinode(decode_workers=1, make=planned, **changes):
    decode = WORKER | {"num-worker": decode_workers}
    fields = {"tp": None, "ep": None, "dp_attn": None, "conc": [64]} | changes
    return make(prefill=WORKER, decode=decode, **fields)


def accounted(profiled, errors, warm_up=20, in_warm_up=0):
    dropped = warm_up + errors - in_warm_up
    counts = {"total": profiled + dropped, "profiled": profiled, "dropped_total": dropped}
    counts |= {"warmup_dropped": warm_up, "error_dropped": errors}
    accounting = {f"records_{name}": count for name, count in counts.items()}
    return nested_agentic(num_requests_successful=profiled, request_accounting=accounting)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (benchmark(), []),
        (benchmark(tput=0), ["no-throughput"]),
        (benchmark(tput=None), ["no-throughput"]),
        (benchmark(tput=float("nan")), ["no-throughput"]),
        (benchmark(output_tput_per_gpu=0.0), ["no-output"]),
        (benchmark(benchmark_outcome={"status": "failed"}), ["calls-itself-failed"]),
        (benchmark(benchmark_outcome={"completed": 89, "failed": 11}), ["failed-requests"]),
        (benchmark(benchmark_outcome={"completed": 90, "failed": 10}), []),
        (benchmark(tp=1), ["contradicts-plan"]),
        (benchmark(spec_decoding="mtp"), ["contradicts-plan"]),
        (benchmark(hw="b200"), ["contradicts-plan"]),
        (benchmark(is_multinode=True), ["contradicts-plan"]),
        (benchmark(hw="cluster:H200-lab", image="/cache/engine.sqsh", model="/models/w"), []),
        (benchmark(8), ["no-result"]),
        ({"anything": 1}, []),
        ({"completed": 0, "num_prompts": 8}, ["no-requests"]),
        ({"completed": 4, "num_prompts": 8}, ["failed-requests"]),
        ({"completed": 4, "failed": 4}, ["failed-requests"]),
        ({"completed": 8, "total_output_tokens": 0}, ["no-output"]),
        ({"completed": 8, "total_token_throughput": 0.0}, ["no-throughput"]),
        ({"completed": 8, "precision": "float16", "duration_seconds": 3}, []),
    ],
)
def test_each_sign_of_a_fixed_length_result(result, expected):
    assert causes(planned(), result, seconds=3600) == expected


def test_failed_requests_leave_out_the_warm_up_and_the_message_gives_the_figures():
    row = planned_agentic()
    assert causes(row, accounted(663, 2, warm_up=1086)) == []
    assert causes(row, accounted(663, 200, warm_up=1086, in_warm_up=200)) == []
    (finding,) = job_findings(Job(row), {"r.json": accounted(49, 931)}, LIMITS, None)
    assert "931 of 980 requests failed (95.0%)" in finding.message
    lenient = measurement_settings(Settings({"measurement": {"max-failed-share": 0.96}}))
    assert causes(row, accounted(49, 931), limits=lenient) == []


def test_an_agentic_result_must_last_the_time_that_it_was_given():
    row, result = planned_agentic(duration=3600), nested_agentic(duration_seconds=1190)
    assert causes(row, result, seconds=seconds_given(Job(row), LIMITS, False)) == ["stopped-early"]
    assert causes(row, result, seconds=seconds_given(Job(row), LIMITS, True)) == []


def test_every_concurrency_needs_a_result():
    row = multinode(conc=[4, 16, 64])
    files = {f"r_conc4x16x64_{n}.json": {"max_concurrency": n} for n in (4, 128)}
    files["r_conc4x16x64_lab_conc16_gpus_8.json"] = {"total": 1}
    (finding,) = job_findings(Job(row), files, LIMITS, None)
    assert finding.message.startswith("Concurrency 64 has no result")
    assert causes(row, {"all": "three"}) == []


def test_the_labels_that_real_post_processing_writes_are_no_contradiction():
    roles = {"is_multinode": True, "tp": 8, "prefill_tp": 4, "prefill_dp_attention": "true"}
    without_gpus = {"decode_num_workers": 1, "decode_tp": 0, "decode_ep": 0}
    assert causes(multinode(), benchmark(**roles, **without_gpus)) == []
    assert causes(multinode(), benchmark(**roles, decode_tp=8)) == ["contradicts-plan"]
    assert causes(multinode(0), benchmark(**roles, decode_num_workers=0, decode_tp=1)) == []
    assert causes(multinode(0, disagg=True), benchmark(**roles, disagg=False)) == []
    assert causes(multinode(disagg=True), benchmark(**roles, disagg=False)) == ["contradicts-plan"]
    # An aggregated recipe says that it is single-node, and leaves EP and DP attention unset.
    aggregated = multinode(0, planned_agentic)
    assert causes(aggregated, nested_agentic(tp=4)) == []
    assert causes(aggregated, nested_agentic(tp=8)) == ["contradicts-plan"]
    assert causes(multinode(1, planned_agentic), nested_agentic(tp=4)) == ["contradicts-plan"]


def test_every_real_row_is_a_measurement():
    rows = []
    for path in shared("data/results").glob("bench_*/**/*.json"):
        value = json.loads(path.read_text())
        rows += value if isinstance(value, list) else [value]
    assert len(rows) > 100
    assert [row for row in rows if Measurement.parse(row, "", LIMITS).defects] == []


def test_keys_tell_dwdp_sizes_and_gpus_apart_but_not_clusters():
    def key(**changes):
        return Deployment.stated(benchmark(**changes), LIMITS).key(BASELINE_LABELS)

    assert key(dwdp_size=2) != key(dwdp_size=4)
    assert key(hw="rtx-4090") != key(hw="rtx-5090")
    assert key(hw="cluster:MI355X-amds") == key(hw="mi355x")
    assert key(pp=1, disagg=False, image="other") == key()
    assert Deployment.planned(Job(planned()), LIMITS).key(BASELINE_LABELS) == key()
