"""Engines in containers, with a stand-in for Docker."""

import json
import os

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.jobs.serving.containers import in_container
from infx_actions.planning.serving import Serving

BUILT_IN = {"dispatch": {"launcher": "built-in"}}
SCORES = {
    "lm_eval_version": "0.4.13",
    "results": {"gsm8k": {"exact_match,strict-match": 0.5}},
    "n-samples": {"gsm8k": {"original": 1319, "effective": 1319}},
}


def docker_run(folder, devices=(), serving=(), **variables):
    for device in devices:
        (folder / device).parent.mkdir(exist_ok=True)
        (folder / device).touch()
    environment = {"IMAGE": "engine:1", "MODEL": "org/m", "HF_HOME": f"{folder}/hf"} | variables
    config = Serving.from_json(dict(serving))
    command = in_container(["vllm", "serve"], config, environment, ["MY_KEY"], folder, folder)
    return " ".join(command.words)


def test_a_container_runs_as_this_user_with_what_the_config_names(tmp_path):
    (tmp_path / "templates").mkdir()
    serving = {"env": {"LEVEL": 2}, "mounts": ["templates:/t:ro"]}
    line = docker_run(tmp_path, serving=serving, MY_KEY="sesame", OTHER="x", MODEL=str(tmp_path))
    assert f"--user {os.getuid()}:{os.getgid()}" in line and (tmp_path / "hf").is_dir()
    assert "--env LEVEL=2" in line and "--env MY_KEY " in line
    assert "sesame" not in line and "OTHER" not in line
    assert f"--volume {tmp_path}/templates:/t:ro --volume {tmp_path}:{tmp_path}:ro" in line
    assert line.endswith("--entrypoint vllm -- engine:1 serve")


def test_a_missing_mount_is_refused_before_docker_makes_it_for_root(tmp_path):
    with pytest.raises(InfxError, match=r"There is no .*absent to mount"):
        docker_run(tmp_path, serving={"mounts": ["absent"]})


@pytest.mark.parametrize(
    ("devices", "is_amd"),
    [(["nvidiactl"], False), (["nvidiactl", "kfd"], False), (["kfd", "dri/renderD128"], True)],
)
def test_the_machines_devices_choose_the_vendor(tmp_path, devices, is_amd):
    line = docker_run(tmp_path, devices, GPUS="device=1")
    amd = f"--device {tmp_path}/kfd --device {tmp_path}/dri --group-add {os.getgid()}"
    assert (amd in line, "--gpus device=1" in line) == (is_amd, not is_amd)


def test_an_eval_runs_in_a_container_that_is_then_removed(lab):
    lab.add_docker()
    lab.add_tool("lm_eval", f"echo '{json.dumps(SCORES)}' >results_1.json")
    matrix = {"eval-lengths": [[128, 8]], "eval-min-conc": 1}
    lab.configure([2], BUILT_IN | {"matrix": matrix})
    done = lab.run("--evals-only")
    assert done.code == 0, done.stderr
    [score] = json.loads((lab.out / "agg_eval_all.json").read_bytes())
    assert (score["model_prefix"], score["conc"], score["score"]) == ("tiny", 2, 0.5)
    [start], [removal] = lab.calls("docker run"), lab.calls("docker rm --force")
    assert "--max-model-len 4096" in start and f"--name {removal.split()[-1]} " in start
    assert not lab.calls("aiperf")


def test_a_container_that_never_answers_is_removed(lab):
    lab.add_tool("docker", "[[ $1 != run ]] || sleep 1000")
    lab.configure([1], BUILT_IN)
    assert "not ready within 0 seconds" in lab.run(STARTUP_SECONDS=0).stderr
    assert len(lab.calls("docker rm --force infx-")) == 1


@pytest.mark.parametrize(
    ("settings", "keys", "cause"),
    [
        (BUILT_IN, {"framework": "trt"}, "no command for the framework `trt`"),
        (BUILT_IN, {"params": {"requests-per-user": 0.5}}, "Give whole numbers from 1"),
        ({}, {"env": {"A": "b"}}, "are for the built-in launcher"),
    ],
)
def test_an_unfit_job_is_refused_before_anything_starts(lab, settings, keys, cause):
    lab.configure([1], settings, **keys)
    done = lab.run()
    assert done.code == 1 and cause in done.stderr and not lab.calls("")
    findings = lab.repository.infx("doctor").json["findings"]
    assert ("unfit-job", "configs/lab-master.yaml") in [(f["rule"], f["file"]) for f in findings]
