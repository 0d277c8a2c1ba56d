"""Choosing the run, against the test server."""

import pytest

from infx_actions.github.failures import GitHubError, RateLimited
from tests.support.carry_world import carried_record
from tests.support.reuse_world import AGENTIC_KEY


def run_of(choice):
    return choice.outputs()["reuse-source-run-id"]


def test_the_command_prints_inferencex_outputs(world):
    run = world.sweep(50)
    world.ask()
    done = world.infx("resolve", "--pr-number", 7)
    assert (done.code, done.json["requested"], done.json["usable"]) == (0, True, True)
    assert {k: v for k, v in done.json.items() if k.startswith(("reuse-", "skip-"))} == {
        "reuse-enabled": "false",
        "skip-pr-sweep": "true",
        "reuse-source-run-id": "50",
        "reuse-source-run-attempt": "1",
        "reuse-source-run-url": run["html_url"],
        "reuse-source-pr-number": "7",
        "reuse-source-head-sha": run["head_sha"],
        "reuse-reason": "Run 50 is reused. It measured 7 of 7 benchmark points and 2 of 2 evals.",
    }
    assert not world.server.writes


def test_the_answer_says_where_carried_jobs_were_measured(world):
    artifacts = world.artifacts()
    artifacts["sweep-plan"]["jobs.json"] = carried_record({}, "0000000a")
    world.sweep(50, artifacts)
    world.ask()
    assert "1 from run 40 (commit cccccccccccc, 2026-02-27)" in world.resolve().reason


def test_no_request_costs_one_call_and_no_git(world, tmp_path):
    world.ask("Looks good.")
    done = world.infx("resolve", "--pr-number", 7, PATH=tmp_path)
    assert (done.code, done.json["requested"], done.json["usable"]) == (0, False, False)
    assert len(world.server.requests) == 1


def test_a_request_that_cannot_be_met_exits_1(world):
    world.ask()
    done = world.infx("resolve", "--pr-number", 7)
    assert (done.code, done.json["requested"], done.json["usable"]) == (1, True, False)
    assert "no finished sweep" in done.stderr


@pytest.mark.parametrize("grant", [None, ("read", "read"), ("read", "triage"), ("write", "custom")])
def test_only_write_permission_may_ask(world, grant):
    world.server.permissions |= {"someone": grant} if grant else {}
    world.ask(author="someone", author_association="MEMBER")
    assert not world.resolve().requested


def test_the_newest_authorised_command_among_300_comments_wins(world):
    world.sweep(50)
    world.sweep(51)
    world.ask("/use 51")
    for place in range(299):
        world.ask(*{150: ("/use 50",)}.get(place, ("/use 51", "reader")))
    assert run_of(world.resolve()) == "50"
    assert sum("permission" in request.path for request in world.server.requests) == 2


def test_a_green_run_that_executed_nothing_is_passed_over(world):
    world.sweep(51, {"sweep-plan": world.artifacts()["sweep-plan"]})
    world.ask()
    assert "1 green run executed no benchmark" in world.resolve().reason
    world.sweep(50)
    assert run_of(world.resolve()) == "50"
    world.ask("/use 51")
    assert world.resolve().unmet


@pytest.mark.parametrize("command", ["/reuse-sweep-run", "/use 50"])
@pytest.mark.parametrize("listed_as_expired", [True, False])
def test_expired_artifacts_are_named(world, command, listed_as_expired):
    world.sweep(50)
    world.routes.archives.clear()
    for artifact in world.routes.artifacts[50]:
        artifact["expired"] = listed_as_expired
    world.ask(command)
    choice = world.resolve()
    assert choice.unmet
    assert "Run 50 has expired artifacts" in choice.reason


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"path": ".github/workflows/lint.yml"}, "run of `lint.yml`"),
        ({"event": "push"}, "is a `push` run"),
        ({"event": "workflow_dispatch", "path": ".github/workflows/e2e-tests.yml"}, "Only a pull"),
        ({"head_repository": {"full_name": "stranger/benchmarks"}}, "a fork's own workflow"),
        ({"status": "in_progress", "conclusion": None, "run_attempt": 2}, "attempt 2 is"),
        ({"conclusion": "timed_out"}, "ended as `timed_out`"),
    ],
)
def test_a_pin_cannot_make_any_run_a_source(world, fields, why):
    world.sweep(50, **fields)
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.unmet
    assert why in choice.reason
    assert run_of(choice) == ""


@pytest.mark.parametrize("pin", ["999", "https://github.com/other/place/actions/runs/50"])
def test_a_foreign_id_never_falls_back_to_a_good_run(world, pin):
    world.sweep(50)
    world.ask(f"/use {pin}")
    choice = world.resolve()
    assert choice.unmet
    assert "is no run of `example/benchmarks`" in choice.reason


def test_another_pull_requests_run_must_have_measured_this_plan(world):
    base, own = world.pull["base"]["sha"], world.artifacts(stored=False)
    rows = [row | {"recipe_fingerprint": "0" * 64} for row in own["results_bmk"]["agg_bmk.json"]]
    world.routes.add_run(60, base, "other", {"results_bmk": {"agg_bmk.json": rows}})
    world.ask("/use 60")
    assert "belongs to another pull request" in world.resolve().reason
    world.routes.add_run(61, "c" * 40, "other", own)
    world.ask("/use 61")
    choice = world.resolve()
    assert choice.usable
    assert "not from this pull request" in choice.source.notes[0]
    world.server.add_pull(8, labels=["agentx-fast"])["head"]["ref"] = "other"
    world.routes.holders["c" * 40] = [8]
    assert "was an `agentx-fast` run" in world.resolve().reason
    world.ask()
    assert world.resolve().unmet


def test_a_rerun_counts_by_its_newest_artifacts(world):
    world.sweep(50, world.artifacts(keep=lambda row: row["conc"] != 8), run_attempt=2)
    world.routes.add_artifact(50, "results_bmk", world.artifacts()["results_bmk"])
    world.ask()
    choice = world.resolve()
    assert choice.source.complete
    assert choice.outputs()["reuse-source-run-attempt"] == "2"
    assert "the newest count" in choice.source.notes[0]
    world.ask("/use https://github.com/example/benchmarks/actions/runs/50/attempts/1")
    assert "is at attempt 2" in world.resolve().reason


@pytest.mark.parametrize("conclusion", ["failure", "cancelled"])
def test_a_run_that_did_not_pass_needs_a_pin(world, conclusion):
    world.sweep(50, conclusion=conclusion)
    world.ask()
    assert "`/reuse-sweep-run 50`" in world.resolve().reason
    world.ask("/reuse-sweep-run https://github.com/Example/Benchmarks/actions/runs/50/job/9?pr=7")
    assert run_of(world.resolve()) == "50"


@pytest.mark.parametrize("modifier", ["evals-only", "agentx-fast"])
def test_evals_only_and_fast_runs_are_barred_by_label_or_by_record(world, modifier):
    world.sweep(50)
    world.sweep(51, world.artifacts(**{modifier.replace("-", "_"): True}))
    world.ask("/use 51")
    assert f"was an `{modifier}` run" in world.resolve().reason
    world.ask()
    assert run_of(world.resolve()) == "50"
    world.label(modifier.upper())
    assert f"`{modifier}` prevents reuse" in world.resolve().reason


def test_a_closed_pull_request_reuses_nothing(world):
    world.sweep(50)
    world.ask()
    world.pull["state"] = "closed"
    assert world.resolve().unmet


def test_an_agentic_run_of_inferencex_has_no_aggregate(empty_world):
    empty_world.open(AGENTIC_KEY)
    artifacts = empty_world.artifacts(stored=False)
    rows = artifacts.pop("results_bmk")["agg_bmk.json"]
    artifacts |= {f"bmk_agentic_{n}": {"point.json": row} for n, row in enumerate(rows)}
    empty_world.sweep(50, artifacts)
    empty_world.ask()
    source = empty_world.resolve().source
    assert source.complete
    assert len(source.contents.results.benchmarks) == 5
    assert "no record of `agentx-fast`" in source.notes[0]


@pytest.mark.parametrize("stored", [True, False])
def test_a_fork_reuses_the_sweep_that_a_maintainer_approved(world, stored):
    head, artifacts = world.pull["head"]["sha"], world.artifacts(stored=stored)
    identity = {"pr_number": 7, "head_sha": head, "evals_only": False, "agentx_fast": False}
    artifacts |= {} if stored else {"source-identity": {"source_identity.json": identity}}
    world.pull["head"]["repo"] = {"full_name": "stranger/benchmarks"}
    run = world.routes.add_run(
        50,
        world.pull["base"]["sha"],
        "main",
        artifacts,
        event="workflow_dispatch",
        path=".github/workflows/e2e-tests.yml",
        display_title=f"e2e Test - External PR #7 @ {head[:12]}",
    )
    world.ask()
    assert world.resolve().outputs()["reuse-source-head-sha"] == head
    run["display_title"] = f"e2e Test - External PR #7 @ {'0' * 12}"
    assert "did not sweep the commit that its title names" in world.resolve().reason


CALLS = ["comments", "permission", "pulls/7", "sweep.yml/runs", "50/artifacts", "zip", "_storage"]


def test_passing_faults_are_waited_out(world):
    world.sweep(50)
    world.ask()
    for call in CALLS[:-1]:
        world.server.fail("GET", call, 502)
        world.server.fail("GET", call, 403, headers={"retry-after": "7"})
    assert run_of(world.resolve()) == "50"
    assert world.server.waits.count(7) == len(CALLS) - 1


@pytest.mark.parametrize("call", CALLS)
def test_a_lasting_fault_is_never_taken_for_an_answer(world, call):
    world.sweep(49)
    world.sweep(50)
    world.ask()
    world.server.fail("GET", call, 503, times=4)
    with pytest.raises(GitHubError, match="503"):
        world.resolve()


def test_a_long_rate_limit_exits_3(world):
    world.ask()
    world.server.fail("GET", "permission", 429, times=2, headers={"retry-after": "3000"})
    with pytest.raises(RateLimited):
        world.resolve()
    done = world.infx("resolve", "--pr-number", 7)
    assert (done.code, done.stdout) == (3, "")
    assert "Try again in 3000 s" in done.stderr
