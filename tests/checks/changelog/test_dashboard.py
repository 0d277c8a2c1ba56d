"""Which published points a merge would take off the dashboard."""

import pytest

from infx_actions import api
from tests.support.fleets import AGENTIC, CHANGELOG, MASTER, START, config, entry, log
from tests.support.repository import Repository

NARROW = "tp: 4, conc-list: [16, 32]"
WIDE = "tp: 8, conc-list: [64, 128]"


def on_one_curve(key, *items, **fields):
    return config(key, *items, **{"model_prefix": "tiny"} | fields)


TOGETHER = log(entry("alpha", link=1), entry("beta", link=1))


def lost(root, before, after, new_entry, settings="", merged=TOGETHER):
    files = {MASTER: before, CHANGELOG: merged, "infx.yaml": settings}
    repository = Repository.create(root, START | files)
    repository.write({MASTER: after or before, CHANGELOG: log(merged, new_entry)})
    findings = api.check(root)
    assert "error" not in [finding.level for finding in findings]
    return [f for f in findings if f.rule in ("hidden-points", "dropped-points")]


BOTH = on_one_curve("alpha", NARROW) + on_one_curve("beta", WIDE)


def test_a_config_that_shares_the_curve_and_is_not_swept_is_named(tmp_path):
    (finding,) = lost(tmp_path, BOTH, None, entry("alpha"))
    assert (finding.rule, finding.level, finding.file) == ("hidden-points", "warning", CHANGELOG)
    assert all(words in finding.message for words in ("`beta`", "TP8 at 64 and 128"))


@pytest.mark.parametrize(
    ("options", "is_published"),
    [({}, False), ({"append_only": "true"}, True), ({"evals_only": "true"}, True)],
)
def test_points_that_an_earlier_merge_hid_are_not_lost_again(tmp_path, options, is_published):
    merged = log(TOGETHER, entry("alph*", link=3, **options))
    assert bool(lost(tmp_path, BOTH, None, entry("alpha"), merged=merged)) == is_published


@pytest.mark.parametrize(
    ("fields", "is_hidden"),
    [
        ({"image": "acme/engine:2"}, True),
        ({"precision": "fp4"}, False),
        ({"framework": "sglang"}, False),
        ({"model_prefix": "large"}, False),
        ({"block": "fixed-seq-len:\n    - isl: 1024\n      osl: 1024"}, False),
    ],
)
def test_what_splits_a_curve(tmp_path, fields, is_hidden):
    configs = on_one_curve("alpha", NARROW) + on_one_curve("beta", WIDE, **fields)
    assert bool(lost(tmp_path, configs, None, entry("alpha"))) == is_hidden


def test_a_speculative_method_splits_only_a_fixed_length_curve(tmp_path):
    def configs(extra="", **block):
        plain = on_one_curve("alpha", NARROW + extra, **block)
        return plain + on_one_curve("beta", f"{WIDE}, spec-decoding: mtp{extra}", **block)

    assert not lost(tmp_path / "fixed", configs(), None, entry("alpha"))
    agentic = configs(", kv-offloading: none", block=AGENTIC)
    assert lost(tmp_path / "agentic", agentic, None, entry("alpha"))


@pytest.mark.parametrize(
    ("after", "new_entry", "settings"),
    [
        (None, entry("alpha", "beta"), ""),
        (None, entry("alpha", evals_only="true"), ""),
        (BOTH.replace("[16, 32]", "[16, 32, 48]"), entry("alpha", append_only="true"), ""),
        (BOTH.replace("beta", "gamma"), entry("alpha", "gamma"), ""),
        (None, entry("alpha"), "results: {ingest-repositories: {}}"),
    ],
    ids=["both swept", "evals only", "appended", "renamed", "no dashboard"],
)
def test_changes_that_lose_nothing(tmp_path, after, new_entry, settings):
    assert lost(tmp_path, BOTH, after, new_entry, settings) == []


@pytest.mark.parametrize(
    ("after", "level", "named"),
    [
        (BOTH.replace("[16, 32]", "[16]"), "warning", "TP4 at 32"),
        (BOTH.replace("[16, 32]", "[16, 48]"), "notice", "TP4 at 32"),
        (on_one_curve("alpha", NARROW), "warning", "TP8 at 64 and 128"),
    ],
)
def test_removed_points_are_a_warning_if_the_curve_gets_shorter(tmp_path, after, level, named):
    (finding,) = lost(tmp_path, BOTH, after, entry("*a"))
    assert (finding.rule, finding.level) == ("dropped-points", level)
    assert named in finding.message
