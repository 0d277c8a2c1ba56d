"""Which failures get a second try, and where it runs."""

import json
from dataclasses import replace

import pytest

from infx_actions.jobs.dispatch.jobs import parse_schedule
from infx_actions.sweeps.results.run_stats import success_rates
from infx_actions.sweeps.stored.retries import second_tries
from tests.jobs.machine.test_in_a_job import BUSY, repository
from tests.jobs.machine.tools import nvidia
from tests.support.carry_world import CarryWorld, listed_job, running
from tests.support.github_server import GitHubServer

RETRIABLE = """echo '{"error": {"retriable": true}}' > job_event.json\n"""


def first_try(project, *options, **environment):
    arguments = "test-config --config-keys alpha --no-evals"
    planned = project.infx("dispatch", "jobs", "--matrix-arguments", arguments, "--output", "out")
    job = ("--jobs-file", "out/jobs.json", "--job", running(planned.json)[0]["id"])
    environment |= {"RUNNER_TEMP": project.root.parent, "RUNNER_NAME": "box_0"}
    return project.infx("dispatch", "run", *job, *options, env=environment)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (RETRIABLE + "exit 1\n", 0),
        ("exit 1\n", 1),
        (RETRIABLE.replace("true", "false") + "exit 1\n", 1),
        (RETRIABLE.replace("true", '"true"') + "exit 1\n", 1),
        ("echo '{' > job_event.json; exit 1\n", 1),
        (RETRIABLE + 'cp row "$RESULT_FILENAME.json"; exit 1\n', 1),
        (RETRIABLE + "sed -i s/1.5/0/ row\n", 1),
    ],
)
def test_only_a_retriable_failure_that_measured_nothing_asks_for_a_retry(tmp_path, script, code):
    project = repository(tmp_path, script, "check-machine: false")
    # An earlier job's event says nothing of this one.
    project.write({"job_event.json": json.dumps({"error": {"retriable": True}})})
    done = first_try(project, "--may-retry")
    assert done.code == code
    if not code:
        assert done.json["receipt-name"].endswith("_1_box_0")
        assert done.json["logs-name"].startswith("tried_")
        assert first_try(project).code == 1


def test_a_gpu_in_use_asks_for_a_retry(tmp_path):
    done = first_try(repository(tmp_path), "--may-retry", **nvidia(tmp_path / "bin", BUSY))
    assert (done.code, done.json["retry"]) == (0, "true")
    assert "Another process is using" in done.stderr


def test_a_second_try_goes_to_another_runner_and_is_not_repeated(tmp_path):
    with GitHubServer() as server:
        world = CarryWorld(tmp_path, server)
        planned = parse_schedule(json.dumps(world.sweep()).encode(), "jobs.json")
        canary, job, other = (replace(each, runs_on=["h200"]) for each in planned.jobs)
        shards = [replace(planned.shards[0], jobs=[job, other])]
        planned = replace(planned, canary=canary, shards=shards)
        for each in (canary, job):
            world.routes.add_artifact(101, f"retry_{each.id}_1_example_00", {"cause.txt": b""})

        def tries(shard, *names):
            known = replace(planned, runner_names={"h200": names})
            return [(j.name, j.runs_on) for j in second_tries(server.client(), 101, known, shard)]

        assert tries("canary-retry") == [(canary.retry_name, ["h200"])]
        assert tries("retry", "example_00") == [(job.retry_name, ["h200"])]
        assert tries("retry", "example_00", "b") == [(job.retry_name, ["b"])]
        world.jobs[101][-1]["runner_name"] = "online"
        assert tries("retry", "example_00", *"abcd", "online") == [(job.retry_name, ["online"])]
        world.jobs[101][-1]["runner_name"] = "example_00"

        world.jobs[101].append(listed_job(job.retry_name, "failure", 2))
        assert len(tries("retry")) == 1
        world.jobs[101].append(listed_job(job.retry_name, "success", 1))
        assert tries("retry") == []
        assert success_rates(world.jobs[101], {"h200": []})["h200"] == {"n_success": 3, "total": 5}
        assert len(world.set_up().json["carried"]) == 3
