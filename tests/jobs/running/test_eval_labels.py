"""Evals whose container was given only some of the job's variables."""

import json
from pathlib import Path

import pytest

from infx_actions.jobs.running.eval_labels import restore_labels
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import EVAL, multi, single
from tests.measurements.evals.samples import metadata, plan, result
from tests.support.repository import Repository

AUGUST = "profile: inferencex-august\n"
BLANK = {"recipe_fingerprint": "", "infmax_model_prefix": "unknown", "spec_decoding": ""}
THRESHOLDS = "default: {gsm8k: 0.9}\nmodels:\n  wren: {gsm8k: 0.91}\n  lark: {gsm8k: 0.94}\n"


@pytest.mark.parametrize(
    ("profile", "tp", "measured"), [(AUGUST, 4, 1), (AUGUST, 1, 0), ("", 4, 0)]
)
def test_only_what_a_profile_knows_to_be_lost_is_restored(tmp_path, profile, tp, measured):
    row = single(16, ep=4, dp_attn=True) | EVAL
    del row["recipe-fingerprint"]
    files = {
        "infx.yaml": profile,
        "runners/launch_fleet.sh": "cp container/* .",
        "container/meta_env.json": json.dumps(metadata(**BLANK, conc=16, tp=tp, ep=1)),
        "container/results_1.json": json.dumps(result(0.92, 0.92)),
        "utils/evals/thresholds.yaml": THRESHOLDS,
        "plan.json": json.dumps(plan(evals=[row])),
    }
    repository = Repository.create(tmp_path, files)
    runner = {"RUNNER_NAME": "fleet_01", "RUNNER_TEMP": tmp_path / ".git"}
    job = repository.infx("dispatch", "run", "--row", json.dumps(row), env=runner)
    assert ("infmax_model_prefix" in job.stderr) == bool(profile)
    uploaded = Path(job.json["eval-path"])

    # A model that is not known gets the highest bar.
    assert repository.infx("evals", "check", uploaded).code == (0 if profile else 1)
    collected = repository.infx("evals", "collect", uploaded, "all", "--plan", "plan.json")
    assert collected.json["coverage"]["measured"] == measured


@pytest.mark.parametrize(
    ("row", "stated", "restored"),
    [
        (
            single(ep=4, dp_attn=True),
            {"tp": 4, "ep": 1, "decode_ep": 1, "dp_attention": False, "prefill_num_workers": 1},
            {"ep": 4, "decode_ep": 4, "dp_attention": True},
        ),
        (
            multi(),
            {"tp": 1, "prefill_num_workers": 1, "prefill_ep": 1, "decode_ep": 1, "isl": "0"},
            {"tp": 4, "prefill_num_workers": 2, "decode_ep": 8, "isl": "8192"},
        ),
        (
            single(),
            {"hw": "unknown", "recipe_fingerprint": ""},
            {"hw": "h200", "recipe_fingerprint": "f" * 64},
        ),
        # A launcher that says it ran something else is believed.
        (single(), {"framework": "sglang", "tp": 2, "dp_attention": True, "isl": "1024"}, {}),
    ],
)
def test_only_defaults_give_way_to_the_plan(tmp_path, row, stated, restored):
    path = tmp_path / "meta_env.json"
    path.write_text(json.dumps(stated))
    assert sorted(restore_labels(path, Job(row), lost=list(stated))) == sorted(restored)
    assert json.loads(path.read_text()) == stated | restored


@pytest.mark.parametrize("text", ['{"conc": 16 64}', "[]", "", '{"conc": NaN, "tp": 1}'])
def test_a_damaged_file_is_uploaded_as_it_is(tmp_path, text):
    path = tmp_path / "meta_env.json"
    path.write_text(text)
    assert restore_labels(path, Job(single()), ["tp"]) == []
    assert path.read_text() == text
