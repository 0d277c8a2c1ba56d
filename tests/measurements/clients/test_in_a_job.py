import json
from pathlib import Path
from unittest.mock import ANY

import pytest

from infx_actions.jobs.running.post_process import add_job_labels
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import EVAL, multi, single
from tests.measurements.clients import samples
from tests.support.repository import Repository

SETTINGS = "dispatch:\n  result-wait-seconds: 0\n  post-process: []\n  launcher: [bash, go.sh]\n"
ROW = {"hw": "h200", "model": "example/Wren", "conc": 4, "tput_per_gpu": 1.5}


def run(folder, row, written, settings="", name="$RESULT_FILENAME.json"):
    """Returns the outcome, and the JSON files that were set aside, by kind."""
    files = {"infx.yaml": SETTINGS + settings, "go.sh": f'cp written "{name}"'}
    repository = Repository.create(folder, files | {"written": json.dumps(written)})
    temp = repository.root / ".git"
    done = repository.infx("dispatch", "run", "--row", json.dumps(row), env={"RUNNER_TEMP": temp})
    kept = {}
    for path in sorted(Path(temp).glob("infx-job-*/*/*.json")):
        kept.setdefault(path.parent.name, []).append(json.loads(path.read_bytes()))
    return done, kept


def test_a_clients_file_becomes_a_row(tmp_path):
    done, kept = run(tmp_path, single(), samples.vllm(failed=0, synthetic=True))
    [row] = kept["result"]
    assert (done.code, row["tput_per_gpu"], row["synthetic"]) == (0, 250, True)


def test_one_file_can_hold_every_concurrency_and_its_name_the_gpus(tmp_path):
    written = samples.guidellm(2, 4, 8, errored=0)
    done, kept = run(tmp_path, multi(4, 8), written, name="${RESULT_FILENAME}_ctx_4_gen_1.json")
    assert [(row["conc"], row["tput_per_gpu"]) for row in kept["result"]] == [(4, 200), (8, 200)]
    assert "holds 3 runs" in done.stderr


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (samples.sglang(), "2 of 10 requests failed"),
        (samples.aiperf(request_count=None), "No request succeeded; 2 failed"),
        (samples.vllm(failed=0, output_throughput=0), "It generated no token"),
        (samples.vllm(max_concurrency=1), "the job is for 4"),
        (ROW | {"median_ttft": "12 ms"}, "At /median_ttft"),
    ],
)
def test_what_is_no_measurement_fails_and_is_kept(tmp_path, written, cause):
    done, kept = run(tmp_path, single(), written)
    assert (done.code, list(kept)) == (1, ["refused"])
    assert cause in done.stdout + done.stderr


def test_a_finished_row_gains_only_its_provenance(tmp_path):
    assert run(tmp_path, single(), ROW)[1] == {"result": [ROW | {"provenance": ANY}]}


def test_a_finished_row_gets_the_jobs_params(tmp_path):
    path = tmp_path / "R.json"
    path.write_text(json.dumps(ROW))
    add_job_labels(Job(single(params={"batch": 8})), [path])
    assert json.loads(path.read_bytes()) == ROW | {"params": {"batch": 8}}


@pytest.mark.parametrize(("settings", "code"), [("", 0), ("  require-rows: true\n", 1)])
def test_an_unknown_file_is_named(tmp_path, settings, code):
    done, _ = run(tmp_path, single(), {"speed": 3}, settings)
    assert done.code == code
    assert "is no result row" in done.stdout + done.stderr


def test_the_job_writes_the_metadata_that_an_eval_lacks(tmp_path):
    row = multi(4, 16, eval_all_concs=True) | EVAL
    _, kept = run(tmp_path, row, {}, name="results_1_conc16.json")
    metadata = kept["eval"][0]
    assert (metadata["infmax_model_prefix"], metadata["prefill_num_workers"]) == ("wren", 2)
    assert (metadata["completed_eval_concs"], metadata["failed_eval_concs"]) == ([16], [4])


def test_a_post_processor_cannot_drop_the_mark_of_made_up_numbers(tmp_path):
    files = {
        "infx.yaml": "dispatch: {launcher: [bash, go.sh], post-process: [bash, after.sh]}",
        "go.sh": """echo '{"synthetic": true}' > "$RESULT_FILENAME.json" """,
        "after.sh": f"""echo '{json.dumps(ROW)}' > "agg_$RESULT_FILENAME.json" """,
    }
    repository, env = Repository.create(tmp_path, files), {"RUNNER_TEMP": tmp_path / ".git"}
    assert repository.infx("dispatch", "run", "--row", json.dumps(single()), env=env).code == 0
    [kept] = tmp_path.glob(".git/infx-job-*/result/*.json")
    assert json.loads(kept.read_bytes()) == ROW | {"synthetic": True, "provenance": ANY}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (samples.vllm(failed=0), ""),
        (samples.vllm(failed=0, total_output_tokens=176), "22 tokens on average"),
        (samples.vllm(failed=0, max_concurrency=None, max_concurrent_requests=1), "more than 1"),
        (samples.aiperf(error_request_count=None, was_cancelled=True), "cancelled"),
        (samples.guidellm(), "2 of 10 requests failed"),
    ],
)
def test_a_post_processor_cannot_hide_what_the_client_said(tmp_path, written, cause):
    files = {
        "infx.yaml": "dispatch: {launcher: [bash, go.sh], post-process: [bash, after.sh]}",
        "go.sh": f"""echo '{json.dumps(written)}' > "$RESULT_FILENAME.json" """,
        "after.sh": f"""echo '{json.dumps(ROW)}' > "agg_$RESULT_FILENAME.json" """,
    }
    repository, env = Repository.create(tmp_path, files), {"RUNNER_TEMP": tmp_path / ".git"}
    done = repository.infx("dispatch", "run", "--row", json.dumps(single()), env=env)
    assert done.code == bool(cause)
    assert cause in done.stdout + done.stderr
