"""Points that shared a server, and so their artifacts, are carried one by one."""

import json
from pathlib import Path

from infx_actions.jobs.dispatch.names import result_name
from infx_actions.planning.job import Job
from tests.support.carry_world import listed_job, running

CONFIG = "configs/small-master.yaml"


def test_a_point_is_carried_out_of_its_leaders_artifact(world, tmp_path):
    served = world.repository.read(CONFIG) + "  serve: my-server --port $PORT\n"
    world.repository.commit({CONFIG: served})
    first = world.set_up().json
    points = [job for job in running(first) if not job["row"].get("eval-only")]
    leader, follower = (result_name(Job(job["row"]), "example_00", job["id"]) for job in points)
    artifacts = {
        "sweep-plan": {"jobs.json": first},
        f"bmk_{leader}": {f"agg_{leader}.json": {}, f"agg_{follower}.json": {}},
        f"server_logs_{leader}": {"server.log": b"ready"},
    }
    world.jobs[101] = [listed_job(points[0]["name"], "success", 5)]
    world.routes.add_run(101, first["head-sha"], "pull-7", artifacts)

    world.repository.commit({CONFIG: served.replace("[4, 16]", "[2, 3, 16]")})
    second = world.set_up().json
    [carried] = second["carried"]
    assert (carried["row"]["conc"], carried["origin"]["seconds"]) == (16, 1800)
    assert second["canary"]["name"].endswith("c2 and 1 more")

    (tmp_path / "jobs.json").write_text(json.dumps(second))
    choice = ("--jobs-file", tmp_path / "jobs.json", "--job", carried["id"])
    fetched = world.repository.infx(
        "carry", "fetch", *choice, "--output", tmp_path / "out", env=world.server.environment
    ).json
    assert fetched["artifact-2-name"] == f"bmk_{follower}"
    assert [file.name for file in Path(fetched["artifact-2-path"]).iterdir()] == [
        f"agg_{follower}.json"
    ]
    assert Path(fetched["artifact-1-path"], "server.log").exists()
