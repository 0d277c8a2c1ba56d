"""Whose rules decide, and how the command meets events, settings and real data."""

import json
from collections import Counter

import pytest

from tests.checks.lint.samples import (
    ALPHA,
    FIXED_SCRIPT,
    MODELS,
    START,
    branch,
    config,
    found,
    lint,
    said,
    sweeping,
)
from tests.support.commands import ROOT, infx, shared
from tests.support.fleets import MASTER
from tests.support.repository import Repository

FORK = {MASTER: config("alpha", image="acme/fork:1")}
IMAGE = [("upstream-image", "error")]
LOWERED = {"infx.yaml": "rules: {upstream-image: warning}\n"}


def test_the_working_tree_is_the_default_change(tmp_path):
    repository = branch(tmp_path)
    repository.write(FORK | {FIXED_SCRIPT: "git apply x\n"})
    outcome = repository.infx("lint", "--format", "table")
    assert outcome.code == 1
    assert f"{MASTER}:2: error: " in outcome.stdout
    assert f"{FIXED_SCRIPT}:1: error: " in outcome.stdout


def test_a_change_cannot_lower_its_own_rules(tmp_path):
    assert found(lint(tmp_path / "a", FORK | LOWERED)) == [("policy", "notice"), *IMAGE]
    assert lint(tmp_path / "b", FORK | LOWERED, "--policy-ref", "WORKING-TREE").code == 0
    assert found(lint(tmp_path / "c", FORK, base=LOWERED)) == [("upstream-image", "warning")]


def test_a_change_may_add_a_model_but_revive_none(tmp_path):
    models = MODELS.replace("None (retired 2026-02-01) | Single-turn 8k1k", "Single-turn 8k1k |")
    models += "| Owl | `owl` | 2026-07-01 | Single-turn 8k1k | |\n"
    master = ALPHA + config("new", model_prefix="owl") + config("old", model_prefix="dodo1")
    outcome = lint(tmp_path, {"MODELS.md": models, MASTER: master})
    assert found(outcome) == [("deprecated", "error"), ("policy", "notice")]
    assert said(outcome).startswith("old: ")


def test_an_old_branch_meets_todays_rules(tmp_path):
    repository = branch(tmp_path)
    repository.commit(sweeping("alpha"))
    repository.git("switch", "-q", "main")
    repository.commit({"MODELS.md": MODELS.replace("Single-turn 8k1k, Agentic coding", "None")})
    assert repository.infx("lint", "--head-ref", "topic").rules("error") == ["deprecated"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("lint: {exemptions: {upstream-image: ['al*']}}", [("upstream-image", "notice")]),
        ("lint: {exemptions: {upstream-image: [beta], engine-first: [alpha]}}", IMAGE),
        ("lint: {upstream-images: {vllm: ['acme/*']}}", []),
    ],
)
def test_settings(tmp_path, settings, expected):
    assert found(lint(tmp_path, FORK, base={"infx.yaml": settings})) == expected


def test_broken_settings_fail_and_can_be_repaired(tmp_path):
    broken = {"infx.yaml": "lint:\n  patches: ['(']\n"}
    fault = [("schema", "infx.yaml", 2)]
    assert found(lint(tmp_path / "a", broken), "rule", "file", "line") == fault
    assert found(lint(tmp_path / "b", FORK, base=broken), "rule", "file", "line") == fault
    assert found(lint(tmp_path / "c", {"infx.yaml": None}, base=broken)) == []


def test_a_config_that_cannot_be_read_is_no_pass(tmp_path):
    assert lint(tmp_path / "a", {MASTER: "alpha: ["}).rules("error") == ["yaml-syntax"]
    assert set(lint(tmp_path / "b", {MASTER: "alpha: {image: 3}"}).rules("error")) == {"schema"}


def test_moving_the_project_into_a_folder_adds_nothing(tmp_path):
    base = FORK | {FIXED_SCRIPT: "git apply x\n"}
    files = START | base
    moved = dict.fromkeys(files) | {f"inferencex-e2e/{path}": text for path, text in files.items()}
    assert found(lint(tmp_path, moved, base=base)) == []


@pytest.mark.parametrize(
    ("settings", "title", "description", "count"),
    [
        ("", "Bump the image", "", 0),
        ("lint: {bilingual: true}", "Bump the image / 更新镜像", "It is faster.\n\n速度更快。", 0),
        ("lint: {bilingual: true}", "Bump the image", "速度更快。`some code`", 2),
        ("rules: {bilingual: error}", "Bump it / 更新", "It is faster. <!-- 中文说明 -->", 1),
    ],
)
def test_bilingual(tmp_path, settings, title, description, count):
    texts = ("--title", title, "--description", description)
    assert lint(tmp_path, {}, *texts, base={"infx.yaml": settings}).rules() == ["bilingual"] * count


def in_actions(origin, name, event):
    """In the shallow clone that actions/checkout leaves."""
    origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
    clone = Repository.create(origin.root.with_name("clone"))
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "--depth=1", "origin", "topic")
    clone.git("checkout", "--detach", "FETCH_HEAD")
    files = {key: origin.root.with_name(key) for key in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
    files["EVENT_PATH"].write_text(json.dumps(event))
    env = {f"GITHUB_{key}": path for key, path in files.items()}
    env |= {"GITHUB_EVENT_NAME": name, "GITHUB_ACTIONS": "true"}
    outcome = clone.infx("lint", "--from-event", env=env)
    return outcome, files["OUTPUT"].read_text(), files["STEP_SUMMARY"].read_text()


def test_a_pull_request_gives_the_refs_the_number_and_the_texts(tmp_path):
    origin = branch(tmp_path / "origin", {"infx.yaml": "lint: {bilingual: true}"})
    files = {FIXED_SCRIPT: "git apply x\n", "docs/waiver/8.md": "Not this one's."}
    head, base = origin.commit(FORK | LOWERED | files), origin.git("rev-parse", "main")
    pull = {"number": 2, "base": {"sha": base, "ref": "main"}, "head": {"sha": head}}
    pull |= {"title": "Use a fork / 使用分支", "body": None}
    outcome, outputs, summary = in_actions(origin, "pull_request", {"pull_request": pull})
    assert outcome.rules("error") == ["bilingual", "engine-patch", "upstream-image"]
    assert (outcome.code, outputs) == (1, "errors=3\n")
    assert f"::error file={MASTER},line=2,title=upstream-image::" in outcome.stderr
    assert "3 errors" in summary


@pytest.mark.parametrize("change", [FORK, {"infx.yaml": "lint: ["}])
def test_after_a_merge_nothing_fails(tmp_path, change):
    origin = branch(tmp_path / "origin")
    event = {"before": origin.git("rev-parse", "main"), "after": origin.commit(change)}
    outcome, outputs, _ = in_actions(origin, "push", event)
    assert (outcome.code, outputs, len(outcome.rules("warning"))) == (0, "errors=0\n", 1)


def test_all_needs_no_git_and_no_base(tmp_path):
    Repository(tmp_path).write(START | FORK)
    assert found(infx("lint", "--all", cwd=tmp_path)) == IMAGE
    assert infx("lint", "--all", "--base-ref", "main", cwd=tmp_path).code == 2


def test_the_example_fleet_is_clean():
    assert found(infx("lint", "--all", cwd=ROOT)) == []


def test_the_real_snapshot():
    outcome = infx("lint", "--all", "--date", "2026-08-22", cwd=shared("data/snapshot"))
    assert Counter(outcome.rules("error")) == {
        "deprecated": 2,
        "draft-precision": 17,
        "duplicate-key": 2,
        "engine-first": 1,
        "golden-al": 13,
    }
