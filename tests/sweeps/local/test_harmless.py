"""`infx run` harms nothing that it did not make, and leaves nothing running."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from infx_actions.sweeps.local import folder
from infx_actions.sweeps.local.snapshot import checkout_files
from tests.support.act_stand_in import uploaded_files
from tests.support.commands import clean_environment
from tests.support.repository import Repository
from tests.sweeps.local.test_run import Box, is_running

ONE_JOB = ("--config-keys", "small", "--conc", "4")
SERVER = """sh -c 'echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 60' """
STARTED = 'until [ -e "$OUTSIDE/{}" ]; do sleep 0.05; done'


@pytest.fixture
def box(tmp_path):
    return Box(tmp_path)


def test_a_job_writes_only_to_its_copy(box):
    root = box.repository.root
    box.output = root / "out"
    box.repository.write({"large": "x" * 33 * 2**20, "data/small": "mine"})
    Repository.create(root / "engine", {"kernel.py": "mine", ".gitignore": "built"})
    box.repository.write({"engine/built": "mine"})
    (root / "absolute").symlink_to(root / "data/small")
    (root / "round").symlink_to("../checkout/data")
    hook = """set -e
        test "$(wc -c <large)" -gt 1000000; grep mine engine/built absolute round/small
        git -C engine log
        for file in large engine/kernel.py engine/built absolute round/small; do echo >$file; done
        git clean -fdx :/ || true"""
    assert box.run(*ONE_JOB, hook=hook).code == 0
    assert (root / "large").stat().st_size == 33 * 2**20
    for name in ("engine/kernel.py", "engine/built", "data/small"):
        assert box.repository.read(name) == "mine"


@pytest.mark.parametrize("name", ["report.html", "plan.json", "agg_bmk.json", "earlier/notes"])
def test_a_users_file_is_not_replaced(box, name):
    Repository(box.output).write({name: "mine"})
    done = box.run(*ONE_JOB)
    assert (done.code, box.ran) == (2, [])
    assert [file.read_text() for file in box.output.rglob("*") if file.is_file()] == ["mine"]


def test_a_users_other_files_stay_and_all_of_ours_are_guarded(box):
    Repository(box.output).write({"work/notes": "mine"})
    assert box.run(*ONE_JOB).code == 0
    assert (box.output / "work/notes").read_text() == "mine"
    assert set(os.listdir(box.output)) <= {"work", "run.json", ".infx-lock", *folder._WRITTEN}


def test_a_server_ends_with_its_job_however_it_was_started(box):
    starts = {"plain": "", "session": "setsid", "bare": "setsid env -i"}
    hook = "".join(
        f'({how} {SERVER} "$OUTSIDE/{name}" &)\n{STARTED.format(name)}\n'
        for name, how in starts.items()
    )
    assert box.run(*ONE_JOB, hook=hook).code == 0
    assert [name for name in starts if is_running(box.outside / name)] == []


def test_a_running_run_holds_its_folder_and_a_killed_one_holds_nothing(box):
    (box.outside / "hook").write_text(f'setsid {SERVER} "$OUTSIDE/server" & wait')
    command = [sys.executable, "-m", "infx_actions.run", *ONE_JOB, "--output", box.output]
    environment = clean_environment(OUTSIDE=box.outside)
    with subprocess.Popen(command, cwd=box.repository.root, env=environment) as first:
        try:
            while not (box.outside / "server").exists():
                assert first.poll() is None
                time.sleep(0.05)
            second = box.run(*ONE_JOB)
            assert (second.code, box.ran, first.poll()) == (2, [], None)
            assert "Another run" in second.stderr
        finally:
            first.kill()
    deadline = time.monotonic() + 30
    while is_running(box.outside / "server"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (box.run(*ONE_JOB).code, box.measured) == (0, [4])


@pytest.mark.parametrize("ending", ["", "exit 1"])
def test_no_kept_or_uploaded_file_holds_a_secret(box, ending):
    secret = "made-up-3f9c2d7e81b3"
    hook = (
        f'echo "key $HF_TOKEN" | tee server.log\nMODEL=$MODEL\\",\\"key\\":\\"$HF_TOKEN\n{ending}'
    )
    (box.outside / "hook").write_text(hook)
    temporary = box.outside / "temporary"
    temporary.mkdir()
    env = {"OUTSIDE": box.outside, "HF_TOKEN": secret, "RUNNER_TEMP": temporary}
    done = box.repository.infx("run", *ONE_JOB, "--output", box.output, env=env)
    assert done.code == bool(ending)
    kept = "".join(file.read_text() for file in box.output.rglob("*") if file.is_file())
    assert secret not in kept + done.stderr + done.stdout
    assert kept.count(f"key {'*' * len(secret)}") >= 2

    row = box.repository.infx("matrix", "test-config", *ONE_JOB).json[0]
    outputs = box.outside / "outputs"
    env |= {"GITHUB_OUTPUT": outputs, "GITHUB_ACTIONS": "true", "RUNNER_NAME": "box_0"}
    box.repository.infx("dispatch", "run", "--row", json.dumps(row), env=env)
    # Not even the outputs that are set before the launch name a file that is not masked.
    assert str(box.repository.root) not in outputs.read_text()
    paths = [line[line.index("/") :] for line in outputs.read_text().splitlines() if "/" in line]
    uploaded = "".join(file.read_text() for file in uploaded_files(paths).values())
    assert secret not in uploaded
    assert f"key {'*' * len(secret)}" in uploaded


@pytest.mark.parametrize("deleted", ["benchmarks/*", "benchmarks/*/*", "logs/server_logs_*"])
def test_a_job_whose_files_were_deleted_runs_again(box, deleted):
    box.run(*ONE_JOB)
    [path] = box.output.glob(deleted)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert (box.run(*ONE_JOB).code, box.ran, box.measured) == (0, [4], [4])


def test_outside_git_another_runs_folder_is_no_input(tmp_path):
    runs = ["out/run.json", "earlier/run.json", "earlier/plan.json", "earlier/logs/job.log"]
    Repository(tmp_path).write(dict.fromkeys([*runs, "launch.sh", "tasks/run.json"], ""))
    assert checkout_files(tmp_path, tmp_path / "out") == ["launch.sh", "tasks/run.json"]


def test_tracked_files_in_the_output_folder_reach_the_job_and_its_key(box):
    box.repository.write({"engine/speed": "fast"})
    box.repository.git("add", "engine")
    box.output = box.repository.root / "engine"
    hook = "grep fast engine/speed && [ ! -e engine/run.json ] || exit 1"
    assert (box.run(*ONE_JOB, hook=hook).code, box.ran) == (0, [4])
    box.repository.git("add", "engine")
    assert (box.run(*ONE_JOB, hook=hook).code, box.ran) == (0, [])
    box.repository.write({"engine/speed": "faster"})
    assert (box.run(*ONE_JOB, hook=hook).code, box.ran) == (0, [4])
