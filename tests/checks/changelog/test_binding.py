"""A point that the launcher cannot bind is refused, and a change may bring a value of its own."""

import json

import pytest

from infx_actions.checks.changelog.check import CheckOptions, check_change
from infx_actions.core.change import open_change
from infx_actions.core.findings import errors
from infx_actions.core.settings import Settings
from infx_actions.planning.plan.planner import analyse
from tests.support.fleets import AGENTIC, CHANGELOG, CLUSTERS, MASTER, RUNNERS, config, entry, log
from tests.support.repository import Repository

RECIPE = "benchmarks/single_node/srt-slurm-recipes/tiny/r.yaml"
TP4 = {"tensor-parallel-size": 4}


def changed(root, files, profile="profile: inferencex-november\n"):
    start = {MASTER: config("old"), RUNNERS: CLUSTERS, CHANGELOG: entry("old", link=1)}
    repository = Repository.create(root, start | {"infx.yaml": profile})
    repository.commit(files | {CHANGELOG: log(start[CHANGELOG], entry("new"))})
    return open_change(root, "HEAD~1", "HEAD")


def refusals(change):
    return errors(check_change(change, CheckOptions()).findings)


def with_recipe(arguments=TP4, concs=(16, 32), sizes="", framework="vllm", **blocks):
    item = f"gpus-per-worker: 4, tp: 4, {sizes} conc-list: [16, 32], srt-recipe: r.yaml"
    recipe = {"base": {"roles": {"agg": {"args": arguments}}}}
    recipe |= {f"override_{n}": {"benchmark": {"env": {"CONC": c}}} for n, c in enumerate(concs)}
    master = config("old") + config("new", item, srt_recipe_dir="tiny", framework=framework)
    return {MASTER: master, RECIPE: json.dumps(recipe | blocks, indent=1)}


UNUSED = {"benchmark": {"env": {"CONC": 99}, "concurrencies": [99]}}
DEP = {"data-parallel-size": 4, "enable-expert-parallel": True}
CASES = {
    "all agrees": (with_recipe(), ""),
    "a variant with no point": (with_recipe(concs=(16, 32, 64)), ""),
    "vLLM's replicas": (with_recipe(DEP, sizes="ep: 4, dp-attn: true,"), ""),
    "an engine that takes TP from its GPUs": (with_recipe({"x": 1}, framework="atom"), ""),
    "a point with no variant": (with_recipe(concs=(16, 64)), "concurrency 32 has no variant"),
    "a point with two": (with_recipe(concs=(16, 32, 32)), "Name one with a selector"),
    "another TP": (with_recipe({"tensor-parallel-size": 2}), "has no variant"),
    "no TP": (with_recipe({"x": 1}), "runs with tp `1`"),
    "no EP": (with_recipe(sizes="ep: 4,", framework="sglang"), "runs with ep `1`"),
    "a bound key in an unused variant": (
        with_recipe(override_x=UNUSED),
        "`override_x.benchmark.concurrencies`",
    ),
}


@pytest.mark.parametrize(("files", "words"), CASES.values(), ids=CASES)
def test_binding(tmp_path, files, words):
    found = refusals(changed(tmp_path, files))
    assert {finding.rule for finding in found} == ({"recipe-binding"} if words else set())
    assert words in " ".join(finding.message for finding in found)


def test_only_a_profile_says_which_keys_are_bound(tmp_path):
    assert refusals(changed(tmp_path, with_recipe(override_x=UNUSED), profile="")) == []


NEW_VALUES = "matrix: {extra-values: {kv-offloading: [nvme], spec-decoding: [dflash]}}\n"
NVME = "tp: 8, spec-decoding: dflash, kv-offloading: nvme, kv-offload-backend: {name: disk}"


def test_a_change_adds_a_value_and_uses_it(tmp_path):
    master = config("old") + config("new", f"{NVME}, conc-list: [4]", block=AGENTIC)
    change = changed(tmp_path, {MASTER: master, "infx.yaml": NEW_VALUES}, profile="")
    assert refusals(change) == []
    # Reuse and sign-off read the change by the base branch's settings.
    job, *_ = analyse(open_change(tmp_path, "HEAD~1", "HEAD", Settings())).jobs()
    assert (job.kv_offloading, job.spec_decoding) == ("nvme", "dflash")


def test_a_value_that_is_not_declared_is_refused(tmp_path):
    item = f"{NVME.replace('nvme', 'nvm')}, conc-list: [4]"
    files = {MASTER: config("old") + config("new", item, block=AGENTIC), "infx.yaml": NEW_VALUES}
    assert "matrix.extra-values" in refusals(changed(tmp_path, files, profile=""))[0].message


@pytest.mark.parametrize(("month", "level"), [("november", "warning"), ("august", "error")])
def test_a_misplaced_entry_only_warns_in_november(tmp_path, month, level):
    old = {MASTER: config("old"), RUNNERS: CLUSTERS, CHANGELOG: entry("old", link=1)}
    repository = Repository.create(tmp_path, old | {"infx.yaml": f"profile: inferencex-{month}"})
    repository.commit({CHANGELOG: log(entry("old", text="Again."), old[CHANGELOG])})
    found = check_change(open_change(tmp_path, "HEAD~1", "HEAD"), CheckOptions()).findings
    assert [finding.level for finding in found if finding.rule == "not-at-end"] == [level]
