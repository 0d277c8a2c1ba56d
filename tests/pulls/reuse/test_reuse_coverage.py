"""What a run covers, with real git histories."""

import json

import pytest

from infx_actions.core.errors import OutsideError
from tests.support.act_example import CHANGELOG, with_entry
from tests.support.reuse_world import AGENTIC_KEY, CONFIGS, FIXED_KEY, LAUNCHER

either_workflow = pytest.mark.parametrize("stored", [True, False], ids=["ours", "inferencex"])
NEW_IMAGE = (CONFIGS, "v0.20.0", "v0.21.0")


def gaps(choice):
    return sorted((p.state, p.kind, p.point.conc) for p in choice.source.coverage.gaps)


@either_workflow
def test_missing_and_failed_points_are_named_and_need_a_pin(world, stored):
    artifacts = world.artifacts(stored=stored, keep=lambda row: row["conc"] != 48)
    artifacts["results_bmk"]["agg_bmk.json"][0]["tput_per_gpu"] = 0
    world.sweep(50, artifacts)
    world.ask()
    expected = [("failed", "benchmark", 4), ("missing", "benchmark", 48), ("missing", "eval", 48)]
    assert world.resolve().unmet
    assert gaps(world.resolve()) == expected
    world.ask("/use 50")
    done = world.infx("resolve", "--pr-number", 7, "--format", "table")
    assert done.code == 0
    assert "is reused with gaps" in done.stdout
    assert "missing: benchmark `wren fp8 h200 vllm 8k1k TP8 conc 48`" in done.stdout


@either_workflow
def test_a_new_image_changes_every_point(world, stored):
    world.sweep(50, world.artifacts(stored=stored))
    world.push(world.edited(*NEW_IMAGE))
    world.ask()
    choice = world.resolve()
    assert choice.unmet
    points = choice.source.coverage.points
    assert {(p.state, p.detail) for p in points} == {("changed", "Since the run: `image` changed.")}
    assert choice.source.coverage.extra == ()


@either_workflow
def test_added_points_are_missing_and_dropped_ones_are_only_named(world, stored):
    world.sweep(50, world.artifacts(stored=stored))
    world.ask()
    world.push(world.edited(CONFIGS, "[4, 16]", "[4]"))
    choice = world.resolve()
    assert choice.usable
    assert choice.source.coverage.extra == ("wren fp8 h200 vllm 1k1k TP4 conc 16",)
    world.push(world.edited(CONFIGS, "[4]", "[4, 64]"))
    assert gaps(world.resolve()) == [("missing", "benchmark", 64)]


def test_results_without_fingerprints_are_checked_by_the_runs_commit(world):
    artifacts = world.artifacts(stored=False)
    for row in artifacts["results_bmk"]["agg_bmk.json"]:
        del row["recipe_fingerprint"], row["image"]
    run = world.sweep(50, artifacts)
    world.ask()
    assert world.resolve().usable
    world.push(world.edited(*NEW_IMAGE))
    assert {state for state, _, _ in gaps(world.resolve())} == {"changed"}
    run["head_sha"] = "c" * 40
    assert "matched only by the fields that they state" in world.resolve().source.notes[0]


@either_workflow
def test_a_trimmed_run_is_not_a_full_one(world, stored):
    world.sweep(51, world.artifacts(stored=stored, trim_conc=True))
    world.ask()
    assert world.resolve().unmet
    world.sweep(50)
    choice = world.resolve()
    assert choice.source.run.id == 50
    assert "Run 51 is not complete" in choice.passed_over[0]
    world.ask("/use 51")
    choice = world.resolve()
    assert (choice.usable, choice.source.complete) == (True, False)
    assert len(gaps(choice)) == 5


def test_a_run_with_all_evals_covers_the_usual_ones(empty_world):
    empty_world.open("wren-*")
    empty_world.sweep(50, empty_world.artifacts(all_evals=True))
    empty_world.ask()
    assert empty_world.resolve().source.complete


def test_a_low_score_is_a_failed_point(world):
    artifacts = world.artifacts()
    artifacts["eval_results_all"]["agg_eval_all.json"][0]["score"] = 0.2
    world.sweep(50, artifacts, conclusion="failure")
    world.ask("/use 50")
    (gap,) = world.resolve().source.coverage.gaps
    assert (gap.state, gap.kind) == ("failed", "eval")
    assert gap.detail.startswith("It scored 0.2, below")


@either_workflow
@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["full", "shallow"])
def test_a_rebase_keeps_the_run_and_names_what_main_changed(world, stored, options):
    world.push(world.edited(LAUNCHER, "SYNTHETIC run", "Made-up run"))
    world.sweep(50, world.artifacts(stored=stored))
    world.origin.commit(world.edited(LAUNCHER, "An example", "A sample", "main"))
    world.rebase()
    world.clone(*options)
    world.ask()
    choice = world.resolve()
    assert choice.usable
    assert choice.source.drift == ({}, (LAUNCHER,))


def test_a_commit_that_is_gone_is_a_gap_that_only_a_pin_accepts(world):
    world.sweep(50, world.artifacts(stored=False), head_sha="c" * 40)
    world.ask()
    assert not world.resolve().usable
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.usable
    assert "launchers and recipes were not compared" in choice.reason
    assert choice.to_json()["coverage"]["edited-files"] is None


def test_a_launcher_edited_after_the_run_needs_a_pin(world):
    world.sweep(50)
    world.push(world.edited(LAUNCHER, "-euo", "-eu -o"))
    world.ask()
    assert world.resolve().unmet
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.usable
    assert choice.to_json()["coverage"]["edited-files"] == [LAUNCHER]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".github/workflows/run-sweep.yml", "jobs:", "env: {FAST: '1'}\njobs:"),
        (CONFIGS, f"{FIXED_KEY}:\n", f"{FIXED_KEY}:\n  env: {{FAST: '1'}}\n"),
    ],
)
def test_what_changes_a_key_and_no_row_needs_a_pin(world, path, old, new):
    world.sweep(50)
    world.push(world.edited(path, old, new))
    world.ask()
    choice = world.resolve()
    assert (choice.usable, list(choice.source.drift.edited)) == (False, [path])


def test_with_no_inputs_declared_any_recipe_may_be_read(empty_world):
    world, tree = empty_world, "benchmarks/multi_node/srt-slurm-recipes"
    recipes = {f"{tree}/{name}.yaml": "name: first\n" for name in ("used", "unused")}
    world.push(recipes | world.edited(CONFIGS, "NODES=2", "NODES=2, CONFIG_FILE=recipes/used.yaml"))
    world.open("wren-fp4-gb200-dynamo-vllm")
    world.sweep(50)
    world.push(dict.fromkeys(recipes, "name: second\n"))
    world.ask()
    drift = world.resolve().source.drift
    assert (list(drift.edited), drift.others) == (sorted(recipes), ())


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["full", "shallow"])
def test_what_main_does_to_the_same_config_is_seen_before_the_merge(world, options):
    world.sweep(50)
    world.origin.commit(world.edited(*NEW_IMAGE, "main"))
    world.clone(*options)
    world.ask()
    assert {state for state, _, _ in gaps(world.resolve())} == {"changed"}


def test_a_changelog_conflict_does_not_lose_the_run(world):
    world.sweep(50)
    world.origin.commit(with_entry(world.origin, "wren-fp4-*", number=8))
    world.ask()
    assert world.resolve().usable


def test_a_clone_that_cannot_get_the_commits_claims_nothing(world):
    world.sweep(50)
    world.ask("/use 50")
    world.clone().git("remote", "set-url", "origin", world.folder / "nowhere")
    with pytest.raises(OutsideError, match="git fetch origin main pull/7/head"):
        world.resolve()


def test_a_change_that_cannot_be_planned_says_where(world):
    world.sweep(50)
    broken = world.edited(CHANGELOG, FIXED_KEY, "no-such-config")
    line = broken[CHANGELOG].partition("no-such-config")[0].count("\n") + 1
    world.push(broken)
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.unmet
    assert f"`{CHANGELOG}`, line {line}:" in choice.reason


def test_the_pull_requests_own_settings_are_not_obeyed(world):
    world.sweep(50)
    settings = json.dumps({"reuse": {"watched-files": []}, "project": {"changelog": "empty.yaml"}})
    world.push({"infx.yaml": settings, "empty.yaml": "[]\n", LAUNCHER: "exit 0\n"})
    world.ask()
    choice = world.resolve()
    assert choice.unmet
    assert len(choice.source.coverage.points) == 9
    assert "this check used the base's" in choice.source.notes[0]


def test_an_outage_is_not_taken_for_a_commit_that_is_gone(world):
    world.routes.add_run(50, "c" * 40, "change", world.artifacts(stored=False))
    world.ask("/use 50")
    clone = world.clone()
    assert world.resolve().usable
    clone.git("remote", "set-url", "origin", world.folder / "nowhere")
    with pytest.raises(OutsideError, match="Could not fetch the history"):
        world.resolve()


@pytest.mark.parametrize("nested", [True, False])
def test_a_fast_run_with_no_record_is_known_by_its_duration(empty_world, nested):
    world = empty_world
    world.open(AGENTIC_KEY)
    for run_id, seconds in ((50, 3543.5), (51, 1228.2)):
        artifacts, timed = world.artifacts(stored=False), {"duration_seconds": seconds}
        for row in artifacts["results_bmk"]["agg_bmk.json"]:
            row |= {"request_metrics": {"throughput": timed}} if nested else timed
        world.sweep(run_id, artifacts)
    world.ask()
    assert (world.resolve().source.run.id, world.resolve().source.notes) == (50, ())
    world.ask("/use 51")
    (detail,) = {gap.detail for gap in world.resolve().source.coverage.gaps}
    assert detail.startswith("It ran for 1,228 of 3,600 seconds")
