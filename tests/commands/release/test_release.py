"""The released trees."""

import pytest

from tests.support.commands import ROOT, infx


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    return {name: folder / tree for name, tree in infx("release", "out", cwd=folder).json.items()}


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
