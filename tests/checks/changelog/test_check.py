import pytest

from infx_actions import api
from tests.support.fleets import (
    AGENTIC,
    CHANGELOG,
    FIXED,
    HARDWARE,
    MASTER,
    OLD,
    PULLS,
    RUNNERS,
    START,
    TWO_CONFIGS,
    config,
    entry,
    line_of,
    log,
)
from tests.support.repository import Repository

NEW = entry("alpha")
FIRST, SECOND = OLD.split("\n\n")[0] + "\n", OLD.split("\n\n")[1]
APPENDED = log(OLD, NEW)
BROKEN = config("broken", "tp: 0")
SHORT = config("alpha", block=FIXED.replace("8192", "1024")) + config("beta")


def check(root, head, base=None, **options):
    repository = Repository.create(root, START | (base or {}))
    repository.write(head if isinstance(head, dict) else {CHANGELOG: head})
    return api.check(root, **options)


def summary(findings):
    return [f"{finding.level} {finding.rule}" for finding in findings]


def indented(text):
    return "".join(f"  {line}" for line in text.splitlines(keepends=True))


LOGS = {
    "appended": (APPENDED, []),
    "untouched": (OLD, []),
    "Chinese text": (log(OLD, entry("alpha", text="更新镜像")), []),
    "link corrected": (OLD.replace("pull/1", "pull/11"), []),
    "at the top": (log(NEW, OLD), ["error not-at-end"]),
    "mid-file": (log(FIRST, NEW, SECOND), ["error not-at-end"]),
    "indented": (log(OLD, indented(NEW)), ["error yaml-syntax"]),
    "no dash": (APPENDED + entry("beta").replace("- c", "  c", 1), ["error duplicate-key"] * 3),
    "markers": (f"{OLD}<<<<<<< a\n{NEW}=======\n>>>>>>> b\n", ["error yaml-syntax"]),
    "colon": (APPENDED.replace('"Tune it."', "Note: tuned"), ["error schema"]),
    "unknown key": (log(OLD, entry("alpha", eval_only="true")), ["error schema"]),
    "blank description": (log(OLD, entry("alpha", text=" ")), ["error schema"]),
    "exclusive": (log(OLD, entry("alpha", append_only="true", all_evals="true")), ["error schema"]),
    "not a list": ("config-keys: []\n", ["error schema"]),
    "cut": (APPENDED.replace('"Tune it."', "Follows #12"), ["warning cut-description"]),
    "cut later": (
        APPENDED.replace('"Tune it."', "It\n      follows #12"),
        ["warning cut-description"],
    ),
    "quoted hash": (log(OLD, entry("alpha", text="Follows #12")), []),
    "unknown config": (log(OLD, entry("alpha", "gam*")), ["error unknown-config"]),
    "wrong scenario": (
        log(OLD, entry("alpha", scenario_type="[agentic-coding]")),
        ["error empty-plan"],
    ),
    "edited": (OLD.replace("First.", "Better."), ["error history-changed"]),
    "removed": (SECOND, ["error history-changed"]),
    "reordered": (log(SECOND, FIRST), ["error history-changed"]),
    "requoted": (OLD.replace('"First."', "First."), ["warning history-reformatted"]),
    "no newline": (APPENDED.rstrip(), ["error final-newline"]),
    "CRLF entry": (log(OLD, NEW.replace("\n", "\r\n")), ["error encoding"]),
    "CRLF file": (APPENDED.replace("\n", "\r\n"), ["error encoding"]),
    "BOM": ("\ufeff" + APPENDED, ["error encoding"]),
    "UTF-16": (APPENDED.encode("utf-16"), ["error encoding"]),
    "Latin-1": (log(OLD, entry("alpha", text="café")).encode("latin-1"), ["error encoding"]),
    "junk link": (log(OLD, entry("alpha", link="TODO")), ["warning pr-link"]),
}


@pytest.mark.parametrize(("head", "expected"), LOGS.values(), ids=LOGS)
def test_changelog_edits(tmp_path, head, expected):
    assert summary(check(tmp_path, head)) == expected


CHANGES = {
    "base lacks its newline": ({CHANGELOG: OLD.rstrip()}, {CHANGELOG: APPENDED}, []),
    "base has CRLF": (
        {CHANGELOG: OLD.replace("\n", "\r\n")},
        {CHANGELOG: OLD.replace("\n", "\r\n") + NEW},
        [],
    ),
    "base does not parse": (
        {CHANGELOG: log(FIRST, indented(SECOND))},
        {CHANGELOG: log(FIRST, indented(SECOND), NEW)},
        ["warning yaml-syntax"],
    ),
    "base is repaired": (
        {CHANGELOG: log(FIRST, indented(SECOND))},
        {CHANGELOG: APPENDED},
        ["warning yaml-syntax"],
    ),
    "a broken bystander": ({MASTER: TWO_CONFIGS + BROKEN}, {CHANGELOG: APPENDED}, []),
    "a broken bystander file": (
        {"configs/z-master.yaml": "a: ["},
        {CHANGELOG: APPENDED},
        ["warning yaml-syntax"],
    ),
    "a file is broken": ({}, {CHANGELOG: APPENDED, MASTER: "a: ["}, ["error yaml-syntax"]),
    "a broken config is selected": (
        {MASTER: TWO_CONFIGS + BROKEN},
        {CHANGELOG: log(OLD, entry("broken"))},
        ["error schema"],
    ),
    "a broken config is added": ({}, {MASTER: TWO_CONFIGS + BROKEN}, ["error schema"]),
    "a config is pasted twice": (
        {},
        {MASTER: TWO_CONFIGS + config("beta")},
        ["error duplicate-key"],
    ),
    "the runners break a config": (
        {},
        {RUNNERS: HARDWARE.replace(": 8", ": 4")},
        ["error schema"] * 2,
    ),
    "an edit is not named": (
        {},
        {MASTER: config("alpha") + config("beta", image="x"), CHANGELOG: APPENDED},
        ["warning config-not-listed"],
    ),
    "no eval at 1k1k": ({MASTER: SHORT}, {CHANGELOG: APPENDED}, ["warning no-eval"]),
    "evals only at 1k1k": (
        {MASTER: SHORT},
        {CHANGELOG: log(OLD, entry("alpha", evals_only="true"))},
        ["error empty-plan", "warning no-eval"],
    ),
    "one config idles": (
        {
            MASTER: config("alpha")
            + config("beta", "tp: 8, kv-offloading: none, conc-list: [1]", block=AGENTIC)
        },
        {CHANGELOG: log(OLD, entry("alpha", "beta", scenario_type="[agentic-coding]"))},
        ["warning no-jobs"],
    ),
    "levels": (
        {"infx.yaml": "rules: {not-at-end: notice, no-eval: error}", MASTER: SHORT},
        {CHANGELOG: log(NEW, OLD)},
        ["error no-eval", "notice not-at-end"],
    ),
    "a raised rule spares old faults": (
        {"infx.yaml": "rules: {unknown-runner: error}", MASTER: config("alpha", runner="x")},
        {CHANGELOG: APPENDED},
        ["warning unknown-runner"],
    ),
}


@pytest.mark.parametrize(("base", "head", "expected"), CHANGES.values(), ids=CHANGES)
def test_only_what_the_change_brings_is_an_error(tmp_path, base, head, expected):
    assert summary(check(tmp_path, head, base)) == expected


def test_a_sibling_that_takes_the_eval_is_named(tmp_path):
    master = "".join(
        config(key, f"tp: 8, kv-offloading: none, conc-list: [{conc}]", block=AGENTIC, model="m")
        for key, conc in (("alpha", 8), ("beta", 4))
    )
    [finding] = check(tmp_path, log(OLD, entry("alpha", "beta")), {MASTER: master})
    assert finding.message.startswith("beta: It gets no eval")
    assert "on `alpha`" in finding.message


@pytest.mark.parametrize(
    ("link", "level"),
    [
        (2, None),
        ("XXX", "warning"),
        (f"{PULLS}/XXX", "warning"),
        (7, "error"),
        ("TODO", "error"),
        ("https://github.com/fork/bench/pull/2", "error"),
    ],
)
def test_the_link_is_this_pull_request(tmp_path, link, level):
    head = log(OLD, entry("alpha", link=link))
    findings = check(tmp_path, head, pr_number=2)
    assert [(f.level, f.line) for f in findings] == [(level, line_of(head, "pr-link"))] * bool(
        level
    )
    assert all(f"pr-link: {PULLS}/2" in finding.message for finding in findings)


def test_after_a_merge_position_and_style_only_warn(tmp_path):
    head = log(NEW.replace("\n", "\r\n"), OLD.rstrip())
    expected = ["warning encoding", "warning final-newline", "warning not-at-end"]
    assert sorted(summary(check(tmp_path, head, after_merge=True))) == expected


def test_a_revert_needs_its_option(tmp_path):
    assert check(tmp_path, FIRST, allow_revert=True) == []


def test_line_endings_that_git_will_convert_are_no_fault(tmp_path):
    assert check(tmp_path, APPENDED.replace("\n", "\r\n"), {".gitattributes": "*.yaml text"}) == []


@pytest.mark.parametrize(
    "case", ["at the top", "indented", "no dash", "markers", "no newline", "BOM", "requoted"]
)
def test_a_finding_that_fix_repairs_names_it(tmp_path, case):
    findings = check(tmp_path, LOGS[case][0])
    assert {"`infx changelog fix`" in finding.message for finding in findings} == {True}


def test_a_finding_that_fix_cannot_repair_does_not_name_it(tmp_path):
    assert "changelog fix" not in check(tmp_path, LOGS["edited"][0])[0].message
