import subprocess
import sys
import time

import pytest

from tests.support.act_example import CHANGELOG, example_repository, with_entry
from tests.support.commands import clean_environment
from tests.support.repository import Repository
from tests.support.reuse_world import AGENTIC_KEY, FIXED_KEY, LAUNCHER


@pytest.fixture
def origin(tmp_path):
    return example_repository(tmp_path / "origin")


@pytest.fixture
def branch(origin, tmp_path):
    origin.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.git("switch", "-qc", "change")
    clone.commit(with_entry(clone, FIXED_KEY, number="XXX", description="更新镜像"))
    return clone


def prepare(repository):
    return repository.infx("reuse", "prepare", "--pr-number", 7)


@pytest.mark.parametrize("attributes", ["", f"{CHANGELOG} merge=union\n"])
def test_main_is_fetched_and_merged_and_the_entry_comes_last(origin, branch, attributes):
    branch.write({".git/info/attributes": attributes})
    main = origin.commit(with_entry(origin, AGENTIC_KEY, number=8))
    done = prepare(branch)
    assert done.code == 0, done.stderr
    expected = with_entry(origin, FIXED_KEY, description="更新镜像")[CHANGELOG]
    assert branch.read(CHANGELOG) == expected
    assert branch.git("rev-parse", "HEAD^2") == main
    assert not branch.git("status", "--porcelain")
    assert "up to date" in prepare(branch).stderr


def test_a_link_alone_gets_a_commit_that_starts_no_sweep(branch):
    assert prepare(branch).code == 0
    assert branch.read(CHANGELOG).endswith("/pull/7\n")
    assert "[skip-sweep]" in branch.git("log", "-1", "--format=%s")


@pytest.mark.parametrize(
    ("theirs", "ours", "why"),
    [
        ({LAUNCHER: "main\n"}, lambda _: {LAUNCHER: "branch\n"}, f"conflicts in `{LAUNCHER}`"),
        ({"new.txt": "x\n"}, lambda clone: with_entry(clone, "no-such-config"), "no-such-config"),
    ],
)
def test_a_failure_leaves_the_branch_as_it_was(origin, branch, theirs, ours, why):
    origin.commit(theirs)
    head = branch.commit(ours(branch))
    branch.write({"notes.txt": "Untracked.\n"})
    done = prepare(branch)
    assert done.code == 1
    assert why in done.stderr
    assert branch.git("rev-parse", "HEAD") == head
    assert branch.git("status", "--porcelain") == "?? notes.txt"
    assert not (branch.root / ".git/MERGE_HEAD").exists()


def test_an_untracked_file_in_the_way_survives(origin, branch):
    origin.commit({"notes.txt": "Main's.\n"})
    branch.write({"notes.txt": "Mine.\n"})
    assert prepare(branch).code == 3
    assert branch.read("notes.txt") == "Mine.\n"


def test_it_needs_a_clean_branch(branch):
    branch.write({LAUNCHER: "Edited.\n"})
    assert "uncommitted changes" in prepare(branch).stderr
    assert branch.read(LAUNCHER) == "Edited.\n"
    branch.git("switch", "-qf", "main")
    assert "Switch to the pull request's branch" in prepare(branch).stderr


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("fault", ["the check fails", "main edits the file"])
def test_an_edit_that_git_was_told_to_overlook_survives(origin, branch, flag, fault):
    origin.commit({"new.txt" if fault == "the check fails" else LAUNCHER: "Main's.\n"})
    head = branch.commit(with_entry(branch, "no-such-config") if "check" in fault else {})
    branch.git("update-index", flag, LAUNCHER)
    branch.write({LAUNCHER: "Mine.\n"})
    assert prepare(branch).code != 0
    assert (branch.read(LAUNCHER), branch.git("rev-parse", "HEAD")) == ("Mine.\n", head)


def test_a_signal_in_mid_merge_leaves_the_branch_as_it_was(origin, branch, tmp_path):
    origin.commit(with_entry(origin, AGENTIC_KEY, number=8))
    head, reached = branch.git("rev-parse", "HEAD"), tmp_path / "reached"
    hook = f"#!/bin/sh\ntouch {reached}\nwhile test -e {reached}; do sleep 0.05; done\n"
    branch.write({".git/hooks/pre-commit": hook})
    (branch.root / ".git/hooks/pre-commit").chmod(0o755)
    command = [sys.executable, "-m", "infx_actions.reuse", "prepare", "--pr-number", "7"]
    with subprocess.Popen(command, cwd=branch.root, env=clean_environment()) as process:
        while process.poll() is None and not reached.exists():
            time.sleep(0.02)
        process.terminate()
    reached.unlink()
    assert process.returncode == 143
    assert (branch.git("rev-parse", "HEAD"), branch.git("status", "--porcelain")) == (head, "")
    assert not (branch.root / ".git/MERGE_HEAD").exists()
    assert len(branch.git("worktree", "list").splitlines()) == 1
