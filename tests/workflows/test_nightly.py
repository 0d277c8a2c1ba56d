"""A team's engine with no changelog, from a pull request to the commit of a loss, under act."""

from tests.support.act import Pipeline
from tests.support.repository import Repository
from tests.sweeps.again.machine import SPEED, Machine
from tests.workflows.test_measure_again import HOSTED, LABEL, ONE_POINT, again_jobs


def engine_repository(folder, machine):
    """What `init` writes, with a launcher that needs no GPU, and one run in its history."""
    files = {"README.md": "An engine\n", SPEED: "1.0\n", "launch.py": machine.files["launch.py"]}
    repository = Repository.create(folder / "origin", files)
    assert repository.infx("init", "--launcher", "endpoint").code == 0
    assert not (repository.root / "perf-changelog.yaml").exists()
    config = ONE_POINT.replace("runner: h200", "runner: gpu\n  inputs: [engine/]")
    repository.commit({"infx.yaml": HOSTED, "configs/main-master.yaml": config})
    assert repository.infx("run", "--output", folder / "first").code == 0
    dated = ("--date", "2026-01-01", "--commit", "HEAD")
    assert repository.infx("history", "import", folder / "first", *dated).code == 0
    return repository


def test_a_source_is_measured_and_its_loss_is_told_once_and_bisected(tools, server, tmp_path):
    machine = Machine(tmp_path / "machine")
    repository = engine_repository(tmp_path, machine)
    pipeline = Pipeline(repository, server, tools, tmp_path)
    server.route("GET", "", lambda _: {"default_branch": "main"})

    def labelled(number, files):
        machine.steer("")
        pipeline.open_pull(number, files, labels=[LABEL])
        assert pipeline.pull_request(number, "labeled", label=LABEL).code == 0
        (comment,) = server.bodies(number)
        return comment

    def night(day):
        machine.steer("")
        run = pipeline.run("schedule", {"schedule": "17 2 * * *"}, "run-sweep.yml")
        listed = pipeline.routes.runs[run.id]
        listed["created_at"] = f"2026-01-{day:02}T02:17:00Z"
        ended = {"action": "completed", "workflow_run": listed}
        assert run.code == pipeline.run("workflow_run", ended, "sweep-status.yml").code == 0
        return run

    assert "selected nothing" in labelled(6, {"README.md": "A fast engine\n"})
    assert machine.log == []
    assert "❌ It got worse" in labelled(7, {SPEED: "0.7\n"})

    merges = [pipeline.merge(6), pipeline.merge(7), repository.commit({"notes.md": "Later\n"})]
    assert (again_jobs(night(2)), machine.log) == (["success"], [(0.7, 4)] * 3)
    (issue,) = server.issues.values()
    assert "total throughput -30.0% on wren / 8k1k" in issue["title"]
    assert all(f"- {merge} " in issue["body"] for merge in merges)

    assert (again_jobs(night(3)), machine.log) == ([], [(0.7, 4)])
    assert (len(server.issues), server.bodies(issue["number"])) == (1, [])
    assert len(repository.infx("history", "list").json["runs"]) == 3

    advised = issue["body"].partition("`infx bisect ")[2].partition("`")[0]
    assert repository.infx("bisect", *advised.split()).json["commit"] == merges[1]
