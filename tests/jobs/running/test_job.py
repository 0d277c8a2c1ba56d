import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from infx_actions.jobs.running.variables import (
    additional_variables,
    row_variables,
    variable_findings,
)
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import AGENTIC, EVAL, multi, single, video
from tests.support.commands import STARTER, clean_environment, need
from tests.support.repository import Repository

SETTINGS = "dispatch:\n  result-wait-seconds: 0\n"
RESULT = """echo '{"ok": 1}' >"$RESULT_FILENAME.json"\n"""


def exported(row, fast=False):
    return row_variables(Job(row), "R", "fleet_01", fast) | additional_variables(Job(row))


def project(folder, launcher, settings="  post-process: []\n", **files):
    own = {"infx.yaml": SETTINGS + settings, "runners/launch_fleet.sh": launcher}
    return Repository.create(folder, own | files)


def run(repository, row, **env):
    env |= {"RUNNER_NAME": "fleet_01", "RUNNER_TEMP": repository.root / ".git"}
    return repository.infx("dispatch", "run", "--row", json.dumps(row), env=env)


def staged(done, kind):
    return sorted(Path(done.json[f"{kind}-path"]).iterdir())


def test_variables_of_a_single_node():
    expected = {
        "EXP_NAME": "wren_8k1k",
        "MODEL_PREFIX": "wren",
        "ISL": "8192",
        "MAX_MODEL_LEN": "9472",
        "DISAGG": "false",
        "RUN_EVAL": "false",
        "RUNNER_NAME": "fleet_01",
        "RUNNER_TYPE": "h200",
        "RESULT_FILENAME": "R",
        "ROUTER_METADATA": "",
        "RANDOM_RANGE_RATIO": "0.8",
        "SCENARIO_TYPE": "fixed-seq-len",
        "SCENARIO_SUBDIR": "fixed_seq_len/",
        "IS_AGENTIC": "0",
        "TP": "4",
        "PP_SIZE": "2",
        "DCP_SIZE": "1",
        "EP_SIZE": "1",
        "DP_ATTENTION": "false",
        "CONC": "4",
        "GPU_COUNT": "8",
        "AIPERF_EXPERIMENTAL_FAST": "0",
    }
    assert expected.items() <= exported(single(pp=2), fast=True).items()


def test_variables_of_an_agentic_job_on_several_nodes():
    row = multi(8, scenario=AGENTIC, settings=["A=b=c"], kv_offload_backend={"name": "hicache"})
    row |= {"srt-recipe": "a.yaml:base", "node-count": 3, "power": True}
    expected = {
        "ISL": "0",
        "MAX_MODEL_LEN": "0",
        "IS_AGENTIC": "1",
        "SCENARIO_SUBDIR": "agentic/",
        "KV_OFFLOAD_BACKEND": "hicache",
        "KV_OFFLOAD_BACKEND_METADATA": '{"name":"hicache"}',
        "TOTAL_CPU_DRAM_GB": "",
        "DURATION": "3600",
        "CONC": "8",
        "CONC_LIST": "8",
        "A": "b=c",
        "PREFILL_NUM_WORKERS": "2",
        "DECODE_EP": "8",
        "DECODE_DP_ATTN": "true",
        "EVAL_CONC": "",
        "DECODE_HARDWARE": "",
        "SRT_RECIPE": "a.yaml:base",
        "NODE_COUNT": "3",
        "POWER": "true",
        "AIPERF_EXPERIMENTAL_FAST": "1",
    }
    assert expected.items() <= exported(row, fast=True).items()
    assert exported(row | EVAL, fast=True)["AIPERF_EXPERIMENTAL_FAST"] == "0"


def test_eval_concurrencies():
    assert exported(multi(4, 16, eval_conc=16) | EVAL)["EVAL_CONC"] == "16"
    assert exported(multi(4, 16, eval_all_concs=True) | EVAL)["EVAL_CONC"] == "4 16"


@pytest.mark.parametrize(
    "setting",
    [
        *("PATH=/x", "BASH_ENV=x", "LD_PRELOAD=x", "GITHUB_ENV=x", "INFX_ROW=x", "MODEL=other"),
        *("RESULT_FILENAME=x", "NAME", "A B=c", "BASH_FUNC_x%%=y", "A=\0", "A=" + "x" * 131_072),
    ],
    ids=lambda setting: setting[:12],
)
def test_settings_that_cannot_be_exported_as_written_are_errors(setting):
    assert [f.level for f in variable_findings(Job(multi(settings=[setting])), [])] == ["error"]


def test_an_override_can_be_allowed_and_a_repeat_is_a_warning():
    row = multi(settings=["MODEL=other", "PRECISION=fp8", "A=1", "A=2"])
    assert [finding.level for finding in variable_findings(Job(row), ["MODEL"])] == ["warning"]
    assert (exported(row)["MODEL"], exported(row)["A"]) == ("other", "2")


def test_the_launcher_gets_secrets_but_no_input_or_token(tmp_path):
    repository = project(
        tmp_path, f"env >seen\n{RESULT}", "  post-process: []\n  variables: {A: b}"
    )
    private = ("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "INFX_X", "INPUT_X")
    done = run(repository, single(), HF_TOKEN="wanted", **dict.fromkeys(private, "private"))
    assert done.json["result-name"] == f"bmk_{done.json['result-filename']}"
    assert {"HF_TOKEN=wanted", "A=b"} < set(repository.read("seen").splitlines())
    assert "=private" not in repository.read("seen")


@pytest.mark.parametrize(
    ("launcher", "row", "message"),
    [
        ("true", single(), "ended without writing `wren_8k1k"),
        (f"{RESULT}exit 7", single(), "status 7"),
        ('echo "{" >"$RESULT_FILENAME.json"', single(), "not valid JSON"),
        ('echo "{}" >"$RESULT_FILENAME.json"', single(), "holds no result"),
        ("true", single() | EVAL, "`results*.json`"),
        ("echo {} >meta_env.json", single() | EVAL, "`results*.json`"),
        (RESULT, single(run_eval=True), "`results*.json`"),
    ],
)
def test_a_job_without_its_own_result_fails(tmp_path, launcher, row, message):
    stale = {"meta_env.json": "{}", "results_old.json": "{}"}
    done = run(project(tmp_path, launcher, **stale), row)
    assert done.code == 1
    assert message in done.stderr


def test_a_missing_launcher_or_post_processing_is_named(tmp_path):
    repository = project(tmp_path, RESULT, "")
    assert "no `utils/process_result.py`" in run(repository, single()).stderr
    repository.write({"utils/process_result.py": ""})
    assert "without writing `agg_" in run(repository, single()).stderr
    repository.write({"runners/launch_fleet.sh": None})
    assert "no `runners/launch_fleet.sh`" in run(repository, single()).stderr


def test_each_file_of_a_multi_node_job_is_post_processed(tmp_path):
    launcher = 'touch "$RESULT_FILENAME"_c{4_ctx_6_gen_2,16}.json'
    script = 'echo "{\\"gpus\\": [$PREFILL_GPUS, $DECODE_GPUS]}" >"agg_$RESULT_FILENAME.json"'
    repository = project(tmp_path, launcher, "  post-process: [sh, p.sh]", **{"p.sh": script})
    rows = [
        json.loads(path.read_text()) for path in staged(run(repository, multi(4, 16)), "result")
    ]
    assert rows == [{"gpus": [8, 8]}, {"gpus": [6, 2]}]


@pytest.mark.parametrize(
    ("row", "artifacts"),
    [
        (single(), {"result": "bmk_R", "logs": "server_logs_R"}),
        (multi(4, 8), {"result": "bmk_R"}),
        (single(1, AGENTIC), {"result": "bmk_agentic_R", "raw": "agentic_R"}),
        (video(1, 2), {"result": "bmk_video_R", "raw": "video_R"}),
        (single() | EVAL, {"eval": "eval_wren_8k1k_R", "logs": "eval_server_logs_R"}),
        (multi(4, 8, eval_all_concs=True, eval_suite="tools") | EVAL, {"eval": "eval_R"}),
    ],
)
def test_the_example_launcher_serves_every_shape_of_row(tmp_path, row, artifacts):
    repository = Repository.create(tmp_path, {"infx.yaml": (STARTER / "infx.yaml").read_text()})
    shutil.copytree(STARTER / "runners", tmp_path / "runners")
    done = run(repository, row)
    assert "SYNTHETIC" in done.stderr
    for kind, name in artifacts.items():
        assert done.json[f"{kind}-name"] == name.replace("R", done.json["result-filename"])
    written = [json.loads(path.read_text()) for path in staged(done, next(iter(artifacts)))]
    assert all(data["synthetic"] for data in written)
    assert written[0]["recipe_fingerprint"] == row["recipe-fingerprint"]


@pytest.mark.parametrize("start", ["", "trap '' INT;"], ids=["foreground", "background"])
def test_a_cancel_reaches_the_launchers_trap(tmp_path, start):
    project(
        tmp_path, f"trap 'touch trapped; exit 0' INT\n{RESULT}sh -c 'echo ready; exec sleep 60'"
    )
    command = [sys.executable, "-m", "infx_actions.dispatch", "run", "--row", json.dumps(single())]
    command = ["sh", "-c", f'{start} exec "$@"', "sh", *command]
    env = clean_environment(RUNNER_NAME="fleet_01", RUNNER_TEMP=tmp_path)
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True) as job:
        assert "ready\n" in iter(job.stderr.readline, "")
        job.send_signal(signal.SIGINT)
        assert "was cancelled" in job.stderr.read()
    assert job.returncode == 1
    assert (tmp_path / "trapped").exists()


def test_undeletable_files_are_named_even_if_the_cleanup_fails(tmp_path):
    files = {"logs/slurm_job-1/out.txt": "", "hidden/x": "", "mine/ok.txt": ""}
    repository = project(tmp_path, "", '  cleanup: ["false"]', **files)
    (tmp_path / "mine/empty").mkdir(0o555)
    (tmp_path / "mine/link").symlink_to(tmp_path / "hidden")
    (tmp_path / "logs").chmod(0o555)
    (tmp_path / "hidden").chmod(0o000)
    # Root may delete anything, unless it gives that power up.
    need(os.getuid() or shutil.which("setpriv"), "setpriv")
    drop = [] if os.getuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    command = [*drop, sys.executable, "-m", "infx_actions.dispatch", "finish"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True)
    for name in ("logs", "hidden"):
        (tmp_path / name).chmod(0o755)
    cleanup, *stuck = [finding["message"] for finding in json.loads(done.stdout)["findings"]]
    assert (done.returncode, len(stuck)) == (1, 2)
    assert "`false` failed" in cleanup
    assert f"`slurm_job-1` in `{tmp_path}/logs`" in " ".join(stuck)
    assert f"`{tmp_path}/hidden`" in " ".join(stuck)
    repository.write({"infx.yaml": "dispatch: {cleanup: [rm, -r, logs]}"})
    assert repository.infx("dispatch", "finish").json == {"findings": []}
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize("pattern", ["**.log", ".", "./a.log"])
def test_a_required_file_may_be_any_pattern(tmp_path, pattern):
    settings = f"  post-process: []\n  required-files: ['{pattern}']\n"
    assert run(project(tmp_path, f"{RESULT}touch a.log", settings), single()).code == 0


@pytest.mark.parametrize("name", ["..", "日志", "my logs"])
def test_an_artifacts_name_must_do_for_a_folder(tmp_path, name):
    settings = f"  artifacts: {{logs: {{name: '{name}'}}}}\n"
    done = run(project(tmp_path, RESULT, settings), single())
    assert (done.code, "infx.yaml:3" in done.stderr) == (1, True)


def test_an_artifact_whose_name_comes_out_empty_is_not_uploaded(tmp_path):
    settings = "  post-process: []\n  artifacts: {logs: {name: '{test-name}'}}\n"
    assert "logs-path" not in run(project(tmp_path, RESULT, settings), single()).json


def test_a_rule_applies_whatever_the_letter_case(tmp_path):
    settings = "  jobs: [{when: {framework: vLLM, runner: H200}, post-process: []}]\n"
    assert run(project(tmp_path, RESULT, settings), single()).code == 0
