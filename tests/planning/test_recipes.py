import pytest

from infx_actions import api
from tests.support.commands import infx, shared
from tests.support.fleets import (
    AGENTIC,
    CHANGELOG,
    CLUSTERS,
    DISAGG,
    DRAM,
    HARDWARE,
    MASTER,
    OLD,
    RUNNERS,
    WORKERS,
    config,
    entry,
    log,
    rows,
    throughput,
    write,
)
from tests.support.repository import Repository

SINGLE = "benchmarks/single_node/srt-slurm-recipes/d/r.yaml"
MULTI = "benchmarks/multi_node/srt-slurm-recipes/d/r.yaml"
ROLES = "schema: 2\nbase:\n  roles: {prefill: {nodes: 1}, decode: {nodes: 2}}\n"
BUNDLE = """\
schema: 2
base:
  model: {container: "acme#engine:1", path: "hf:acme/alpha"}
  roles: {agg: {args: {tensor-parallel-size: 8, max-num-seqs: 64}}}
override_c1: {benchmark: {env: {CONC: "1"}}}
override_c2: {benchmark: {env: {CONC: "2"}}}
"""


def agentic(concs="[1, 2]", recipe="r.yaml", **fields):
    text = f"tp: 8, kv-offloading: none, conc-list: {concs}, srt-recipe: '{recipe}'"
    return config("alpha", text, block=AGENTIC, srt_recipe_dir="d", **fields)


def newer(root, master, recipes, **options):
    return rows(root, master, {RUNNERS: CLUSTERS} | recipes, **options)


def findings(root, master, recipes, runners=CLUSTERS):
    write(root, {MASTER: master, RUNNERS: runners} | recipes)
    found = infx("matrix", "check", cwd=root).json["findings"]
    return [(finding["rule"], finding["level"], finding["message"]) for finding in found]


@pytest.mark.parametrize(
    ("selector", "block", "nodes"),
    [
        (":base", "", 3),
        ("", "override_x: {}", 2),
        (":override_x", "override_x: {roles: {decode: {nodes: colocate}}}", 1),
        (":override_x", "override_x: {roles: {decode: null}, services: [{nodes: 2}]}", 3),
        (":override_x", "override_x: {services: [{nodes: 2, enabled: false}]}", 3),
        (":zip_override_x[1]", "zip_override_x: {roles: {prefill: {nodes: [1, 5]}}}", 7),
        (
            ":override_x",
            "override_x: {frontend: {dedicated_node: true},"
            " infra: {etcd_nats_dedicated_node: true}, benchmark: {colocate_with_frontend: false}}",
            5,
        ),
    ],
)
def test_node_count(tmp_path, selector, block, nodes):
    text = f"{WORKERS}, conc-list: [1], srt-recipe: 'r.yaml{selector}'"
    [row] = newer(tmp_path, config("a", text, srt_recipe_dir="d", **DISAGG), {MULTI: ROLES + block})
    assert (row["node-count"], row["srt-recipe"]) == (nodes, MULTI + selector)


def test_an_aggregated_worker_becomes_a_pair(tmp_path):
    worker = "worker: {tp: 16, ep: 1, dp-attn: false, additional-settings: [A=1]}"
    text = f"{worker}, num-nodes: 3, {DRAM}, conc-list: [4], srt-recipe: r.yaml"
    master = config("a", text, block=AGENTIC, srt_recipe_dir="d", multinode="true")
    [row] = newer(tmp_path, master, {MULTI: "schema: 2"})
    assert row["exp-name"] == "tiny_p1x16_d0x16_conc4_kvdram-cache"
    assert (row["node-count"], row["total-cpu-dram-gb"]) == (3, 2399)
    assert "additional-settings" not in row["decode"]


def test_stage_c_takes_nodes_from_the_recipe_and_leaves_dram_to_the_launcher(tmp_path):
    worker = "worker: {gpus-per-worker: 16, tp: 16, ep: 1, dp-attn: false}"
    text = f"{worker}, {DRAM}, conc-list: [4], srt-recipe: 'r.yaml:base'"
    master = config("a", text, block="agentic-coding:\n    -", srt_recipe_dir="d", multinode="true")
    [row] = newer(tmp_path, master, {MULTI: ROLES})
    assert row["node-count"] == 3
    assert "total-cpu-dram-gb" not in row


def test_a_vendor_suite_is_data_and_runs_beside_the_ordinary_eval(tmp_path):
    settings = "matrix: {vendor-suites: {tiny: {framework: acme, suite: tools}}}"
    found = newer(tmp_path, agentic(), {SINGLE: BUNDLE, "infx.yaml": settings}, evals="only")
    assert [(row["conc"], row["eval-suite"]) for row in found] == [
        (1, "tools"),
        (2, "tools"),
        (2, ""),
    ]


@pytest.mark.parametrize(
    ("difference", "profile", "concs"),
    [
        ("roles: {agg: {env: {A: '1'}}}", "inferencex-november", [1, 2]),
        ("environment: {A: '1'}", "inferencex-november", [1, 2]),
        ("frontend: {env: {A: '1'}}", "inferencex-november", [2]),
        ("environment: {A: '1'}", "inferencex-august", [2]),
    ],
)
def test_november_evaluates_each_engine_environment(tmp_path, difference, profile, concs):
    recipe = BUNDLE.replace("override_c1: {", f"override_c1: {{{difference}, ")
    files = {SINGLE: recipe, "infx.yaml": f"profile: {profile}\n"}
    assert [row["conc"] for row in newer(tmp_path, agentic(), files, evals="only")] == concs


def test_video_runs_only_when_asked_for(tmp_path):
    block = "video-generation:\n    - spec: clips.yaml\n      set: v1"
    text = config(
        "a", "gpus: 2, conc-list: [4, 1], srt-recipe: r.yaml", block=block, srt_recipe_dir="d"
    )
    assert newer(tmp_path, text, {SINGLE: "schema: 2"}) == []
    [row] = newer(tmp_path, text, {}, scenarios=["video-generation"], trim_conc=True)
    assert (row["exp-name"], row["conc-list"], row["run-eval"]) == (
        "tiny_video_clips_v1_g2",
        [1],
        False,
    )


def test_a_forgotten_recipe_folder_is_named(tmp_path):
    master = agentic().replace("srt-recipe-dir", "# srt-recipe-dir")
    [(rule, _, message)] = findings(tmp_path, master, {SINGLE: BUNDLE})
    assert rule == "recipe-missing"
    assert "`r.yaml` does not exist. Give the config `srt-recipe-dir`" in message


def test_a_recipe_that_agrees_has_no_finding(tmp_path):
    assert findings(tmp_path, agentic(), {SINGLE: BUNDLE}) == []


@pytest.mark.parametrize(
    ("master", "recipe", "rule", "level", "said"),
    [
        (agentic(recipe="rr.yaml"), BUNDLE, "recipe-missing", "error", "Did you mean `r.yaml`?"),
        (agentic(recipe="r.yaml:override_c3"), BUNDLE, "recipe-missing", "error", "no variant"),
        (agentic(recipe="../r.yaml"), BUNDLE, "schema", "error", "relative path"),
        (agentic("[1, 1]"), BUNDLE, "schema", "error", "repeats"),
        (agentic(), BUNDLE + "base: {}", "duplicate-key", "error", "`base`"),
        (agentic(image="acme/engine:2"), BUNDLE, "recipe-mismatch", "warning", "acme/engine:2"),
        (agentic(model="acme/other"), BUNDLE, "recipe-mismatch", "warning", "acme/other"),
        (agentic("[1, 2, 4]"), BUNDLE, "recipe-variant", "warning", "concurrency 4 has no variant"),
        (agentic("[1]"), BUNDLE, "recipe-variant", "warning", "No point runs `override_c2`"),
        (agentic(), "roles: {agg: {args: {tp-size: 4}}}", "recipe-mismatch", "warning", "tp `4`"),
    ],
)
def test_recipe_consistency(tmp_path, master, recipe, rule, level, said):
    [(found_rule, found_level, message)] = findings(tmp_path, master, {SINGLE: recipe})
    assert (found_rule, found_level) == (rule, level)
    assert said in message


@pytest.mark.parametrize(
    ("is_swept", "is_old", "settings", "level"),
    [
        (True, False, "", "error"),
        (True, True, "", "error"),
        (False, False, "", "warning"),
        (True, True, "rules: {recipe-mismatch: warning}", "warning"),
    ],
)
def test_a_mislabelled_config_is_not_swept(tmp_path, is_swept, is_old, settings, level):
    wrong = agentic(image="acme/engine:2")
    start = {MASTER: wrong if is_old else agentic(), RUNNERS: CLUSTERS, CHANGELOG: OLD}
    repository = Repository.create(tmp_path, start | {SINGLE: BUNDLE, "infx.yaml": settings})
    repository.write({MASTER: wrong, CHANGELOG: log(OLD, entry("alpha")) if is_swept else OLD})
    assert [f.level for f in api.check(tmp_path) if f.rule == "recipe-mismatch"] == [level]


def classic(path):
    setting = f"tp: 8, additional-settings: ['CONFIG_FILE=recipes/{path}']"
    return config("alpha", f"{WORKERS.replace('tp: 8', setting)}, conc-list: [16]", **DISAGG)


def test_classic_configs_are_checked_through_config_file(tmp_path):
    arguments = "{tensor-parallel-size: 2, data-parallel-size: 4, expert-parallel-size: 4}"
    recipe = {MULTI: f"backend: {{type: vllm, vllm_config: {{decode: {arguments}}}}}"}
    [(_, _, message)] = findings(tmp_path, classic("d/r.yaml"), recipe, HARDWARE)
    assert "decode tp `2`" in message
    assert findings(tmp_path, classic("d/x.yaml"), {}, HARDWARE)[0][:2] == (
        "recipe-missing",
        "error",
    )
    external = {"infx.yaml": "matrix: {external-recipes: [recipes/d/*]}"}
    assert findings(tmp_path, classic("d/x.yaml"), external, HARDWARE) == []


def test_without_a_recipe_tree_nodes_are_estimated(tmp_path):
    assert findings(tmp_path, classic("d/r.yaml"), {})[0][:2] == ("no-recipe-tree", "warning")
    assert newer(tmp_path, classic("d/r.yaml"), {})[0]["node-count"] == 2


def test_labels_and_clusters_must_agree(tmp_path):
    runners = CLUSTERS.replace("h200: [", "h200: [stray_00, ")
    [(rule, _, message)] = findings(tmp_path, agentic(), {SINGLE: BUNDLE}, runners)
    assert (rule, "`stray_00`" in message) == ("runner-labels", True)


@pytest.fixture
def repository(tmp_path):
    files = {MASTER: agentic(), RUNNERS: CLUSTERS, CHANGELOG: OLD, SINGLE: BUNDLE}
    return Repository.create(tmp_path, files)


def test_a_recipe_edit_changes_only_its_own_points(repository):
    def prints():
        return [row["recipe-fingerprint"] for row in api.expand(api.load(repository.root))]

    before = prints()
    edited = BUNDLE.replace(
        "override_c2: {", "override_c2: {roles: {agg: {args: {max-num-seqs: 8}}}, "
    )
    repository.write({SINGLE: edited, CHANGELOG: log(OLD, entry("alpha", append_only="true"))})
    assert [old == new for old, new in zip(before, prints(), strict=True)] == [True, False]
    [[changed]] = [diff["changed"] for diff in repository.infx("matrix", "diff").json["configs"]]
    assert changed["fields"] == {"recipe.roles.agg.args.max-num-seqs": {"from": 64, "to": 8}}
    [refusal] = api.check(repository.root)
    assert (refusal.rule, "max-num-seqs" in refusal.message) == ("append-only", True)


def test_appending_a_variant_across_the_move_to_a_subfolder(repository):
    (repository.root / "inferencex-e2e").mkdir()
    repository.git("mv", "configs", "benchmarks", CHANGELOG, "inferencex-e2e")
    files = {
        MASTER: agentic("[1, 2, 4]"),
        SINGLE: BUNDLE + 'override_c4: {benchmark: {env: {CONC: "4"}}}\n',
        CHANGELOG: log(OLD, entry("alpha", append_only="true")),
    }
    repository.commit({f"inferencex-e2e/{name}": text for name, text in files.items()})
    for folder, name in (("", f"inferencex-e2e/{CHANGELOG}"), ("inferencex-e2e", CHANGELOG)):
        refs = ("--base-ref", "HEAD~1", "--head-ref", "HEAD", "--changelog-file", name)
        planned = infx("plan", *refs, cwd=repository.root / folder)
        assert ([row["conc"] for row in throughput(planned.json)], planned.stderr) == ([4], "")


def test_no_evals_and_retired_entries(repository):
    repository.write({CHANGELOG: log(OLD, entry("alpha", no_evals="true"))})
    plan = api.plan(repository.root)
    assert (len(throughput(plan)), plan["agentic_evals"]) == (2, [])
    with pytest.raises(api.InputError, match="runs no evals"):
        api.plan(repository.root, all_evals=True)
    repository.write({CHANGELOG: log(OLD, entry("alpha", retired="true"))})
    assert "still defined" in api.check(repository.root)[0].message
    repository.write({MASTER: "# none left"})
    assert api.check(repository.root) == []
    assert throughput(api.plan(repository.root)) == []


def test_the_real_stage_a_and_c_files():
    root, runners = shared("data/recipe-format"), ("--runner-config", "configs/runners.yaml")
    files = ("--config-files", "stage-a/configs/amd-master.yaml", *runners)
    items = infx("matrix", "explain", "kimik3-*-atom-*", *files, cwd=root).json["items"]
    assert [budget["per-rank-gb"] for item in items for budget in item["dram"]] == [128, 192]
    files = ("--config-files", "stage-c/configs/nvidia-master.yaml", *runners)
    stage_c = infx("matrix", "full-sweep", *files, cwd=root)
    assert [row["node-count"] for row in stage_c.json if "prefill" in row] == [4, 4, 8, 4]
    assert "no-recipe-tree" in stage_c.stderr
