"""A sweep that takes more requests to carry than a repository has in an hour."""

import json
import time

from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.jobs import parse_schedule
from infx_actions.jobs.dispatch.schedule import workflow_outputs
from infx_actions.sweeps.carry.copy import RESERVED_REQUESTS
from tests.support.carry_world import carried_record
from tests.support.github_server import TOKEN, GitHubServer
from tests.sweeps.carry.test_carry_rules import JOB, RESULT, choices, tried


def test_every_job_is_carried_and_copied_in_matrices_that_github_accepts():
    ids = [f"{number:08}" for number in range(600)]
    jobs = [type(JOB)(JOB.row, job_id, JOB.key) for job_id in ids]
    found = choices(jobs, [tried(1, 15, job_id=job_id) for job_id in ids], [RESULT] * 4)
    assert all(choice.origin for choice in found)

    record = carried_record(JOB.row, ids[0])
    record["carried"] = [record["carried"][0] | {"id": job_id} for job_id in ids]
    planned = parse_schedule(json.dumps(record).encode(), "jobs.json")
    shards = [planned.shard(each["id"]).jobs for each in workflow_outputs(planned)["copies"]]
    assert [len(members) for members in shards] == [256, 256, 88]
    assert [job.id for members in shards for job in members] == ids


def test_copies_leave_the_reserve_in_every_hour():
    used_by_hour = [1000 - RESERVED_REQUESTS - 3]

    def download(request):
        used_by_hour[-1] += 1
        reply = server.redirect_to(b"archive")
        reply.headers["x-ratelimit-remaining"] = 1000 - used_by_hour[-1]
        reply.headers["x-ratelimit-reset"] = int(time.time()) + 3000
        return reply

    def sleep(seconds):
        assert 2000 < seconds < 3100
        used_by_hour.append(0)

    with GitHubServer() as server:
        server.route("GET", "actions/artifacts/{artifact_id}/{archive_format}", download)
        github = GitHub(
            server.repository, TOKEN, server.url, sleep=sleep, reserve=RESERVED_REQUESTS
        )
        assert {github.download("actions/artifacts/1/zip") for _ in range(6)} == {b"archive"}
    assert used_by_hour == [1000 - RESERVED_REQUESTS + 1, 2]


def test_a_patient_client_waits_for_as_many_hours_as_it_takes():
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    with GitHubServer() as server:
        server.add_pull(7)
        server.fail("GET", "pulls", 403, headers=spent, times=6)
        assert server.client(patient=True).get("pulls/7")["number"] == 7
    assert [seconds > 2000 for seconds in server.waits] == [True] * 6


def test_a_spent_rate_limit_sends_no_job_back_to_its_gpus(world):
    world.sweep()
    world.server.fail("GET", "jobs", 403, headers={"retry-after": 0}, times=4)
    assert len(world.set_up().json["carried"]) == 3
