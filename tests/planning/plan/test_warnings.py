"""What `check` says of a change that can be planned."""

import pytest

from infx_actions import api
from tests.support.fleets import (
    AGENTIC,
    CHANGELOG,
    DISAGG,
    HARDWARE,
    MASTER,
    OLD,
    RUNNERS,
    START,
    TWO_CONFIGS,
    WORKERS,
    config,
    entry,
    log,
)
from tests.support.repository import Repository

FOLDER = "benchmarks/multi_node/srt-slurm-recipes"


def check(root, *entries, base=None, head=None):
    repository = Repository.create(root, START | (base or {}))
    repository.write({CHANGELOG: log(OLD, *entries) if entries else OLD} | (head or {}))
    return api.check(root)


def said(findings):
    return [f"{finding.level} {finding.rule}" for finding in findings]


@pytest.mark.parametrize(
    ("second", "options", "expected"),
    [
        ("tp: 4, conc-list: [32]", {}, ["warning topology-no-eval"]),
        ("tp: 4, conc-list: [16]", {}, ["notice topology-no-eval"]),
        ("tp: 2, conc-list: [16]", {}, []),
        ("tp: 4, conc-list: [32]", {"all_evals": "true"}, []),
        ("tp: 4, conc-list: [32]", {"no_evals": "true"}, []),
    ],
)
def test_a_topology_that_gets_no_eval(tmp_path, second, options, expected):
    items = (f"{item}, kv-offloading: none" for item in ("tp: 2, conc-list: [8, 32]", second))
    base = {MASTER: config("alpha", *items, block=AGENTIC)}
    found = check(tmp_path, entry("alpha", **options), base=base)
    assert said(found) == expected
    assert all("TP4 gets no eval" in finding.message for finding in found)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry("new", all_evals="true")], ["warning no-benchmark"]),
        ([entry("new", evals_only="true")], ["warning no-benchmark"]),
        ([entry("new", all_evals="true"), entry("new", link=4)], []),
        ([entry("new"), entry("alpha", link=4, all_evals="true")], []),
        ([entry("new"), entry("alpha", link=4, evals_only="true")], ["error evals-only-mixed"]),
    ],
)
def test_entry_options_that_cost_benchmarks(tmp_path, entries, expected):
    assert said(check(tmp_path, *entries, head={MASTER: TWO_CONFIGS + config("new")})) == expected


@pytest.mark.parametrize(
    ("rule", "level", "entries", "precision"),
    [
        ("evals-only-mixed", "warning", [entry("alpha", link=4, evals_only="true")], "fp8"),
        ("precision-mismatch", "error", [], "fp4"),
    ],
)
def test_the_settings_choose_a_level(tmp_path, rule, level, entries, precision):
    base = {"infx.yaml": f"rules: {{{rule}: {level}}}"}
    head = {MASTER: TWO_CONFIGS + config("new-fp8", precision=precision)}
    found = check(tmp_path, entry("new-fp8"), *entries, base=base, head=head)
    assert said(found) == [f"{level} {rule}"]


def test_evals_only_alone_is_sound(tmp_path):
    assert check(tmp_path, entry("alpha", evals_only="true")) == []


@pytest.mark.parametrize(
    ("key", "precision", "is_reported"),
    [
        ("wren-fp8-h200", "fp8", False),
        ("wren-fp8-h200", "fp4", True),
        ("wren-fp8-h200", "FP8", True),
        ("wren-fp4-h200", "nvfp4", True),
        ("wren_BF16", "fp16", True),
        ("wren-nvfp4-h200", "fp4", False),
        ("wren-fp4-h200-fp8-kv", "fp4", False),
        ("wren-fp8-block-h200", "fp8-block", False),
        ("wren-h200", "fp4", False),
    ],
)
def test_a_precision_that_the_key_contradicts(tmp_path, key, precision, is_reported):
    head = {MASTER: TWO_CONFIGS + config(key, precision=precision)}
    found = check(tmp_path, entry(key), head=head)
    assert said(found) == (["warning precision-mismatch"] if is_reported else [])


def test_an_edit_of_the_runners_file_is_told_only_what_it_causes(tmp_path):
    master = config("alpha", runner="h200") + config("beta", runner="lost")
    runners = HARDWARE.replace("  h200:", "  renamed:")
    found = check(tmp_path, base={MASTER: master}, head={RUNNERS: runners})
    assert [(f.rule, f.subject) for f in found if f.rule != "config-not-listed"] == [
        ("unknown-runner", "alpha")
    ]


def test_a_selected_config_is_told_its_old_faults(tmp_path):
    base = {MASTER: config("alpha", runner="lost"), "infx.yaml": "rules: {unknown-runner: error}"}
    assert said(check(tmp_path, entry("alpha"), base=base)) == ["warning unknown-runner"]


@pytest.mark.parametrize(("before", "level"), [("h200-a", "notice"), ("h200", "warning")])
def test_a_clusters_bare_name_is_trusted_once_it_is_in_use(tmp_path, before, level):
    old = config("alpha", runner=before)
    head = {MASTER: old + config("new", runner="h200-a")}
    found = check(tmp_path, entry("new"), base={MASTER: old}, head=head)
    assert said(found) == [f"{level} unknown-runner"]


def test_a_launcher_that_stops_copying_a_recipe_loses_it(tmp_path):
    workers = WORKERS.replace("}", ", additional-settings: [CONFIG_FILE=recipes/b/r.yaml]}", 1)
    base = {
        MASTER: config("alpha", f"{workers}, conc-list: [32]", **DISAGG),
        f"{FOLDER}/a/r.yaml": "name: r",
        "runners/launch_h200.sh": f"cp -rT {FOLDER}/a recipes/b",
    }
    found = check(tmp_path, base=base, head={"runners/launch_h200.sh": "true"})
    assert "error recipe-missing" in said(found)
