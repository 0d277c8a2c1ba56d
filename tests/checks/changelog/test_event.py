"""`check --from-event`, in the shallow clone that actions/checkout leaves."""

import json

import pytest

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.github.change import fetch_history
from tests.support.commands import clean_environment
from tests.support.fleets import CHANGELOG, MASTER, OLD, START, config, entry, log
from tests.support.repository import Repository


@pytest.fixture
def origin(tmp_path):
    repository = Repository.create(tmp_path / "origin", START)
    repository.git("config", "uploadpack.allowAnySHA1InWant", "true")
    return repository


def run(origin, checkout, name, event):
    clone = Repository.create(origin.root.with_name("clone"))
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "--depth=1", "origin", checkout)
    clone.git("checkout", "--detach", "FETCH_HEAD")
    files = {key: origin.root.with_name(key) for key in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
    files["EVENT_PATH"].write_text(json.dumps(event))
    env = {f"GITHUB_{key}": path for key, path in files.items()}
    env |= {"GITHUB_EVENT_NAME": name, "GITHUB_ACTIONS": "true", "GITHUB_TOKEN": "dummy-token"}
    outcome = clone.infx("changelog", "check", "--from-event", env=env)
    assert "dummy" not in clone.read(".git/config")
    return outcome, *(files[k].read_text() if files[k].exists() else "" for k in list(files)[1:])


def pull_request(base, head):
    return {
        "pull_request": {"number": 2, "base": {"sha": base, "ref": "main"}, "head": {"sha": head}}
    }


def test_a_long_branch_behind_main(origin):
    fork = origin.git("rev-parse", "HEAD")
    origin.git("switch", "-c", "topic")
    for _ in range(70):
        origin.git("commit", "--allow-empty", "-qm", "Work")
    master = config("alpha", image="acme/engine:2") + config("beta")
    head = origin.commit({MASTER: master, CHANGELOG: log(OLD, entry("alpha", link=9))})
    origin.git("switch", "main")
    base = origin.commit({CHANGELOG: log(OLD, entry("beta", link=4))})
    outcome, outputs, summary = run(origin, head, "pull_request", pull_request(base, head))
    assert outcome.rules() == ["pr-link"]
    assert f"::error file={CHANGELOG},line=17,title=pr-link::" in outcome.stderr
    assert f"base-sha={fork}\n" in outputs
    assert "`acme/engine:1` → `acme/engine:2`" in summary


def test_an_event_whose_base_is_older_than_what_the_branch_merged(origin):
    stale = origin.git("rev-parse", "HEAD")
    landed = log(OLD, entry("beta", link=4))
    origin.commit({CHANGELOG: landed})
    origin.git("switch", "-c", "topic")
    head = origin.commit({CHANGELOG: log(landed, entry("alpha"))})
    origin.git("switch", "--detach", "main")
    origin.git("merge", "--no-ff", "-m", "Trial merge", head)
    outcome, outputs, _ = run(
        origin, origin.git("rev-parse", "HEAD"), "pull_request", pull_request(stale, head)
    )
    assert (outcome.rules(), "new-entries=1\n" in outputs) == ([], True)


@pytest.mark.parametrize(("name", "code"), [("push", 0), ("merge_group", 1)])
def test_position_is_an_error_until_the_merge(origin, name, code):
    before = origin.git("rev-parse", "HEAD")
    after = origin.commit({CHANGELOG: log(entry("alpha"), OLD)})
    event = {
        "before": before,
        "after": after,
        "merge_group": {"base_sha": before, "head_sha": after},
    }
    outcome, _, _ = run(origin, after, name, event)
    assert (outcome.code, outcome.rules()) == (code, ["not-at-end"])


def test_the_first_push_of_a_repository(origin):
    after = origin.git("rev-parse", "HEAD")
    outcome, outputs, _ = run(origin, after, "push", {"before": "0" * 40, "after": after})
    assert (outcome.code, "new-entries=2\n" in outputs) == (0, True)


def test_a_force_push_whose_earlier_commit_is_gone(origin):
    head = origin.git("rev-parse", "HEAD")
    outcome, _, _ = run(origin, head, "push", {"before": "1" * 40, "after": head})
    assert outcome.code == 3
    assert "force push" in outcome.stderr
    assert "contents: read" not in outcome.stderr


def test_a_repository_that_cannot_be_reached_is_not_blamed_on_a_force_push(origin):
    head = origin.git("rev-parse", "HEAD")
    origin.git("remote", "add", "origin", origin.root.with_name("absent").as_uri())
    with pytest.raises(OutsideError, match="contents: read"):
        fetch_history(Git(origin.root), clean_environment(), "1" * 40, head)
