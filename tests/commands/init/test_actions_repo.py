import json

import pytest

from infx_actions.commands.init.actions_repo import (
    ActionsRepo,
    parse_actions_repo,
    repo_of_direct_url,
    repointed,
    used_by,
)
from infx_actions.commands.init.old_workflows import read_workflows
from infx_actions.core.errors import UsageError
from infx_actions.core.revisions import WorkingTree
from tests.support.commands import ROOT
from tests.support.repository import Repository

SWEEP = ".github/workflows/run-sweep.yml"
COMMIT = "c" * 40


def foreign_actions(repository):
    """Every `uses:` but GitHub's own actions and the repository's own workflows."""
    workflows = read_workflows(WorkingTree(repository.root)).values()
    names = {uses for workflow in workflows for uses in used_by(workflow)}
    return {uses for uses in names if not uses.startswith(("actions/", "./"))}


def test_every_action_comes_from_a_folder_of_the_one_repository(tmp_path):
    repository = Repository.create(tmp_path)
    done = repository.infx("init", "--all", "--actions-repo", "team/copy@release/1.x")
    assert done.json["actions-repo"] == "team/copy@release/1.x"
    assert len(foreign_actions(repository)) > 3
    for uses in foreign_actions(repository):
        place, ref = uses.split("@")
        assert place.startswith("team/copy") and ref == "release/1.x"
        assert (ROOT / place.removeprefix("team/copy/")).exists()


def test_the_flag_repoints_edited_workflows_and_changes_nothing_else(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--actions-repo", "team/copy@old")
    own = "      - uses: team/tools/.github/actions/lint@old\r\n"
    repository.write({SWEEP: repository.read(SWEEP) + own})
    before = repository.read(SWEEP)
    assert SWEEP in repository.infx("init", "--actions-repo", "team/copy@new").json["repointed"]
    assert repository.read(SWEEP) == before.removesuffix(own).replace("@old", "@new") + own


def test_a_workflow_that_is_written_again_follows_the_others(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--actions-repo", "team/copy")
    before = repository.read(".github/workflows/sweep-status.yml")
    repository.write({".github/workflows/sweep-status.yml": None})
    assert repository.infx("init").json["actions-repo"] == "team/copy@main"
    assert repository.read(".github/workflows/sweep-status.yml") == before


def test_without_a_known_repository_init_says_what_to_do(tmp_path):
    repository = Repository.create(tmp_path, {SWEEP: "- uses: infx/run-job@v1\n"})
    done = repository.infx("init")
    assert (done.code, done.json["actions-repo"]) == (0, None)
    assert "infx init --actions-repo OWNER/REPO" in done.stderr


def test_published_names_become_folders():
    published = b"- uses: 'infx/validate-changelog@v1'\n  uses: infx/gate@v1 # infx/plan@v1\n"
    repo = ActionsRepo("a/b", "v2")
    nested = repointed(published, None, repo)
    assert nested == b"- uses: 'a/b@v2'\n  uses: a/b/.github/actions/gate@v2 # infx/plan@v1\n"


@pytest.mark.parametrize(
    "text", ["copy", "a/b/c", "a/b@", "a/b@x y", "a/b\n", "a/b.git", "https://github.com/a/b"]
)
def test_a_malformed_repository_is_refused(text):
    with pytest.raises(UsageError, match="OWNER/REPO"):
        parse_actions_repo(text)


@pytest.mark.parametrize(
    ("url", "commit", "expected"),
    [
        ("https://github.com/team/copy", COMMIT, ("team/copy", COMMIT)),
        ("https://name:word@github.com/team/my.copy.git", COMMIT, ("team/my.copy", COMMIT)),
        ("ssh://git@github.com/team/copy.git", COMMIT, ("team/copy", COMMIT)),
        ("https://github.com/team/copy/archive/refs/tags/v1.2.tar.gz", "", ("team/copy", "v1.2")),
        ("https://github.com.example.invalid/team/copy", COMMIT, None),
        ("https://example.invalid/github.com/team/copy", COMMIT, None),
        ("file:///wheels/infx_actions-1.0-py3-none-any.whl", "", None),
    ],
)
def test_the_place_of_installation_counts_if_it_is_on_github(url, commit, expected):
    details = {"vcs_info": {"commit_id": commit}} if commit else {"archive_info": {}}
    assert repo_of_direct_url(json.dumps({"url": url} | details)) == expected


def test_a_checkout_gives_its_newest_pushed_commit(tmp_path):
    checkout = Repository.create(tmp_path / "my copy", {"a": "1"})
    record = json.dumps({"url": checkout.root.as_uri(), "dir_info": {"editable": True}})
    assert repo_of_direct_url(record) is None
    pushed = checkout.git("rev-parse", "HEAD")
    checkout.git("remote", "add", "origin", "git@github.com:team/copy.git")
    checkout.git("update-ref", "refs/remotes/origin/main", pushed)
    checkout.commit({"a": "2"})
    assert repo_of_direct_url(record) == ("team/copy", pushed)
