"""The gate on regressions, and accepting one."""

import json

import pytest

from tests.pulls.status.test_status import LABEL, StatusWorld
from tests.support.carry_world import listed_job
from tests.support.github_server import GitHubServer

GATE = "results: {baseline: before.json}\ncompare: {fail-on-regression: true}\n"


@pytest.fixture
def world(tmp_path):
    """A pull request whose sweep has a fifth less throughput than main's baseline."""
    with GitHubServer() as server:
        world = StatusWorld(server, tmp_path)
        rows = world.artifacts()["results_bmk"]["agg_bmk.json"]
        before = [row | {"tput_per_gpu": row["tput_per_gpu"] * 1.25} for row in rows]
        world.origin.commit({"before.json": json.dumps(before), "infx.yaml": GATE})
        world.rebase()
        yield world


def test_a_regression_fails_until_a_maintainer_accepts_that_commit(world):
    done = world.after(world.labelled_run(100))
    assert world.verdict(done) == ("failure", "regression")
    command = f"/accept-regression {world.head}"
    assert command in world.posted[world.head][-1]["description"]
    assert "wren / 8k1k / h200 vllm / fp8" in done.json["reasons"][0]["text"]

    world.ask(command, "reader")
    world.ask(f"> {command}\n\n`{command}`\n\n{command[:-1]}x")
    edited = world.ask(command)
    edited["updated_at"] = "2031-01-01T00:00:00Z"
    assert world.verdict(world.after_comment(edited)) == ("failure", "regression")

    accepted = world.after_comment(world.ask(f"{command} It saves memory."))
    assert world.verdict(accepted) == ("success", "run-passed")
    assert "`maintainer` accepted" in accepted.json["reasons"][1]["text"]

    # The pull request's own settings do not count.
    world.push({"infx.yaml": GATE.replace("true", "false")})
    assert world.verdict(world.after(world.labelled_run(101))) == ("failure", "regression")


def test_a_reused_run_meets_the_gate_too(world):
    world.labelled_run(100)
    assert world.verdict(world.after_comment(world.ask())) == ("failure", "regression")


def test_the_gate_is_off_unless_asked_for(world):
    world.origin.commit({"infx.yaml": GATE.replace("true", "false")})
    assert world.verdict(world.after(world.labelled_run(100))) == ("success", "run-passed")


def test_what_cannot_be_compared_does_not_pass(world):
    run = world.labelled_run(100)
    world.origin.commit({"before.json": "["})
    assert world.verdict(world.after(run)) == ("error", "no-baseline")
    for artifact in world.routes.artifacts[100]:
        artifact["expired"] = True
    assert world.verdict(world.after(run)) == ("error", "not-compared")


@pytest.mark.parametrize(
    ("job", "verdict"),
    [
        ("setup", ("success", "run-passed")),
        ("p1.000 | wren c4", ("error", "not-compared")),
        ("carry 0000000a", ("error", "not-compared")),
    ],
)
def test_a_run_without_artifacts_passes_only_if_it_swept_nothing(world, job, verdict):
    world.jobs[100] = [listed_job(job, "success", 1)]
    assert world.verdict(world.after(world.labelled_run(100, {}))) == verdict


def as_fast_as_the_baseline(world):
    artifacts = world.artifacts()
    artifacts["results_bmk"]["agg_bmk.json"] = json.loads(world.origin.read("before.json"))
    return artifacts


def test_a_regression_outlasts_its_label_until_its_points_are_measured_again(world):
    world.labelled_run(100)
    assert world.verdict(world.after(world.relabel(101))) == ("failure", "regression")
    evals = world.artifacts(evals_only=True)
    lighter = world.relabel(102, LABEL, "evals-only", artifacts=evals)
    assert world.verdict(world.after(lighter)) == ("failure", "regression")
    world.routes.artifacts[100].clear()
    assert world.verdict(world.after(lighter)) == ("error", "not-compared")
    whole = world.relabel(103, LABEL, artifacts=as_fast_as_the_baseline(world))
    assert world.verdict(world.after(whole)) == ("success", "run-passed")


@pytest.mark.parametrize(("attempt", "state"), [(1, "success"), (2, "error")])
def test_stopping_a_second_attempt_does_not_bury_the_first(world, attempt, state):
    world.labelled_run(100, {}, conclusion="cancelled", run_attempt=attempt)
    assert world.verdict(world.after(world.relabel(101)))[0] == state


def test_accepting_a_failure_accepts_no_regression(world):
    world.labelled_run(100, conclusion="failure")
    done = world.after_comment(world.ask(f"/accept-failure {world.head}"))
    assert world.verdict(done) == ("failure", "regression")


@pytest.mark.parametrize("lost", ["results_bmk", "eval_results_all", "sweep-plan", "a row"])
def test_a_run_that_has_lost_results_does_not_pass(world, lost):
    artifacts = as_fast_as_the_baseline(world)
    if lost == "a row":
        artifacts["results_bmk"]["agg_bmk.json"].pop()
    else:
        del artifacts[lost]
    done = world.after(world.labelled_run(100, artifacts))
    assert world.verdict(done) == ("error", "not-compared")


def test_a_damaged_file_of_the_history_does_not_pass(world):
    origin, artifacts = world.origin, as_fast_as_the_baseline(world)
    origin.commit({"infx.yaml": "compare: {fail-on-regression: true}\n"})
    assert origin.infx("history", "import", "before.json", "--date", "2026-02-01").code == 0
    run = world.labelled_run(100, artifacts)
    assert world.verdict(world.after(run)) == ("success", "run-passed")
    origin.git("switch", "-q", "infx-history")
    (file,) = origin.git("ls-files", "runs").split()
    origin.commit({file: origin.read(file)[:200]})
    origin.git("switch", "-q", "main")
    done = world.after(run)
    assert world.verdict(done) == ("error", "no-baseline")
    assert file in done.json["reasons"][0]["text"]
