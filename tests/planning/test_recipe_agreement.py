import json

import pytest

from infx_actions.core.project import local_project
from infx_actions.planning.advice.recipes import agreement_findings, recipe_findings
from infx_actions.planning.configs.fleet import Fleet
from tests.support.fleets import (
    AGENTIC,
    CLUSTERS,
    DISAGG,
    DRAM,
    FIXED,
    HARDWARE,
    MASTER,
    RUNNERS,
    config,
    write,
)

FOLDER = "benchmarks/multi_node/srt-slurm-recipes"
TP4 = "tp: 4, ep: 1, dp-attn: false"
DEP4 = "tp: 4, ep: 4, dp-attn: true"
NO_OFFLOAD = {"block": AGENTIC, "item": "kv-offloading: none,"}


def fleet_with(
    root, prefill=TP4, files=None, path="d/r.yaml", item="", setting="A=1", workers=1, **fields
):
    settings = f"additional-settings: [CONFIG_FILE=recipes/{path}, {setting}]"
    text = (
        f"{item} conc-list: [32], prefill: {{num-worker: {workers}, {prefill}, {settings}}}, "
        f"decode: {{num-worker: 1, {TP4}}}"
    )
    write(root, {MASTER: config("a", text, **DISAGG, **fields), RUNNERS: HARDWARE} | (files or {}))
    return Fleet(local_project(root))


def recipe(prefill=(), decode=(), role=(), **rest):
    roles = {
        "prefill": {"args": {"tensor-parallel-size": 4, **dict(prefill)}, **dict(role)},
        "decode": {"args": {"tensor-parallel-size": 4, **dict(decode)}},
    }
    return json.dumps({"roles": roles, **rest})


VLLM_DEP4 = {"tensor-parallel-size": 1, "data-parallel-size": 4, "enable-expert-parallel": True}
STORE = {"kv-transfer-config": '{"kv_connector": "MooncakeStoreConnector"}'}
CASES = {
    "all agrees": (recipe(benchmark={"isl": 8192, "osl": 1024}), {}, []),
    "vLLM's DEP": (recipe(VLLM_DEP4), {"prefill": DEP4}, []),
    "DEP written as tp 1": (recipe(VLLM_DEP4), {"prefill": "tp: 1, ep: 4, dp-attn: true"}, []),
    "replicas counted as workers": (recipe({"data-parallel-size": 2}), {"workers": 2}, []),
    "SGLang's plain replicas": (recipe({"dp-size": 2}), {"framework": "sglang"}, []),
    "a recipe with no arguments": ("name: r", {"prefill": DEP4}, []),
    "DP attention on": (
        recipe({"enable_attention_dp": True}),
        {"framework": "trt"},
        ["prefill dp-attn `true`"],
    ),
    "DP attention left out": (
        recipe(),
        {"prefill": DEP4, "framework": "sglang"},
        ["prefill dp-attn `false`"],
    ),
    "expert parallelism": (recipe(decode={"enable-expert-parallel": True}), {}, ["decode ep `4`"]),
    "workers": (recipe(role={"workers": 3}), {}, ["prefill num-worker `3`"]),
    "input length": (recipe(benchmark={"isl": 1024}), {}, ["isl `1024`"]),
    "output length": (recipe(benchmark={"env": {"OSL": "8192"}}), {}, ["osl `8192`"]),
    "GPUs as stated": (recipe(role={"gpus": 8}), {}, ["prefill GPUs `8`"]),
    "GPUs by replicas": (
        recipe(VLLM_DEP4 | {"tensor-parallel-size": 4}),
        {"prefill": "tp: 4, ep: 16, dp-attn: true"},
        ["prefill GPUs `16`"],
    ),
    "agentic results are divided by tp": (
        recipe(VLLM_DEP4),
        {"prefill": "tp: 1, ep: 4, dp-attn: true", **NO_OFFLOAD},
        ["prefill GPUs `4`"],
    ),
    "nodes": (recipe(role={"nodes": 2}), {"setting": "PREFILL_NODES=1"}, ["prefill nodes `2`"]),
    "prefill needs only the input": (recipe({"max_seq_len": 8192}, {"max_seq_len": 9216}), {}, []),
    "a short context": (
        recipe(decode={"context-length": 9215}),
        {},
        ["decode max-model-len `9215`"],
    ),
    "a host cache": (
        recipe({"kv_cache_config": {"host_cache_size": 9}}),
        NO_OFFLOAD,
        ["`host_cache_size`"],
    ),
    "no host cache": (recipe({"kv_cache_config": {"host_cache_size": 0}}), NO_OFFLOAD, []),
    "HiCache": (recipe({"enable-hierarchical-cache": True}), NO_OFFLOAD, ["hierarchical"]),
    "a store": (recipe(STORE), NO_OFFLOAD, ["MooncakeStoreConnector"]),
    "a store under its label": (recipe(STORE), {"block": AGENTIC, "item": f"{DRAM},"}, []),
    "the client is told of no offload": (
        recipe(benchmark={"env": {"KV_OFFLOADING": "none"}}),
        {"block": AGENTIC, "item": f"{DRAM},"},
        ["KV_OFFLOADING `none`"],
    ),
    "the client is told the label": (
        recipe(benchmark={"env": {"KV_OFFLOADING": "none"}}),
        NO_OFFLOAD,
        [],
    ),
    "a repeat that loses nothing": ("name: r\nname: r\n", {}, []),
    "a repeat that loses a value": ("name: r\nname: s\n", {}, ["one is lost"]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_recipe_is_held_to_its_config(tmp_path, case):
    text, options, expected = CASES[case]
    fleet = fleet_with(tmp_path, files={f"{FOLDER}/d/r.yaml": text}, **{"block": FIXED, **options})
    assert fleet.config("a").faults == ()
    found = recipe_findings(fleet, fleet.config("a"))
    assert len(found) == len(expected), found
    for finding, words in zip(found, expected, strict=True):
        assert words in finding.message
        assert finding.subject == "a"


def test_a_sign_off_gets_the_deployment_and_not_the_image(tmp_path):
    text = recipe(
        {"tensor-parallel-size": 8},
        {"max-model-len": 100},
        model={"container": "acme/other:1"},
        benchmark={"concurrencies": "4x8"},
    )
    fleet = fleet_with(tmp_path, files={f"{FOLDER}/d/r.yaml": text})
    found = agreement_findings(fleet, fleet.config("a"))
    assert [f.rule for f in found] == ["recipe-mismatch", "recipe-variant", "recipe-context"]
    assert len(recipe_findings(fleet, fleet.config("a"))) == 4


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("roles: {agg: {nodes: 2}}", []),
        ("roles: {agg: {nodes: 1}}\nservices: [{nodes: 1}]", []),
        ("roles: {agg: {nodes: 4}}", ["recipe-mismatch"]),
        ("schema: 2", []),
        (None, ["recipe-missing"]),
    ],
)
def test_num_nodes_agrees_with_the_recipe(tmp_path, text, rules):
    item = f"worker: {{{TP4}}}, num-nodes: 2, conc-list: [4], srt-recipe: r.yaml"
    files = {f"{FOLDER}/d/r.yaml": text} if text else {f"{FOLDER}/other.yaml": "name: x"}
    master = config("a", item, srt_recipe_dir="d", multinode="true")
    fleet = Fleet(local_project(write(tmp_path, {MASTER: master, RUNNERS: CLUSTERS} | files)))
    assert [f.rule for f in agreement_findings(fleet, fleet.config("a"))] == rules


@pytest.mark.parametrize(
    ("script", "is_found"),
    [
        (f'cp -rT "$GITHUB_WORKSPACE/{FOLDER}/d" recipes/x/y || exit 1', True),
        (
            f'mkdir -p x && cp -rT \\\r\n  "${{W}}/{FOLDER}/d/" \\\r\n  "$SRT/recipes/x/y/"\r\n',
            True,
        ),
        (f'FROM="$W/{FOLDER}"\nTO=recipes/x/y\nif true; then cp -a "$FROM/d/." "$TO"; fi', True),
        (f"cp {FOLDER}/d/r.yaml recipes/x/y/  # it's new", True),
        (f"rsync -a {FOLDER}/d/* recipes/x/y", True),
        (f"# cp -rT {FOLDER}/d recipes/x/y", False),
        (f"cp -rT {FOLDER}/d recipes/x/yy", False),
        (f"cp -rT {FOLDER}/e recipes/x/y", False),
        (f'cp -rT "{FOLDER}/d recipes/x/y', False),
    ],
)
def test_a_recipe_is_found_where_a_launcher_copies_it_from(tmp_path, script, is_found):
    files = {f"{FOLDER}/d/r.yaml": recipe(benchmark={"isl": 1}), "runners/launch_a.sh": script}
    fleet = fleet_with(tmp_path, files=files, path="x/y/r.yaml")
    [finding] = recipe_findings(fleet, fleet.config("a"))
    assert finding.rule == ("recipe-mismatch" if is_found else "recipe-missing")
