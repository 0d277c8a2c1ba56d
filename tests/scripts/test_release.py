"""The released trees."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, clean_environment


def release(out):
    command = [sys.executable, "-m", "scripts.release", out]
    return subprocess.run(command, cwd=ROOT, env=clean_environment(), capture_output=True)


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    built = release(tmp_path_factory.mktemp("release"))
    return {name: Path(tree) for name, tree in json.loads(built.stdout).items()}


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
    assert release(tmp_path).returncode == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
