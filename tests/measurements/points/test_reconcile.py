import gzip
import json
import random
from dataclasses import replace
from functools import partial

import pytest

from infx_actions.measurements.evals.metadata import deployment_fields
from infx_actions.measurements.points import reconcile
from infx_actions.planning.plan.file import benchmark_jobs, eval_jobs
from tests.measurements.evals.samples import (
    LIMITS,
    benchmark,
    eval_scores,
    measurements,
    metadata,
    nested_agentic,
    plan,
    planned,
    planned_agentic,
)
from tests.support.commands import shared


def reconcile_results(plan, rows):
    return reconcile.reconcile_benchmarks(plan, measurements(*rows), LIMITS)


def reconcile_evals(plan, rows, **settings):
    return reconcile.reconcile_evals(plan, eval_scores(*rows), replace(LIMITS, **settings))


def counts(coverage):
    parts = (coverage.found, coverage.missing, coverage.failed, coverage.unplanned)
    return tuple(map(len, parts))


def test_found_missing_failed_and_unplanned():
    wanted = plan([planned(conc=conc) for conc in (4, 8, 16)])
    coverage = reconcile_results(wanted, [benchmark(4), benchmark(8, None), benchmark(32)])
    assert counts(coverage) == (1, 1, 1, 1)
    assert [str(point) for point in coverage.missing] == ["wren fp8 h200 vllm 8k1k TP8 conc 16"]


def test_a_fingerprint_decides_where_both_sides_have_one():
    wanted = plan([planned(recipe_fingerprint="aa")])
    assert reconcile_results(wanted, [benchmark(recipe_fingerprint="aa", image="x")]).complete
    mislabelled = benchmark(recipe_fingerprint="aa", tp=1)
    assert counts(reconcile_results(wanted, [mislabelled])) == (0, 0, 1, 0)
    assert not reconcile_results(wanted, [benchmark(recipe_fingerprint="bb")]).complete
    assert not reconcile_results(wanted, [benchmark(8, recipe_fingerprint="aa")]).complete
    assert reconcile_results(wanted, [benchmark()]).complete
    assert reconcile_results(plan([planned()]), [benchmark(recipe_fingerprint="aa")]).complete


@pytest.mark.parametrize(
    "change",
    [
        {"tp": 4},
        {"pp": 2},
        {"dp_attention": "true"},
        {"hw": "b200"},
        {"image": "example/engine:2"},
        {"spec_decoding": "mtp"},
        {"isl": 1024},
        {"scenario_type": "agentic-coding"},
        {"infmax_model_prefix": "lark"},
    ],
)
def test_without_a_fingerprint_every_stated_field_must_agree(change):
    assert counts(reconcile_results(plan([planned()]), [benchmark(**change)])) == (0, 1, 0, 1)


def test_offload_and_cluster_tell_points_apart():
    dram = planned_agentic(kv_offloading="dram", kv_offload_backend={"name": "lmcache"})
    rows = [planned_agentic(kv_offloading="none"), dram, dram | {"runner": "cluster:h200-b"}]
    row = nested_agentic(hw="cluster:h200-b", kv_offloading="dram", kv_offload_backend="lmcache")
    assert [point.job.row for point in reconcile_results(plan(rows), [row]).missing] == rows[:2]


def test_a_good_rerun_makes_up_for_a_failure_and_identical_rows_are_one_point():
    rows = [benchmark(tput=0), benchmark()]
    assert counts(reconcile_results(plan([planned(), planned()]), rows)) == (1, 0, 0, 0)


def test_video_points_are_unchecked_until_one_leaves_a_row():
    fields = dict.fromkeys(("isl", "osl", "tp", "ep", "conc"))
    video = planned(scenario_type="video-generation", gpus=2, conc_list=[1, 2], **fields)
    coverage = reconcile_results(plan([video]), [])
    assert (coverage.complete, len(coverage.unchecked)) == (True, 2)
    row = {"hw": "h200", "model": "example/Wren", "conc": 1, "scenario_type": "video-generation"}
    assert [point.conc for point in reconcile_results(plan([video]), [row]).missing] == [2]


def launched(row, conc):
    """What a launcher records of a plan row."""
    fields = {
        "infmax_model_prefix": row["model-prefix"],
        "hw": row["runner"],
        "conc": conc,
        "is_multinode": "prefill" in row,
        "isl": str(row.get("isl", 0)),
        "osl": str(row.get("osl", 0)),
        "spec_decoding": row["spec-decoding"],
    } | {key: row[key] for key in ("model", "framework", "precision")}
    names = {"dp-attn": "dp_attention", "num-worker": "num_workers", "tp": "tp", "ep": "ep"}
    workers = {f"{role}_": row[role] for role in ("prefill", "decode") if role in row} or {"": row}
    for role, worker in workers.items():
        fields |= {role + name: worker[key] for key, name in names.items() if key in worker}
    return fields


def distinct(jobs, concs):
    apart = ("conc", "exp-name", "run-eval", "eval-only", "eval-conc", "eval-all-concs")
    return {
        (json.dumps({k: v for k, v in job.row.items() if k not in apart}), c): (job.row, c)
        for job in jobs
        for c in getattr(job, concs)
    }.values()


def test_in_real_plans_each_withheld_result_is_one_missing_point():
    rng = random.Random(4)
    cases = json.loads(gzip.decompress(shared("data/cases/plan.json.gz").read_bytes()))
    plans = [case["expected"] for case in cases if "expected" in case]
    assert len(plans) > 100
    for real in plans:
        stamped = rng.random() < 0.5
        benchmarks = [
            launched(row, conc)
            | {"tput_per_gpu": 1.0, "scenario_type": row.get("scenario-type")}
            | {"recipe_fingerprint": row.get("recipe-fingerprint") if stamped else ""}
            for row, conc in distinct(benchmark_jobs(real), "concurrencies")
        ]
        evals = [
            deployment_fields(launched(row, conc))
            | {"task": "gsm8k", "score": 1.0, "source": f"eval_{n}/results.json"}
            for n, (row, conc) in enumerate(distinct(eval_jobs(real), "eval_concurrencies"))
        ]
        for match, rows in ((reconcile_results, benchmarks), (reconcile_evals, evals)):
            kept = rng.sample(rows, max(len(rows) - rng.randint(0, 2), 0))
            assert counts(match(real, kept)) == (len(kept), len(rows) - len(kept), 0, 0)


def test_an_eval_whose_ep_and_attention_were_reset_matches_if_nothing_else_does():
    def score(**stated):
        return deployment_fields(metadata(**stated)) | {"task": "gsm8k", "score": 0.95}

    spread = planned(ep=8, dp_attn=True)
    reset = score(ep=1, dp_attention=False)
    assert counts(reconcile_evals(plan(evals=[spread]), [reset])) == (0, 1, 0, 1)
    lenient = partial(reconcile_evals, evals_reset_layout=True)
    assert counts(lenient(plan(evals=[spread]), [reset])) == (1, 0, 0, 0)
    for other in (score(ep=4), score(ep=1, dp_attention=True), score(ep=1, tp=4)):
        assert counts(lenient(plan(evals=[spread]), [other])) == (0, 1, 0, 1)
    both = lenient(plan(evals=[spread, planned()]), [reset])
    assert [str(point) for point in both.missing] == ["wren fp8 h200 vllm 8k1k TP8 EP8 DPA conc 64"]
    assert counts(reconcile_results(plan([spread]), [benchmark()])) == (0, 1, 0, 1)
