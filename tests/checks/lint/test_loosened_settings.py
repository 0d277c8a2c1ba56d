"""`lint` obeys the stricter of a change's settings and the base branch's."""

import pytest

from tests.checks.lint.samples import FIXED_SCRIPT, config, found, lint
from tests.support.fleets import MASTER

FORK = {MASTER: config("alpha", image="acme/fork:1")}
PATCH = {FIXED_SCRIPT: "git apply x\n"}


@pytest.mark.parametrize(
    ("files", "settings", "rule"),
    [
        (FORK, "lint: {exemptions: {upstream-image: [alpha]}}", "upstream-image"),
        (
            FORK | {"other/a.yaml": config("decoy")},
            "project: {configs: [other/*.yaml]}",
            "upstream-image",
        ),
        (PATCH, "lint: {ignore: ['*']}", "engine-patch"),
    ],
)
def test_what_a_change_loosens_waits_for_its_merge(tmp_path, files, settings, rule):
    findings = found(lint(tmp_path, files | {"infx.yaml": settings}))
    assert {(rule, "error"), ("policy", "notice")} <= set(findings)


def test_what_a_change_tightens_holds_at_once(tmp_path):
    lowered = {"infx.yaml": "rules: {upstream-image: warning}\n"}
    outcome = lint(tmp_path, FORK | {"infx.yaml": None}, base=lowered)
    assert found(outcome) == [("upstream-image", "error")]
