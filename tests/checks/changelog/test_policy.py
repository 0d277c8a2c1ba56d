"""A change is judged by the stricter of its own settings and the base branch's."""

import pytest

from infx_actions import api
from infx_actions.core.profiles import Profile
from tests.support.fleets import CHANGELOG, MASTER, OLD, START, TWO_CONFIGS, config, entry, log
from tests.support.repository import Repository

SETTINGS = "infx.yaml"
WIPED = {CHANGELOG: entry("alpha", link=9, text="All new.")}
LOWERED = "rules: {history-changed: notice}\n"


@pytest.fixture
def repository(tmp_path):
    created = Repository.create(tmp_path, START)
    created.git("switch", "-qc", "topic")
    return created


def levels(repository, **options):
    return {(f.rule, f.level) for f in api.check(repository.root, **options)}


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        (WIPED | {SETTINGS: LOWERED}, "history-changed"),
        (
            {SETTINGS: "rules: {unknown-config: notice}\n"}
            | {CHANGELOG: log(OLD, entry("alpha", "misspelt"))},
            "unknown-config",
        ),
        (WIPED | {SETTINGS: "project: {main-branch: topic}\n"}, "history-changed"),
        (WIPED | {SETTINGS: "project: {changelog: b.yaml}\n", "b.yaml": OLD}, "history-changed"),
        (
            {SETTINGS: f"project: {{changelog: b.yaml}}\n{LOWERED}", CHANGELOG: None}
            | {"b.yaml": WIPED[CHANGELOG]},
            "history-changed",
        ),
        (
            {SETTINGS: "project: {configs: [b/*.yaml]}\n", "b/a.yaml": config("gamma")}
            | {MASTER: TWO_CONFIGS.replace("tp: 8", "tp: many")},
            "schema",
        ),
    ],
    ids=[
        "a level",
        "a plan's level",
        "the main branch",
        "a decoy",
        "a level and a move",
        "hidden configs",
    ],
)
def test_what_a_change_loosens_waits_for_its_merge(repository, files, rule):
    repository.commit(files)
    found = levels(repository)
    assert {(rule, "error"), ("policy", "notice")} <= found
    assert (rule, "notice") not in found


def test_it_holds_once_it_is_merged(repository):
    repository.commit({SETTINGS: LOWERED})
    assert levels(repository) == set()
    repository.git("branch", "-f", "main")
    repository.commit(WIPED)
    assert levels(repository) == {("history-changed", "notice")}


def test_what_a_change_tightens_holds_at_once(repository):
    repository.commit({SETTINGS: "rules: {config-not-listed: error}\n"})
    repository.commit({MASTER: TWO_CONFIGS.replace("engine:1", "engine:2")})
    assert levels(repository) == {("config-not-listed", "error")}


def test_a_change_may_move_its_files(repository):
    moved = {MASTER: None, "fleet/a.yaml": TWO_CONFIGS, CHANGELOG: None}
    settings = "project: {configs: [fleet/*.yaml], changelog: log.yaml}\n"
    repository.commit(moved | {SETTINGS: settings, "log.yaml": log(OLD, entry("alpha"))})
    assert levels(repository) == set()


def test_a_main_branch_that_names_itself_is_believed(repository):
    repository.commit(WIPED | {SETTINGS: "project: {main-branch: topic}\n"})
    repository.git("switch", "-qc", "work")
    repository.commit({CHANGELOG: log(WIPED[CHANGELOG], entry("beta"))})
    assert levels(repository) == set()


@pytest.mark.parametrize("files", [{SETTINGS: "profile: lenient\n"}, {"lenient.txt": ""}])
def test_another_profile_waits_for_its_merge_too(repository, monkeypatch, files):
    lenient = Profile("lenient", ["lenient.txt"], {}, {"rules": {"history-changed": "notice"}})
    for module in ("settings", "project"):
        monkeypatch.setattr(f"infx_actions.core.{module}.profile_names", lambda: ["lenient"])
        monkeypatch.setattr(f"infx_actions.core.{module}.read_profile", lambda _: lenient)
    repository.commit(WIPED | files)
    assert levels(repository) == {("history-changed", "error"), ("policy", "notice")}
