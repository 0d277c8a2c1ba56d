import json
import os
import random
import shutil

import pytest

from infx_actions.github.runner import SUMMARY_BYTES
from infx_actions.measurements.evals.collect import collect
from infx_actions.measurements.evals.judge import judge
from infx_actions.measurements.evals.tables import eval_tables
from infx_actions.measurements.evals.thresholds import Thresholds
from tests.measurements.evals.samples import (
    LIMITS,
    NEW,
    OLD,
    metadata,
    plan,
    planned,
    planned_agentic,
    result,
    truncated,
    write,
)
from tests.support.commands import infx, shared


@pytest.mark.parametrize(
    ("file", "task", "name", "score", "samples", "rows"),
    [
        ("aime25_gsm8k_v0.4.12", "aime25", "em_strict", 0.0, 30, 2),
        ("arc_acc_v0.4.12", "arc_challenge", "accuracy", 0.25, 8, 1),
        ("gpqa_noversion_2025-02", "gpqa_diamond_cot_n_shot", "em_strict", 0.0, 198, 1),
        ("gsm8k_noversion_2025-02", "gsm8k_cot_llama", "em_strict", 0.7362, 1319, 1),
        ("gsm8k_v0.4.12", "gsm8k", "em_strict", 0.9517, 600, 1),
        ("humaneval_v0.4.12", "humaneval_instruct", "pass@1", 0.1037, 164, 1),
        ("ifeval_v0.4.12", "ifeval", "prompt_level_strict_acc", 0.8946, 541, 1),
        ("math_v0.4.9.2", "math_rephrased_full", "em_strict", 0.0004, 5000, 2),
        ("mmlu_pro_groups_v0.4.12", "mmlu_pro", "em_flexible", 0.8286, 700, 15),
    ],
)
def test_every_real_shape_gets_a_headline(work, file, task, name, score, samples, rows):
    work.job({})
    shutil.copy(shared(f"data/results/lm_eval/{file}.json"), work.root / "in/eval_a")
    found = {each.task: each.raw for each in collect(work.root / "in", LIMITS).scores}
    assert len(found) == rows
    assert None not in [row[key] for row in found.values() for key in ("score", "score_se")]
    row = found[task]
    assert (row["score_name"], round(row["score"], 4), row["n_eff"]) == (name, score, samples)


def test_bare_keys_and_a_stderr_of_text(work):
    work.job({NEW: {"results": {"arc": {"acc": 0.5, "acc_stderr": "N/A"}}, "versions": {}}})
    assert work.collect().code == 0
    assert [work.rows[0][key] for key in ("score", "score_name", "score_se")] == [
        0.5,
        "accuracy",
        None,
    ]


def test_metadata_that_leaves_out_the_hardware_is_a_warning(work):
    work.job({NEW: result()}, hw="")
    outcome = work.collect()
    assert (outcome.code, outcome.rules(), work.rows[0]["hw"]) == (0, ["eval-metadata"], "UNKNOWN")


def test_a_loss_is_not_a_score(work):
    data = result(task="lambada", scores={"perplexity,none": 3.4, "acc,none": 0.9})
    work.job({NEW: data | {"higher_is_better": {"lambada": {"perplexity": False, "acc": True}}}})
    assert (work.collect().code, work.rows[0]["metrics"]) == (0, {"acc,none": 0.9})


def vendor_result(**extra):
    data = result(task="tool_calls", result_format="inferencex-eval-v1", **extra)
    return {key: value for key, value in data.items() if key != "lm_eval_version"}


def test_a_vendor_suite_and_an_ordinary_eval_of_one_point_are_told_apart(work):
    wanted = plan(evals=[planned_agentic(eval_suite="tool_calls"), planned_agentic(eval_suite="")])
    work.job({NEW: vendor_result()}, isl="0", osl="0", eval_suite="tool_calls", disagg=False)
    assert work.collect(wanted).json["coverage"]["missing"] == [
        "wren fp8 h200 vllm agentic TP8 conc 64"
    ]
    assert (work.rows[0]["eval_suite"], work.rows[0]["disagg"]) == ("tool_calls", False)
    work.job({NEW: result()}, "eval_b", isl="0", osl="0", eval_suite="gsm8k")
    assert work.collect(wanted).code == 0


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        ({"integration_error": {"type": "Timeout", "message": "No reply"}}, "Timeout"),
        ({"integration_error": {"type": "Crash", "message": "Gone"}, "results": {}}, "Crash"),
        ({"samples": 0}, "InvalidEffectiveSampleCount"),
        ({"samples": None}, "InvalidEffectiveSampleCount"),
    ],
)
def test_a_harness_failure_is_a_failed_row(work, extra, kind):
    work.job({NEW: vendor_result(**extra)})
    outcome = work.collect(plan(evals=[planned()]))
    assert (outcome.code, len(outcome.json["coverage"]["failed"]), work.scores) == (1, 1, [None])
    assert work.rows[0]["integration_error"]["type"] == kind


def test_of_two_artifacts_for_one_point_the_newest_wins(work):
    work.job({NEW: result(0.97)})
    work.job({OLD: result(0.1)}, "eval_b")
    outcome = work.collect(plan(evals=[planned()]))
    assert (outcome.code, outcome.rules(), work.scores) == (0, ["rerun"], [0.97])


def test_two_planned_jobs_with_the_same_metadata_are_no_rerun(work):
    work.job({NEW: result(0.97)})
    work.job({OLD: result(0.1)}, "eval_b")
    outcome = work.collect(plan(evals=[planned(), planned(image="example/engine:2")]))
    assert (outcome.rules(), work.scores) == (["ambiguous-result"], [0.97, 0.1])


def test_a_batch_takes_the_last_rerun_of_each_concurrency(work):
    files = {f"{NEW[:-5]}_conc{end}.json": result(s) for end, s in (("16_2", 0.2), ("16_10", 0.9))}
    files[f"{OLD[:-5]}_conc64.json"] = result(0.8)
    work.job(files, eval_concs=[16, 64], completed_eval_concs=[16, 64], failed_eval_concs=[])
    assert work.collect().code == 0
    assert {row["conc"]: row["score"] for row in work.rows} == {16: 0.9, 64: 0.8}


def test_samples_logs_and_an_earlier_aggregate_are_left_alone(work):
    work.job({NEW: result(), "samples_gsm8k.json": "{", "samples_gsm8k.jsonl": "{"})
    others = {"eval_gpu_metrics_a/power.json": [1], "eval_results_all/agg_eval_all.json": [{}]}
    write(work.root / "in", others)
    assert (work.collect().rules(), work.scores) == ([], [0.95])


BATCH = {"eval_concs": [64], "completed_eval_concs": [], "failed_eval_concs": [64]}


@pytest.mark.parametrize(
    ("files", "changes"),
    [({}, {}), ({OLD: truncated(result())}, {}), ({}, BATCH), ({"meta_env.json": "{"}, {})],
    ids=["no-result", "damaged", "batch", "damaged-metadata"],
)
@pytest.mark.parametrize(("job_id", "code"), [("0a1b2c3d", 0), ("ffffffff", 1)])
def test_a_job_that_passes_on_another_runner_outlives_its_failure(
    work, files, changes, job_id, code
):
    work.job(files, "eval_wren_h200_01_0a1b2c3d", **changes)
    work.job({NEW: result()}, f"eval_wren_h200_00_{job_id}")
    done = work.collect(plan(evals=[planned()]))
    assert (done.code, work.scores) == (code, [0.95])
    assert "h200_01" in done.stderr


def test_an_earlier_pass_does_not_hide_a_damaged_rerun(work):
    work.job({OLD: result()}, "eval_wren_h200_01_0a1b2c3d")
    work.job({NEW: truncated(result())}, "eval_wren_h200_00_0a1b2c3d")
    assert (work.collect(plan(evals=[planned()])).code, work.collect().code) == (1, 1)


def test_a_damaged_plan_fails_and_costs_no_row(work):
    work.job({NEW: result()})
    assert (work.collect({"evals": 1}).code, work.scores) == (1, [0.95])


def test_the_summary_has_both_tables_sorted_by_number(work):
    for conc in (128, 16):
        work.job({NEW: result(0.9517)}, f"eval_{conc}", conc=conc)
    work.job({NEW: result(model_name="<b>|@x")}, "eval_m", is_multinode=True, decode_num_workers=0)
    work.collect()
    single, multi = work.summary.split("### Single-Node Eval Results")[1].split("### Multi-Node")
    assert single.index("| 16 |") < single.index("| 128 |")
    assert "95.17% ±0.88%" in single
    assert "&lt;b&gt;\\|@&#8203;x" in multi


def test_a_huge_summary_fits_and_keeps_a_share_of_each_part(work):
    tasks = {f"task{n}{'x' * 200}": {"acc,none": 0.5, "sample_len": 1} for n in range(4000)}
    counts = {task: {"original": 2, "effective": 1} for task in tasks}
    work.job({NEW: {"results": tasks, "n-samples": counts}})
    assert (work.collect().code, len(work.rows)) == (0, 4000)
    assert len(work.summary.encode()) <= SUMMARY_BYTES
    assert work.summary.count("Left out to fit GitHub's size limit") == 2


def test_outputs_name_the_file_only_if_it_has_rows(work):
    def outputs():
        path = work.root / f"output-{os.urandom(4).hex()}"
        infx("evals", "collect", "in", "all", cwd=work.root, env={"GITHUB_OUTPUT": path})
        return path.read_text().splitlines()

    assert outputs() == ["rows=0", "missing=0", "file="]
    work.job({NEW: result()})
    assert outputs() == ["rows=1", "missing=0", f"file={work.root.resolve()}/agg_eval_all.json"]


def test_no_value_anywhere_breaks_the_collector_or_passes_as_a_score(tmp_path):
    rng = random.Random(4)
    odd = [None, True, -1, 0, 10**400, float("nan"), "", "N/A", "\ud800", [], [[]], {}, {"a": {}}]

    def spoil(value):
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.8:
            spoil(value[key])
        else:
            value[key] = json.loads(json.dumps(rng.choice(odd)))

    for _ in range(600):
        data = result(date=1e9, model_name="m", group_subtasks={"all": ["gsm8k"]})
        files = {"meta_env.json": metadata(), "results.json": data}
        spoil(files[rng.choice(list(files))])
        write(tmp_path, files)
        found = collect(tmp_path, LIMITS)
        assert found.scores or any(finding.level == "error" for finding in found.findings)
        json.dumps([each.raw for each in found.scores], allow_nan=False)
        eval_tables(found.scores)
        for verdict in judge(found.scores, Thresholds({}, {}, 0.5)).verdicts:
            assert verdict.status == "FAIL" or verdict.score.score in (0.95, 0.96)
