import pytest

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit, WorkingTree
from tests.support.repository import Repository

FILES = {"top.yaml": "", "a/b c.yaml": "1", "a/配置.yaml": "2", "a/deep/x": "3", "a-z/y": "4"}


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_commit_reads_like_its_working_tree(tmp_path, hashes):
    repository = Repository(tmp_path)
    repository.git("init", "-q", f"--object-format={hashes}")
    (tmp_path / "link").symlink_to("a")
    for revision in (Commit(Git(tmp_path), repository.commit(FILES)), WorkingTree(tmp_path)):
        assert revision.names("a") == revision.names("link") == ["b c.yaml", "配置.yaml"]
        assert revision.names("gone") == revision.names("top.yaml") == []
        assert "top.yaml" in revision.names("")
        assert revision.files("a") == ["a/b c.yaml", "a/deep/x", "a/配置.yaml"]
        assert all(map(revision.exists, ["a", "a/", "a/deep", "link/deep/x", *FILES]))
        assert not any(map(revision.exists, ["a/b", "a/deep/x/y", "gone/x", "deep"]))
        assert (revision.read("link/配置.yaml"), revision.read("a")) == (b"2", None)


def test_a_folder_outside_git_is_not_taken_for_a_missing_ref(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(OutsideError, match="rev-parse"):
        Git(tmp_path).find_commit("main")
    assert Git(Repository.create(tmp_path).root).find_commit("main") is None
