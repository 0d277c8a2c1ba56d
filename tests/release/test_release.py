"""The released trees, and the bootstrap that each of them starts with."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.act import OFFLINE_PIP, WHEELS
from tests.support.commands import ROOT, clean_environment, infx, need


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    return {name: folder / tree for name, tree in infx("release", "out", cwd=folder).json.items()}


def bootstrap(tree, *arguments, cwd, **env):
    command = [sys.executable, "-I", tree / "scripts/action.py", *arguments]
    env = clean_environment(**OFFLINE_PIP | env)
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)


def test_every_action_gets_a_tree_that_stays_within_itself(trees):
    nested = {path.parent.name for path in ROOT.glob(".github/actions/*/action.yml")}
    assert set(trees) == {"validate-changelog", *nested}
    for tree in trees.values():
        text = (tree / "action.yml").read_text()
        assert '"$GITHUB_ACTION_PATH/scripts/action.py"' in text
        assert "/.." not in text
        assert not list(tree.rglob("*.pyc"))


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "mine").write_text("")
    assert infx("release", tmp_path, cwd=tmp_path).code == 1
    assert infx("release", "out", "--source", ".", cwd=tmp_path).code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_action_reuses_the_environment_and_the_checkout_is_never_imported(trees, tmp_path):
    need(WHEELS.exists(), "a wheel folder; run .ci/install-tools")
    checkout, temp = tmp_path / "checkout", tmp_path / "temp"
    for name in ("yaml.py", "pip.py", "venv.py", "sitecustomize.py", "infx_actions/__init__.py"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    (checkout / "event").write_text('{"ref": "refs/heads/main"}')
    (checkout / "infx.yaml").write_text("gate: {}")
    gate = ("gate", "--event-name", "push", "--event-path", "event")
    env = {"cwd": checkout, "RUNNER_TEMP": temp, "PYTHONPATH": checkout}
    assert json.loads(bootstrap(trees["gate"], *gate, **env).stdout)["sweep"]
    # With nothing to install from, this can only work in the first one's environment.
    second = bootstrap(trees["links"], *gate, **env, PIP_FIND_LINKS=checkout)
    assert json.loads(second.stdout)["sweep"]
    assert len(list(temp.iterdir())) == 1
    assert not Path(tmp_path / "imported").exists()


def test_a_failed_install_is_explained_and_not_taken_for_done(trees, tmp_path):
    for _ in range(2):
        done = bootstrap(trees["gate"], cwd=tmp_path, RUNNER_TEMP=tmp_path, PIP_FIND_LINKS=tmp_path)
        assert done.returncode == 3
        assert "Could not install actions.txt" in done.stderr
    assert "RUNNER_TEMP is not set" in bootstrap(trees["gate"], cwd=tmp_path).stderr
