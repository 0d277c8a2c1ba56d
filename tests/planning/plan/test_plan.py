import hashlib
import json
import random

import pytest

from infx_actions import api
from infx_actions.planning.plan.file import read_plan
from tests.support.fleets import (
    AGENTIC,
    CHANGELOG,
    DISAGG,
    FIXED,
    MASTER,
    OLD,
    PULLS,
    START,
    TWO_CONFIGS,
    WORKERS,
    config,
    entry,
    log,
    throughput,
)
from tests.support.repository import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path / "repository", START)


def planned(repository, *entries, master=TWO_CONFIGS, **options):
    repository.write({CHANGELOG: log(OLD, *entries), MASTER: master})
    return api.plan(repository.root, **options)


def test_each_config_runs_once_and_its_fingerprint_leaves_out_the_defaults(repository):
    plan = planned(repository, entry("alpha"), entry("*", link=4))
    assert [row["model"] for row in throughput(plan)] == ["acme/alpha"] * 2 + ["acme/beta"] * 2
    row = throughput(plan)[0]
    left_out = ("conc", "exp-name", "recipe-fingerprint", "eval-only")
    text = json.dumps({k: row[k] for k in sorted(row) if k not in left_out}, separators=(",", ":"))
    assert row["recipe-fingerprint"] == hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("options", "flags", "jobs", "evals"),
    [
        ({}, {}, 4, [32, 64]),
        ({}, {"trim_conc": True}, 1, [32, 64]),
        ({}, {"evals_only": True}, 0, [32, 64]),
        ({}, {"all_evals": True}, 4, [4, 16, 32, 64]),
        ({"all_evals": "true"}, {}, 0, [4, 16, 32, 64]),
        ({"evals_only": "true"}, {}, 0, [32, 64]),
    ],
)
def test_modifiers(repository, options, flags, jobs, evals):
    master = config("alpha", "tp: 8, conc-list: [4, 16, 32, 64]")
    plan = planned(repository, entry("alpha", **options), master=master, **flags)
    assert (len(throughput(plan)), [row["conc"] for row in plan["evals"]]) == (jobs, evals)


def test_any_sequence_length_has_a_bucket(repository):
    master = config("alpha", block=FIXED.replace("8192", "8000"))
    assert list(planned(repository, entry("alpha"), master=master)["single_node"]) == ["8000_1024"]


def test_the_head_is_read_from_git_whatever_is_checked_out_or_configured(repository):
    repository.git("switch", "-c", "topic")
    repository.commit(
        {MASTER: config("alpha", image="new") + config("beta"), CHANGELOG: log(OLD, entry("alpha"))}
    )
    repository.git("switch", "main")
    repository.commit({CHANGELOG: log(OLD, entry("beta", link=9))})
    repository.write({MASTER: "not: [yaml"})
    for name, value in (
        ("color.ui", "always"),
        ("diff.external", "false"),
        ("core.quotepath", "on"),
    ):
        repository.git("config", name, value)
    outcome = repository.infx(
        "plan", "--base-ref", "main", "--head-ref", "topic", "--output", "p.json"
    )
    assert {row["image"] for row in throughput(outcome.json)} == {"new"}
    assert read_plan(repository.root / "p.json") == outcome.json


def test_with_nothing_edited_on_main_the_change_is_the_last_commit(repository):
    repository.commit({CHANGELOG: log(OLD, entry("beta"))})
    outcome = repository.infx("plan")
    assert {row["model"] for row in throughput(outcome.json)} == {"acme/beta"}
    assert "last commit" in outcome.stderr


def test_a_stale_remote_does_not_make_others_entries_ours(repository):
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repository.commit({CHANGELOG: log(OLD, entry("beta"))})
    repository.git("switch", "-c", "topic")
    plan = planned(repository, entry("beta"), entry("alpha", link=5))
    assert {row["model"] for row in throughput(plan)} == {"acme/alpha"}


def test_a_bad_ref_or_a_shallow_clone_says_what_to_fetch(repository, tmp_path):
    bad = repository.infx("plan", "--base-ref", "origin/next")
    assert (bad.code, "git fetch origin next" in bad.stderr) == (3, True)
    repository.git("switch", "-c", "topic")
    repository.commit()
    repository.git(
        "clone", "--depth=1", "--no-single-branch", repository.root.as_uri(), tmp_path / "c"
    )
    shallow = Repository(tmp_path / "c").infx("plan", "--base-ref", "origin/main")
    assert (shallow.code, "git fetch --unshallow" in shallow.stderr) == (3, True)


@pytest.mark.parametrize("ref", ["main", "origin/main", "upstream/main"])
def test_the_advised_fetch_makes_the_ref_known(repository, tmp_path, ref):
    repository.git("switch", "-c", "topic")
    repository.commit()
    repository.git("clone", "--depth=1", repository.root.as_uri(), tmp_path / "c")
    clone = Repository(tmp_path / "c")
    clone.git("remote", "add", "upstream", repository.root.as_uri())
    for command in clone.infx("plan", "--base-ref", ref).stderr.split("`")[-2].split(" && "):
        clone.git(*command.split()[1:])
    assert clone.infx("plan", "--base-ref", ref).code == 0
    assert "fetch" not in clone.infx("plan", "--base-ref", f"{ref}~99").stderr


def test_a_refused_plan_prints_nothing(repository):
    repository.write({CHANGELOG: log(OLD, entry("gamma"))})
    outcome = repository.infx("plan")
    assert (outcome.code, outcome.stdout) == (1, "")


def test_entries_of_another_repository_can_be_skipped_by_name(repository):
    foreign = entry("beta", link=f"{PULLS.replace('acme', 'other')}/7")
    repository.write({CHANGELOG: log(OLD, entry("alpha"), foreign)})
    outcome = repository.infx("plan", "--repository", "ACME/bench")
    assert (len(throughput(outcome.json)), "another repository" in outcome.stderr) == (2, True)


APPEND = entry("alpha", append_only="true")
MORE = "tp: 8, conc-list: [16, 32, 64]"
GROWN = config("alpha", MORE) + config("beta")


@pytest.mark.parametrize(
    ("entries", "master", "flags", "said"),
    [
        ([APPEND, entry("beta")], GROWN, {}, "ordinary entry"),
        ([APPEND], GROWN, {"evals_only": True}, "runs no evals"),
        (
            [entry("new", append_only="true")],
            TWO_CONFIGS + config("new"),
            {},
            "`new` has no points",
        ),
        ([APPEND], config("alpha", MORE) + config("beta", MORE), {}, "`beta` changed"),
        ([APPEND], GROWN.replace("16, 32, 64", "32, 64"), {}, "loses 8k1k TP8 at 16"),
        ([APPEND], config("alpha", MORE, image="x") + config("beta"), {}, "`image` changed"),
        ([APPEND], TWO_CONFIGS, {}, "adds no point"),
        (
            [APPEND],
            config("alpha", MORE, "tp: 8, spec-decoding: mtp, conc-list: [1]") + config("beta"),
            {},
            "starts a curve",
        ),
        (
            [APPEND],
            config("alpha", MORE, "tp: 8, conc-list: [1], params: {shared-prefix: 512}")
            + config("beta"),
            {},
            "starts a curve",
        ),
    ],
)
def test_append_only_refusals_name_the_cause(repository, entries, master, flags, said):
    with pytest.raises(api.InputError) as caught:
        planned(repository, *entries, master=master, **flags)
    [finding] = [finding for finding in caught.value.findings if finding.level == "error"]
    assert (finding.rule, said in finding.message) == ("append-only", True)


def test_append_only_refuses_a_curve_that_was_measured_on_another_image(repository):
    other = config("beta", "tp: 4, conc-list: [16]", model="acme/alpha", image="acme/engine:2")
    repository.commit({MASTER: config("alpha") + other})
    both = entry("alpha", "beta", append_only="true")
    with pytest.raises(api.InputError, match="measured on `acme/engine:1` and `acme/engine:2`"):
        planned(repository, both, master=config("alpha", MORE) + other)


def test_append_only_refuses_a_point_that_joins_another_configs_curve(repository):
    other = config(
        "beta",
        "tp: 4, spec-decoding: mtp, conc-list: [16]",
        model="acme/alpha",
        image="acme/engine:2",
    )
    repository.commit({MASTER: config("alpha") + other})
    grown = config(
        "alpha", "tp: 8, conc-list: [16, 32]", "tp: 8, spec-decoding: mtp, conc-list: [4]"
    )
    with pytest.raises(api.InputError, match="joins a curve measured on `acme/engine:2`"):
        planned(repository, entry("alpha", "beta", append_only="true"), master=grown + other)


@pytest.mark.parametrize("multinode", [False, True])
@pytest.mark.parametrize("block", [FIXED, AGENTIC], ids=["fixed", "agentic"])
def test_append_only_plans_exactly_the_added_points(repository, multinode, block):
    def master(points):
        shape = WORKERS if multinode else "tp: 8" + ", kv-offloading: none" * (block == AGENTIC)
        lists = {tp: [conc for size, conc in points if size == tp] for tp in (2, 4, 8)}
        items = (
            f"{shape.replace('tp: 8', f'tp: {tp}')}, conc-list: {c}" for tp, c in lists.items() if c
        )
        return config("alpha", *items, block=block, **(DISAGG if multinode else {}))

    rng, grid = random.Random(5), [(tp, conc) for tp in (2, 4, 8) for conc in range(1, 7)]
    for _ in range(8):
        points = rng.sample(grid, rng.randint(2, 12))
        cut = rng.randrange(1, len(points))
        repository.commit({MASTER: master(points[:cut]), CHANGELOG: OLD})
        plan = planned(repository, APPEND, master=master(rng.sample(points, len(points))))
        found = [
            (row.get("prefill", row)["tp"], conc)
            for row in throughput(plan)
            for conc in (row["conc"] if multinode else [row["conc"]])
        ]
        assert sorted(found) == sorted(points[cut:])
        assert not any(plan[group] for group in plan if group.endswith("evals"))
