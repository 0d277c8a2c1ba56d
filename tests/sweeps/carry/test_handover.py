"""A push while a sweep runs: what the new run awaits, cancels and takes over."""

import json

import pytest

from infx_actions.jobs.dispatch.jobs import read_schedule
from infx_actions.sweeps.carry import handover
from tests.support.carry_world import listed_job, running

CONFIG = "configs/small-master.yaml"
UNFINISHED = {"status": "in_progress", "conclusion": None, "completed_at": None}
QUEUED = UNFINISHED | {"status": "queued", "runner_name": None}


@pytest.fixture
def first(world):
    """Run 101, whose c4 and c16 jobs run and whose eval is queued, by the ends of their names."""
    planned = world.sweep(status="in_progress", conclusion=None)
    for job in world.jobs[101]:
        job |= QUEUED if job["name"].endswith("eval") else UNFINISHED
    return {job["name"].rpartition(" ")[2]: job for job in running(planned)}


def push(world, *labels, concs="8, 16"):
    """Set up the run of a push, and return its jobs.json and its groups."""
    text = world.repository.read(CONFIG)
    world.repository.commit({CONFIG: text.replace("4, 16", concs) + "# Pushed.\n"})
    planned = world.set_up(*labels, INFX_AWAIT_JOBS="true").json
    world.routes.add_run(world.run_id, planned["head-sha"], "pull-7", status="in_progress")
    world.jobs[world.run_id] = []
    (world.folder / "jobs.json").write_text(json.dumps(planned))
    return planned, groups(world, "--jobs-file", world.folder / "jobs.json")


def step(world, *arguments, **environment):
    environment = world.server.environment | {"GITHUB_RUN_ID": world.run_id} | environment
    return world.repository.infx(*arguments, env=environment)


def groups(world, *options):
    found = step(world, "carry", "handover", "--pr-number", 7, *options).json["groups"]
    return {each["group"]: each["cancel"] for each in found}


def whole_run(world):
    return {f"sweep-7-{world.routes.runs[101]['head_sha']}-active": True}


def test_unchanged_jobs_are_awaited_and_then_carried_or_run(world, first):
    planned, entered = push(world)
    assert [job["row"]["conc"] for job in running(planned)] == [8]
    assert {job["id"] for job in planned["awaited"]} == {first["c16"]["id"], first["eval"]["id"]}
    assert entered == {f"job-101-{job['id']}": end == "c4" for end, job in first.items()}

    ends = {"c4": "cancelled", "c16": "success", "eval": "failure"}
    world.jobs[101] = [listed_job(first[name]["name"], end, 1) for name, end in ends.items()]
    jobs_file = ("--jobs-file", world.folder / "jobs.json")
    # The second time is `Re-run failed jobs`.
    for _ in range(2):
        shards = step(world, "carry", "take-over", *jobs_file).json["shards"]
        late = [step(world, "dispatch", "shard", *jobs_file, "--shard", s["id"]) for s in shards]
        names = [entry["name"] for shard in late for entry in shard.json]
        assert names == [first["eval"]["name"], f"carry {first['c16']['id']}"]
    settled = json.loads(jobs_file[1].read_text())
    assert ([job["origin"]["run-id"] for job in settled["carried"]], settled["awaited"]) == (
        [101],
        [],
    )


def test_a_run_with_nothing_to_give_is_cancelled_whole(world, first):
    planned, entered = push(world, "fresh-sweep")
    assert (planned["awaited"], entered) == ([], whole_run(world))
    assert groups(world) == whole_run(world)
    world.routes.runs[101]["status"] = "completed"
    assert groups(world) == {}


def test_a_run_with_more_jobs_than_a_matrix_holds_is_cancelled_whole(world, first, monkeypatch):
    push(world)
    monkeypatch.setattr(handover, "MATRIX_JOBS", 2)
    entries = handover.group_entries(
        world.server.client(), 102, 7, read_schedule(world.folder / "jobs.json")
    )
    assert {each.group: each.cancel for each in entries} == whole_run(world)


def test_nothing_is_awaited_from_a_run_of_the_same_commit(world, first):
    assert world.set_up(INFX_AWAIT_JOBS="true").json["awaited"] == []


def test_only_a_later_push_of_this_repository_stops_a_run_from_starting_jobs(world, first):
    planned, _ = push(world, concs="2, 8, 16")
    shard = ("--jobs-file", world.folder / "jobs.json", "--shard", planned["shards"][0]["id"])
    listing = ("dispatch", "shard", *shard, "--run-id", 102)
    world.routes.add_run(103, planned["head-sha"], "pull-7")
    world.routes.add_run(104, "f" * 40, "pull-7", head_repository={"full_name": "a/fork"})
    assert step(world, *listing).code == 0

    world.routes.add_run(105, "c" * 40, "pull-7")
    refused = step(world, *listing)
    assert (refused.code, "Run 105 sweeps a later commit" in refused.stderr) == (1, True)
    assert groups(world) == {}
    assert step(world, *listing, GITHUB_RUN_ATTEMPT=2).code == 0


def test_a_job_that_was_measured_again_is_still_carried(world):
    name = world.sweep()["canary"]["name"]
    world.jobs[101].append(listed_job(name.replace(" | ", " | again "), "success", 1))
    assert len(world.set_up().json["carried"]) == 3
