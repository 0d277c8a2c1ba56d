"""Jobs under InferenceX's two profiles, and the settings that change them."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.project import open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.running.launch import Launch
from infx_actions.jobs.running.post_process import role_gpus
from infx_actions.jobs.running.prepare import Placement, prepare_job
from infx_actions.jobs.running.settings import job_settings
from infx_actions.measurements.points.bundles import bundles_among
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import AGENTIC, EVAL, multi, single, video
from tests.jobs.dispatch.shaped import august, november
from tests.support.act_stand_in import uploaded_files
from tests.support.repository import Repository

AUGUST, NOVEMBER = "inferencex-august", "inferencex-november"
TRACE = "aiperf_artifacts/profile_export.jsonl"
ARCHIVE = "multinode_server_logs.tar.gz"
POINT = "R_conc4_gpus_16.json"
EVAL_FILES = {"meta_env.json", "results_1.json", "samples_1.jsonl"}
FACTS = RunFacts(pr_number=7, head_sha="h" * 40, checkout_sha="c" * 40)


class Ran(NamedTuple):
    error: str
    # The paths in each artifact, with R for the result's name.
    artifacts: dict
    folder: Path

    @property
    def seen(self):
        return json.loads((self.folder / "seen.json").read_text())


def prepared(root, files, row):
    Repository(root).write(files)
    project = open_project(WorkingTree(root))
    placement = Placement("fleet_01", root / project.folder, "55")
    return prepare_job(project, Job(row), "0123abcd", FACTS, placement)


@pytest.fixture
def run(tmp_path):
    def run(files, row, **environment):
        job = prepared(tmp_path / "checkout", files, row)
        (tmp_path / "staging").mkdir()
        pythons = {f"INFERENCEX_{use}_PYTHON": sys.executable for use in ("LAUNCH", "RESULTS")}
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            **pythons,
            **environment,
        }
        host = Host(open_project(WorkingTree(tmp_path / "checkout")))
        launch, error = Launch(job, environment, tmp_path / "staging", print, host), ""
        try:
            launch.run()
        except InfxError as raised:
            error = str(raised)
        found = {upload.name: uploaded_files(upload.patterns) for upload in launch.uploads()}
        artifacts = {
            name.replace(job.name, "R"): {path.replace(job.name, "R") for path in paths}
            for name, paths in found.items()
            if paths
        }
        return Ran(error, artifacts, job.folder)

    return run


@pytest.mark.parametrize(
    ("row", "artifacts"),
    [
        (
            single(),
            {
                "bmk_R": {"agg_R.json"},
                "server_logs_R": {"server.log"},
                "gpu_metrics_R": {"gpu_metrics.csv"},
                "power_audit_R": {
                    *("R.json", "agg_R.json", "power_validation_R.json", "gpu_metrics.csv")
                },
            },
        ),
        (
            single(4, AGENTIC),
            {
                "bmk_agentic_R": {"R.json"},
                "agentic_R": {TRACE},
                "server_logs_R": {"server.log"},
                "gpu_metrics_R": {"gpu_metrics.csv"},
            },
        ),
        (
            single() | EVAL,
            {
                "eval_wren_8k1k_R": {*EVAL_FILES, "a.traj"},
                "eval_server_logs_R": {"server.log"},
                "eval_gpu_metrics_R": {"gpu_metrics.csv"},
            },
        ),
        (
            multi(4),
            {
                "bmk_R": {f"agg_{POINT}"},
                "multinode_server_logs_R": {ARCHIVE},
                "power_audit_R": {
                    *(POINT, f"agg_{POINT}", f"power_validation_{POINT}", "LOGS/power/node0.csv")
                },
            },
        ),
        (
            multi(4, scenario=AGENTIC),
            {
                "bmk_agentic_R": {"R_conc4.json"},
                "agentic_R": {f"conc_4/{TRACE}"},
                "multinode_server_logs_R": {ARCHIVE},
            },
        ),
        (
            multi(4) | EVAL,
            {"eval_R": {*EVAL_FILES, "a.traj"}, "multinode_server_logs_R": {ARCHIVE}},
        ),
    ],
)
def test_augusts_artifacts(run, row, artifacts):
    ran = run(august(), row)
    assert (ran.error, ran.artifacts) == ("", artifacts)


@pytest.mark.parametrize(
    ("row", "artifacts"),
    [
        (single(), {"bmk_R", "server_logs_R", "power_audit_R", "job_event_R"}),
        (
            single(4, AGENTIC),
            {"bmk_agentic_R", "agentic_R", "server_logs_R", "power_audit_R", "job_event_R"},
        ),
        (multi(4, 8), {"bmk_R", "multinode_server_logs_R", "power_audit_R", "job_event_R"}),
        (
            single(eval_framework="vendor", eval_suite="tools") | EVAL,
            {
                "eval_R_vendor_tools_1",
                "eval_server_logs_R_vendor_tools",
                "job_event_R_vendor_tools",
            },
        ),
        (
            multi(4) | EVAL,
            {"eval_R_lm-eval__1", "multinode_server_logs_R_lm-eval_", "job_event_R_lm-eval_"},
        ),
        (
            video(1, 2),
            {f"h3-results-55-1-{'f' * 64}", "server_logs_R", "power_audit_R", "job_event_R"},
        ),
    ],
)
def test_novembers_artifacts(run, row, artifacts):
    ran = run(november(), row)
    assert (ran.error, set(ran.artifacts)) == ("", artifacts)


def test_november_launches_in_its_folder_with_what_is_sourced(run):
    ran = run(november(), multi(4, 8, settings=["KNOB=row"], power=True))
    assert (ran.folder / "calls").read_text() == "cleanup run "
    expected = {
        "GITHUB_WORKSPACE": str(ran.folder),
        "PYTHONPATH": str(ran.folder),
        "SOURCED": "all several",
        "KNOB": "row",
        "POWER": "1",
        "REQUIRE_POWER": "0",
        "EVAL_CONC": "8",
        "EVAL_FRAMEWORK": "lm-eval",
        "PREFILL_ADDITIONAL_SETTINGS": '["KNOB=row"]',
        "PR_NUMBER": "7",
        "SCENARIO_SUBDIR": "",
    }
    assert ran.folder.name == "inferencex-e2e"
    assert expected.items() <= ran.seen.items()
    assert len(ran.artifacts["bmk_R"]) == 2


def test_novembers_video_and_agentic_eval_variables(tmp_path):
    variables = prepared(tmp_path, november(), video(1, 2)).variables
    expected = {"H3_SPEC": "a.yaml", "H3_SET": "short", "VIDEO_GPUS": "2", "CONC": ""}
    expected |= {"VIDEO_CONC_LIST": "1 2", "SALLOC_TIME_LIMIT": "75", "GITHUB_HEAD_SHA": "h" * 40}
    assert expected.items() <= variables.items()
    row = multi(4, 8, scenario=AGENTIC, eval_conc=8, require_power=True) | EVAL
    variables = prepared(tmp_path, {}, row).variables
    assert [variables[name] for name in ("CONC", "CONC_LIST", "REQUIRE_POWER")] == ["8", "8", "0"]


@pytest.mark.parametrize(("writes", "passes"), [("", False), ("h3-results/a/clip", True)])
def test_an_earlier_jobs_bundle_is_not_this_ones(run, writes, passes):
    launcher = f"[sh, -c, 'touch {{RESULT_FILENAME}}.json {writes}']"
    settings = f"dispatch:\n  result-wait-seconds: 0\n  launcher: {launcher}\n"
    ran = run(
        november() | {"infx.yaml": settings, "inferencex-e2e/h3-results/a/clip": "old"}, video()
    )
    assert ("without writing `h3-results`" not in ran.error) == passes


def test_novembers_video_bundle_is_known_by_its_name(tmp_path):
    job = prepared(tmp_path, november(), video())
    name = job.variables["VIDEO_ARTIFACT_NAME"]
    assert bundles_among([name, f"server_logs_{job.name}"], job.limits) == [name]
    assert name.endswith(job.row["recipe-fingerprint"])


def test_without_uv_the_job_says_which_python_it_uses(run, capsys):
    ran = run(november(), single(), INFERENCEX_LAUNCH_PYTHON="")
    assert ran.error == ""
    assert "uv is not installed, so INFERENCEX_LAUNCH_PYTHON is" in capsys.readouterr().out


def test_uv_makes_the_interpreters(run, tmp_path):
    stub = f"""#!/bin/sh
echo "$@" >>'{tmp_path}/uv-calls'
for last; do :; done
[ "$2" != venv ] || {{ mkdir -p "$last/bin" && ln -s '{sys.executable}' "$last/bin/python"; }}
"""
    Repository(tmp_path).write({"bin/uv": stub})
    (tmp_path / "bin/uv").chmod(0o755)
    ran = run(
        november(), single(), INFERENCEX_LAUNCH_PYTHON="", PATH=f"{tmp_path}/bin:{os.defpath}"
    )
    made, installed = (tmp_path / "uv-calls").read_text().splitlines()
    assert "--python 3.12" in made
    assert installed.endswith(f"{ran.seen['INFERENCEX_LAUNCH_PYTHON']} -r pyproject.toml")


@pytest.mark.parametrize("files", [august(), november()], ids=["august", "november"])
@pytest.mark.parametrize("row", [single(), single(4, AGENTIC), multi(4, 8)])
def test_a_dead_job_fails_with_its_logs_and_publishes_no_row(run, files, row):
    ran = run(files, row, OUTCOME="dead")
    assert "No request succeeded" in ran.error
    assert "refused_R" in ran.artifacts
    assert any("server_logs_" in name for name in ran.artifacts)
    assert not any(name.startswith("bmk_") for name in ran.artifacts)


def test_a_concurrency_without_a_result_fails_the_job(run):
    files = august() | {"runners/launch_fleet.sh": "CONC_LIST=4 python3 utils/client.py"}
    assert "Concurrency 16 and 64 has no result" in run(files, multi(4, 16, 64)).error


def test_the_repositorys_own_validation_fails_the_job(run):
    assert "validate_agentic_result" in run(august(), single(4, AGENTIC), OUTCOME="invalid").error


def test_november_post_processes_after_a_crash_but_publishes_no_row(run):
    ran = run(november(), single(), OUTCOME="crash")
    assert "failed with status 1" in ran.error
    assert "agg_R.json" in ran.artifacts["power_audit_R"]
    assert "bmk_R" not in ran.artifacts


@pytest.mark.parametrize(("given", "stamp"), [("", "abc1234"), ("def5678", "def5678")])
def test_the_power_stamp_comes_from_the_input_or_else_the_file(run, given, stamp):
    settings = {"infx.yaml": f"dispatch: {{variables: {{POWER_PRODUCER_SHA: '{given}'}}}}"}
    ran = run(august() | settings, multi(4))
    row = json.loads(next(ran.folder.glob("agg_*.json")).read_text())
    assert (row["producer"], row["tput_per_gpu"]) == (stamp, 50)


@pytest.mark.parametrize(
    ("ending", "gpus"),
    [("_conc4", "8 8"), ("_conc4_gpus_24", "24 0"), ("_conc4_gpus_24_ctx_4_gen_20", "4 20")],
)
def test_gpu_counts_come_from_the_results_name(ending, gpus):
    assert " ".join(role_gpus(Job(multi()), ending).values()) == gpus


@pytest.mark.parametrize(
    ("profile", "row", "minutes"),
    [
        ("", multi(scenario=AGENTIC), 500),
        (AUGUST, single(), 500),
        (AUGUST, multi(), 480),
        (AUGUST, multi(scenario=AGENTIC) | EVAL, 780),
        (NOVEMBER, video(), 90),
        *(
            (
                NOVEMBER,
                single(
                    conc, AGENTIC, runner="cluster:h200-dgxc", model_prefix="dsv41flash",
                    framework="sglang",
                ),
                minutes,
            )
            for conc, minutes in ((63, 500), (64, 1470))
        ),
    ],
)  # fmt: skip
def test_minutes(profile, row, minutes):
    assert job_settings(Settings(profile=profile), Job(row)).timeout_minutes == minutes


def test_a_repository_without_a_profile_gets_nothing_of_inferencexs(tmp_path):
    job = prepared(tmp_path, {"infx.yaml": ""}, single())
    assert not job.settings.runner_cleanup
    assert job.settings.secrets == {"HF_TOKEN": "HF_TOKEN"}
    assert not [value for value in job.variables.values() if value.startswith("/")]


def test_the_settings_change_a_profile_for_one_kind_of_job(run):
    settings = """\
dispatch:
  variables: {HF_HUB_CACHE: /cache}
  traces: [results/**, "!results/**/*.jsonl"]
  jobs:
    - when: {scenario: agentic-coding, nodes: one}
      variables: {ONLY: here}
      artifacts:
        gpu-metrics: {files: []}
        events: {name: "events_{MODEL}_{RESULT_FILENAME}", files: [job_event.json]}
    - when: {nodes: several}
      variables: {ONLY: elsewhere}
"""
    ran = run(august() | {"infx.yaml": settings}, single(4, AGENTIC))
    assert [ran.seen[name] for name in ("HF_HUB_CACHE", "ONLY", "DURATION")] == [
        *("/cache", "here", "3600")
    ]
    assert ran.artifacts["agentic_R"] == {"aiperf_artifacts/inputs.json"}
    assert ran.artifacts["events_example-Wren_R"] == {"job_event.json"}
    assert "gpu_metrics_R" not in ran.artifacts


def test_a_written_post_processor_replaces_the_one_that_runs_once():
    settings = Settings({"dispatch": {"post-process": ["mine"]}}, profile=NOVEMBER)
    own = job_settings(settings, Job(multi()))
    assert (own.post_process, own.post_process_all) == (["mine"], [])


@pytest.mark.parametrize(
    ("artifacts", "message"),
    [
        ({"mine": {"files": ["a"]}}, "has files and no `name`"),
        (
            {"mine": {"name": "a_{RESULT_FILNAME}", "files": ["a"]}},
            "Did you mean `RESULT_FILENAME`",
        ),
        ({f"k{n}": {"name": f"a{n}", "files": ["a"]} for n in range(7)}, "the limit is 6"),
        ({"mine": {"name": "a", "files": ["!../a"]}}, "relative path"),
    ],
)
def test_an_artifact_that_cannot_be_uploaded_is_refused(tmp_path, artifacts, message):
    with pytest.raises(InputError, match=message):
        prepared(
            tmp_path, {"infx.yaml": json.dumps({"dispatch": {"artifacts": artifacts}})}, single()
        )
