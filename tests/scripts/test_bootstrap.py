"""How an action starts: scripts/action.py and start.py, with real pip and a folder of wheels."""

import ast
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.checks.lint.samples import MODELS
from tests.support.act import OFFLINE_PIP
from tests.support.commands import ROOT, clean_environment, need
from tests.support.fleets import START
from tests.support.local_index import tree_with_local_index
from tests.support.repository import Repository

CHECK = ("changelog", "check")
BAD_SETTINGS = {"infx.yaml": "gate:\n  no-such-key: 1\n"}


class Machine:
    """A runner with a checkout. Each job has a temporary folder of its own."""

    def __init__(self, folder, kind, tree):
        self.action, self.index = tree / "scripts/action.py", tree / "wheels"
        self.folder, self.kind, self._jobs = folder, kind, count()
        self.checkout = Repository.create(folder / "checkout", START)
        self.tool_cache = folder / "tools"
        self.tool_cache.mkdir()

    def environment(self, temp=None, index=True, **more):
        variables = OFFLINE_PIP | {
            "PIP_FIND_LINKS": self.index if index else self.folder,
            "RUNNER_TEMP": temp or self.folder / f"job-{next(self._jobs)}",
            "RUNNER_TOOL_CACHE": self.tool_cache,
            "RUNNER_ENVIRONMENT": self.kind,
        }
        return clean_environment(**variables | more)

    def run(self, *arguments, python=sys.executable, **options):
        done = subprocess.run(
            [python, "-I", self.action, *arguments],
            cwd=self.checkout.root,
            env=self.environment(**options),
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def kept(self, package):
        (wheel,) = self.tool_cache.glob(f"infx-actions/*/all-*/{package}-*.whl")
        return wheel


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    return tree_with_local_index(tmp_path_factory.mktemp("bootstrap") / "tree")


@pytest.fixture
def hosted(tmp_path, tree):
    return Machine(tmp_path, "github-hosted", tree)


@pytest.fixture
def self_hosted(tmp_path, tree):
    return Machine(tmp_path, "self-hosted", tree)


def installed(temp):
    return {path.name.partition("-")[0] for path in temp.glob("*/*/*.dist-info")}


def test_a_large_package_waits_until_a_command_needs_it(hosted, tmp_path):
    temp = tmp_path / "job"
    assert hosted.run(*CHECK, temp=temp).returncode == 0
    assert installed(temp) == {"click", "jsonschema_rs", "pyyaml", "tabulate"}
    assert hosted.run(*CHECK, temp=temp, index=False).returncode == 0

    hosted.checkout.write(BAD_SETTINGS)
    refused = hosted.run(*CHECK, temp=temp, index=False)
    assert "no-such-key" in refused.stdout + refused.stderr

    hosted.checkout.write({"infx.yaml": None, "MODELS.md": MODELS})
    hosted.run("lint", "--all", temp=temp)
    assert "markdown_it_py" in installed(temp)
    assert "ghapi" not in installed(temp)
    assert list(hosted.tool_cache.iterdir()) == []


def test_the_checkout_is_never_imported(hosted, tmp_path):
    names = ("yaml.py", "pip.py", "venv.py", "sitecustomize.py", "infx_actions/__init__.py")
    hosted.checkout.write(dict.fromkeys(names, f"open({str(tmp_path / 'imported')!r}, 'w')"))
    assert hosted.run(*CHECK, PYTHONPATH=hosted.checkout.root).returncode == 0
    assert not (tmp_path / "imported").exists()


def test_a_launcher_can_call_the_command_by_both_names(hosted, tmp_path):
    launcher = "env -i PATH=$PATH infx-actions --version && infx --version; exit 1"
    hosted.checkout.write({"infx.yaml": f"dispatch:\n  launcher: [sh, -c, '{launcher}']\n"})
    row = hosted.checkout.infx("matrix", "full-sweep").json[0]
    arguments = ("dispatch", "run", "--row", json.dumps(row), "--runner-name", "fleet_00")
    assert hosted.run(*arguments, PATH="/usr/bin:/bin").stderr.count("infx, version") == 2


def test_a_failed_install_is_explained_and_not_taken_for_done(hosted, tmp_path):
    for _ in range(2):
        done = hosted.run(*CHECK, temp=tmp_path / "job", index=False)
        assert done.returncode == 3
        assert "Could not install click" in done.stderr
    assert "RUNNER_TEMP is not set" in hosted.run(*CHECK, RUNNER_TEMP="").stderr


def test_after_two_jobs_race_a_later_one_needs_no_index_for_any_package(self_hosted):
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(self_hosted.run, *CHECK) for _ in range(2)]
    assert [(job.result().returncode, job.result().stderr) for job in jobs] == [(0, "")] * 2
    self_hosted.checkout.write(BAD_SETTINGS)
    refused = self_hosted.run(*CHECK, index=False)
    assert refused.returncode == 1
    assert "no-such-key" in refused.stdout + refused.stderr


def test_a_changed_or_missing_wheel_is_never_used_and_is_fetched_again(self_hosted):
    assert self_hosted.run("--version").returncode == 0
    wheel = self_hosted.kept("click")
    original = wheel.read_bytes()
    wheel.unlink()
    assert self_hosted.run("--version", index=False).returncode == 3
    wheel.write_bytes(original + b"edited")
    assert self_hosted.run("--version", index=False).returncode == 3
    assert self_hosted.run("--version").returncode == 0
    assert wheel.read_bytes() == original


def test_a_job_that_is_killed_while_it_installs_harms_no_later_one(self_hosted, tmp_path):
    temp = tmp_path / "job"
    command = [sys.executable, "-I", self_hosted.action, "--version"]
    environment = self_hosted.environment(temp)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None and not any(temp.glob("*/draft-*")):
            time.sleep(0.002)
        job.kill()
    assert self_hosted.run(*CHECK, temp=temp).returncode == 0


def test_a_store_that_cannot_be_written_costs_only_a_warning(self_hosted):
    (self_hosted.tool_cache / "infx-actions").write_text("")
    done = self_hosted.run("--version")
    assert done.returncode == 0
    assert "are not kept" in done.stderr


def test_a_python_without_pip_uses_its_ensurepip(hosted, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (tmp_path / "bare/bin/git").symlink_to(shutil.which("git"))
    done = hosted.run(*CHECK, python=tmp_path / "bare/bin/python", PATH=tmp_path / "bare/bin")
    assert done.returncode == 0, done.stderr


def test_the_entry_point_has_only_syntax_that_python_3_6_reads():
    module = ast.parse((ROOT / "scripts/action.py").read_text(), feature_version=(3, 6))
    imported = [node.module for node in ast.walk(module) if isinstance(node, ast.ImportFrom)]
    assert "__future__" not in imported


def test_python_3_6_finds_a_newer_one_or_says_what_to_install(hosted, tmp_path):
    old = ROOT / ".ci/cache/python-3.6/bin/python3"
    need(old.exists(), "Python 3.6; run .ci/install-tools")
    refused = hosted.run("--version", python=old, PATH=old.parent)
    assert refused.returncode == 3
    assert "`python3` is 3.6" in refused.stderr
    assert "apt install" in refused.stderr
    path = f"{old.parent}{os.pathsep}{os.path.dirname(sys.executable)}"
    assert hosted.run("--version", python=old, PATH=path).returncode == 0
