"""The vLLM and SGLang launchers as `init` writes them, with a stand-in for Docker."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import clean_environment
from tests.support.containers import pretend_machine
from tests.support.fleets import START
from tests.support.repository import Repository


class Box:
    """A new repository, and a machine whose `docker` and `lm_eval` only pretend."""

    def __init__(self, folder, engine, machine):
        self.server, self.tools, self.env = machine
        self.repository = Repository.create(folder / "repository")
        assert self.repository.infx("init", "--launcher", engine).code == 0
        self.row = self.repository.infx("matrix", "full-sweep").json[1]

    def run(self, row=(), **env):
        row = json.dumps(self.row | dict(row))
        return self.repository.infx("dispatch", "run", "--row", row, env=self.env | env)

    def calls(self, verb):
        calls = map(json.loads, self.tools.read("calls").splitlines())
        return [" ".join(words) for words in calls if verb in words[:2]]

    def assert_cleaned_up(self):
        assert self.calls("rm") == ["docker rm --force own-container"]
        assert "last words" in self.repository.read("server.log")


@pytest.fixture
def box(tmp_path, request):
    engine = getattr(request, "param", "vllm")
    with pretend_machine(tmp_path, engine) as machine:
        yield Box(tmp_path, engine, machine)


@pytest.mark.parametrize(
    ("box", "flags"),
    [("vllm", "--fast --max-batch 8 --no-slow"), ("sglang", "--fast --max-batch 8")],
    indirect=["box"],
)
def test_a_benchmark_gives_a_row(box, flags):
    params = {"fast": True, "slow": False, "max-batch": 8, "requests-per-user": 2}
    done = box.run({"tp": 2, "params": params})
    [file] = Path(done.json["result-path"]).iterdir()
    row = json.loads(file.read_bytes())
    assert (row["tput_per_gpu"], row["params"]) == (500, params)
    [server], [client] = box.calls("create"), box.calls("exec")
    assert "--tensor-parallel-size 2" in server and server.endswith(flags)
    assert "--max-concurrency 4 --num-prompts 8" in client
    box.assert_cleaned_up()


def test_an_eval_is_labelled_by_the_job(box):
    options = ("--config-keys", "my-model-*", "--conc", 16, "--output", "out")
    done = box.repository.infx("run", *options, env=box.env)
    assert done.code == 0, done.stderr
    [score] = json.loads(box.repository.read("out/agg_eval_all.json"))
    assert (score["model_prefix"], score["conc"], score["score"]) == ("my-model", 16, 0.5)


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ("never-starts", 503, "died before it was ready"),
        ("", 503, "did not answer with success within 0 seconds"),
        ("dies", 200, "died during the run"),
    ],
)
def test_a_server_that_fails_is_named_and_removed(box, fault, status, cause):
    box.server.status = status
    done = box.run(FAULT=fault, STARTUP_SECONDS=0)
    assert done.code == 1 and cause in done.stderr
    box.assert_cleaned_up()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_removes_the_container(box, stop):
    with subprocess.Popen(
        [sys.executable, "-m", "infx_actions", "dispatch", "run", "--row", json.dumps(box.row)],
        cwd=box.repository.root,
        env=clean_environment(**box.env, FAULT="hangs"),
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        assert any("The client hangs." in line for line in job.stderr)
        job.send_signal(stop)
        assert "cancelled" in job.stderr.read()
    box.assert_cleaned_up()


def test_a_repository_with_configs_gets_only_the_scripts(tmp_path):
    done = Repository.create(tmp_path, START).infx("init", "--launcher", "endpoint")
    assert {"runners/common.sh", "runners/launch_endpoint.sh"} <= set(done.json["written"])
    assert {"infx.yaml", "configs/main-master.yaml"} <= done.json["skipped"].keys()
    assert "launcher: [bash, runners/launch_endpoint.sh]" in done.stderr
