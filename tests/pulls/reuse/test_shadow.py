"""`infx shadow`, on runs that store what InferenceX's own workflow does."""

import pytest

from tests.support.act_example import CHANGELOG
from tests.support.carry_world import LABEL, listed_job

SWEPT = {"check-changelog": "success", "setup": "success"}


def shadow(world, ends=SWEPT, artifacts=None, **run):
    """The differences, as their stages and our words."""
    jobs = [listed_job(name, end, 1) for name, end in ends.items()]
    world.server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": jobs})
    world.routes.holders[world.pull["head"]["sha"]] = [7]
    world.sweep(5, world.artifacts(stored=False) if artifacts is None else artifacts, **run)
    done = world.checkout.infx("shadow", "--run-id", 5, env=world.server.environment)
    found = [(each["stage"], each["ours"]) for each in done.json["differences"]]
    assert (done.code, world.server.writes) == (int(bool(found)), [])
    return found


@pytest.fixture
def labelled(world):
    world.label(LABEL)
    return world


def test_a_run_that_measured_our_plan_differs_in_nothing(labelled):
    labelled.clone("--depth=1")
    assert shadow(labelled) == []


def test_fingerprints_of_their_own_are_no_difference_but_another_image_is(labelled):
    artifacts = labelled.artifacts(stored=False)
    rows = artifacts["results_bmk"]["agg_bmk.json"]
    for row in rows:
        row["recipe_fingerprint"] = row["recipe_fingerprint"][::-1]
    assert shadow(labelled, artifacts=artifacts) == []
    rows[0]["image"] = "another/image:1.0.0"
    stage, ours = shadow(labelled, artifacts=artifacts)[0]
    assert (stage, "`image` changed" in ours) == ("plan", True)


def test_a_point_that_only_one_side_plans_or_counts_is_named(labelled):
    artifacts = labelled.artifacts(stored=False)
    rows = artifacts["results_bmk"]["agg_bmk.json"]
    rows[0]["conc"] = 999
    rows[1]["tput_per_gpu"] = 0
    found = shadow(labelled, artifacts=artifacts)
    assert [stage for stage, _ in found] == ["plan", "plan", "verdict"]
    assert shadow(labelled, artifacts=artifacts, conclusion="failure") == [found[0]]
    assert found[0][1] == "It is not planned."


def test_a_check_that_only_one_side_fails_is_named(labelled):
    assert shadow(labelled, {"check-changelog": "failure"}, {}) == [("check", "No error.")]
    labelled.push(labelled.edited(CHANGELOG, "wren-fp8-h200-vllm", "no-such-config"))
    assert shadow(labelled, {"check-changelog": "failure"}, {}) == []
    stage, ours = shadow(labelled, {"check-changelog": "success"}, {})[0]
    assert (stage, "no-such-config" in ours) == ("check", True)


def test_a_sweep_that_our_gate_would_not_start_is_named(world):
    [(stage, ours)] = shadow(world)
    assert (stage, "no primary label" in ours) == ("gate", True)
    assert shadow(world, {"check-changelog": "skipped"}) == []
