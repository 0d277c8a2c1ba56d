"""`carry find`, `dispatch jobs` and `carry fetch` against the test server."""

import json
import random
from pathlib import Path

import pytest

from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.names import result_name
from infx_actions.jobs.running.receipt import receipt_name
from infx_actions.measurements.points.attempts import superseded
from infx_actions.planning.job import Job
from infx_actions.pulls.links.spending import spending_text
from infx_actions.sweeps.carry.earlier import MOST_RUNS
from tests.support.act_stand_in import uploaded_files
from tests.support.carry_world import listed_job, running
from tests.support.reuse_routes import zipped

CONFIG = "configs/small-master.yaml"


def origins(planned):
    return [job["origin"]["run-id"] for job in planned["carried"]]


def test_only_what_failed_runs_again_and_a_result_keeps_its_first_origin(world):
    first = world.sweep(failing=["c16", "eval"], conclusion="cancelled")
    assert (origins(first), first["canary"]["row"]["conc"]) == ([], 4)
    second = world.sweep()
    assert (origins(second), second["canary"]["row"]["conc"]) == ([101], 16)
    assert second["cost"]["unknown-jobs"] == 2
    third = world.sweep()
    assert (origins(third), running(third)) == ([101, 102, 102], [])
    assert third["carried"][0]["origin"] == second["carried"][0]["origin"]


def test_a_fresh_sweep_runs_everything_and_its_failure_hides_the_earlier_pass(world):
    world.sweep()
    assert origins(world.set_up(GITHUB_RUN_ATTEMPT=2).json) == []
    assert origins(world.sweep("Fresh-Sweep", failing=["c4"])) == []
    assert origins(world.sweep()) == [103, 103]


def test_a_copy_of_a_third_attempt_gives_way_to_a_job_that_is_run_after_it(world):
    world.sweep(attempt=3)
    job = world.set_up().json["carried"][0]
    copies = [artifact["name"] for artifact in job["origin"]["artifacts"]]
    first, again = (result_name(Job(job["row"]), "example_00", job["id"], n) for n in (1, 2))
    assert sorted(copies) == [f"bmk_{first}", f"server_logs_{first}"]
    assert superseded([*copies, f"bmk_{again}"], {}) == {f"bmk_{first}": f"bmk_{again}"}


def expire_logs(world):
    for artifact in world.routes.artifacts[101]:
        artifact["expired"] = artifact["name"] != "sweep-plan"


def delete_results(world):
    artifacts = world.routes.artifacts[101]
    artifacts[:] = [each for each in artifacts if not each["name"].startswith(("bmk_", "eval_"))]


def rewrite_jobs(world, planned):
    world.routes.add_artifact(101, "sweep-plan", {"jobs.json": planned})


def without_keys(value):
    return json.loads(json.dumps(value), object_hook=lambda fields: fields | {"key": ""})


def test_in_any_doubt_the_jobs_run(world):
    planned = world.sweep()
    run, fork = world.routes.runs[101], {"full_name": "someone/benchmarks"}
    doubts = {
        "expired": lambda: expire_logs(world),
        "deleted": lambda: delete_results(world),
        "a fork's own run": lambda: run.update(head_repository=fork),
        "another branch": lambda: run.update(head_branch="pull-8"),
        "another pull request": lambda: rewrite_jobs(world, planned | {"pr-number": 8}),
        "no keys": lambda: rewrite_jobs(world, without_keys(planned)),
        "a damaged record": lambda: rewrite_jobs(world, b"{"),
        "an API fault": lambda: world.jobs.pop(101),
    }
    before = json.dumps([run, world.routes.artifacts[101], world.jobs[101]])
    for doubt, arise in doubts.items():
        arise()
        found = world.set_up().json
        assert (doubt, origins(found), len(running(found))) == (doubt, [], 3)
        assert all(job["key"] for job in running(found))
        sound, world.routes.artifacts[101], world.jobs[101] = json.loads(before)
        run.update(sound)
    assert origins(world.set_up().json) == [101] * 3


@pytest.mark.parametrize(
    ("deleted", "carried"),
    [(("server_logs_",), 1), (("receipt_",), 2), (("server_logs_", "receipt_"), 0)],
)
def test_a_job_whose_logs_may_have_been_deleted_runs_again(world, deleted, carried):
    # The two benchmarks wrote logs, and the eval wrote none.
    world.sweep()
    artifacts = world.routes.artifacts[101]
    artifacts[:] = [each for each in artifacts if not each["name"].startswith(deleted)]
    assert origins(world.set_up().json) == [101] * carried


def test_a_jobs_receipt_is_for_the_artifacts_that_have_files(world, tmp_path):
    planned = world.set_up().json
    (tmp_path / "jobs.json").write_text(json.dumps(planned))
    job = ("--jobs-file", tmp_path / "jobs.json", "--job", planned["canary"]["id"])
    env = {"RUNNER_TEMP": tmp_path, "GITHUB_RUN_ATTEMPT": 2}
    outputs = world.repository.infx("dispatch", "run", *job, env=env).json
    steps = [name.removesuffix("-path") for name in outputs if name.endswith("-path")]
    left = [
        outputs[f"{step}-name"]
        for step in steps
        if step != "receipt" and uploaded_files(outputs[f"{step}-path"].splitlines())
    ]
    assert outputs["result-name"] in left
    assert outputs["receipt-name"] == receipt_name(job[-1], 2, left)


def test_a_fork_carries_only_from_its_approved_sweeps(world):
    world.fork = "someone/benchmarks"
    head = world.sweep(head_repository={"full_name": world.fork})["head-sha"]
    assert origins(world.set_up().json) == []
    approved = {"event": "workflow_dispatch", "path": ".github/workflows/e2e-tests.yml"}
    approved |= {"head_branch": "main"}
    world.sweep(display_title=f"e2e Test - External PR #8 @ {head[:12]}", **approved)
    title = f"e2e Test - External PR #7 @ {head[:12]}"
    assert origins(world.sweep(failing=["c16"], display_title=title, **approved)) == []
    assert origins(world.set_up().json) == [104, 104]


def test_a_pull_request_cannot_turn_it_on_or_raise_the_age(world):
    world.sweep(minutes_ago=8 * 24 * 60)
    settings = world.repository.read("infx.yaml")
    longer = settings.replace("carry-over:\n", "carry-over:\n  max-age-days: 30\n")
    assert longer != settings
    world.repository.commit({"infx.yaml": longer})
    assert origins(world.set_up().json) == []
    world.set_on_main(lambda _: longer)
    assert origins(world.set_up().json) == [101] * 3
    world.set_on_main(lambda _: longer.replace("30\n  enabled: true", "30"))
    world.repository.commit({"infx.yaml": longer})
    assert origins(world.set_up().json) == []


def test_the_label_for_a_fresh_sweep_stops_all_carrying(world):
    world.sweep()
    world.repository.commit({"README.md": "No job reads this.\n"})
    assert origins(world.set_up().json) == [101] * 3
    assert origins(world.set_up("fresh-sweep").json) == []


def test_a_pass_is_not_carried_across_runs_that_were_not_read(world):
    world.sweep()
    world.routes.runs[101]["run_attempt"] = 2
    world.sweep("fresh-sweep", failing=["c4"])
    for run_id in range(200, 200 + MOST_RUNS):
        world.jobs[run_id] = []
        world.routes.add_run(run_id, "a" * 40, "pull-7", {})
    assert origins(world.set_up().json) == []


def test_a_base_whose_settings_are_broken_leaves_nothing_to_the_pull_request(world):
    world.sweep()
    sound = world.repository.read("infx.yaml")
    world.set_on_main(lambda _: sound + "typo: 1\n")
    world.repository.commit({"infx.yaml": sound})
    assert len(running(world.set_up().json)) == 3

    git = world.repository.git
    git("switch", "-q", "main")
    world.repository.commit({"infx.yaml": sound + "cost: {budget-gpu-hours: 0.1x}\n"})
    git("switch", "-q", "pull-7")
    git("merge", "-q", "--strategy=ours", "main")
    held = world.set_up()
    assert held.code == 1
    assert "The base branch sets a budget" in held.stderr


def test_the_comment_and_the_report_name_the_origin(world, tmp_path):
    world.sweep(failing=["c16"])
    planned = world.sweep()
    github = GitHub.from_environment(world.server.environment)
    assert "Used: 2.0 GPU-hours in 1 job." in spending_text(github, 102, [])
    del world.jobs[102]
    text = spending_text(github, 102, findings := [])
    assert "2 jobs; 2 from run 101" in text
    assert "That saves 4.0 GPU-hours." in text
    assert [finding.rule for finding in findings] == ["run-stats"]

    (tmp_path / "jobs.json").write_text(json.dumps(planned))
    rows, page = tmp_path / "rows.json", tmp_path / "report.html"
    rows.write_text("[]")
    world.repository.infx("results", "report", rows, "--plan", tmp_path / "plan", "--output", page)
    assert "<summary>2 jobs carried over" in page.read_text()
    assert page.read_text().count("measured in run 101") == 2

    (tmp_path / "bmk").mkdir()
    collect = ("results", "collect", tmp_path / "bmk", "bmk", "--plan", tmp_path / "plan")
    assert "2 from run 101" in world.repository.infx(*collect, "--format", "table").stdout


def test_an_edited_input_is_never_carried(world):
    repository, rng = world.repository, random.Random(18)
    world.sweep()
    listed = repository.infx("inputs", "--base-ref", "main").json["jobs"]
    files = sorted(set.intersection(*(set(job["files"]) for job in listed)))
    scripts = [path for path in files if path.endswith((".sh", ".py"))]
    assert "runners/launch_example.sh" in scripts
    edits = [
        (path, "\n", f"\n# {rng.random()}\n")
        for path in {*scripts, *rng.choices(files, k=3), ".github/workflows/run-sweep.yml"}
        if not path.endswith(".json")
    ]
    edits += [
        (CONFIG, "v0.20.0", f"v0.{rng.randint(21, 99)}.0"),
        (CONFIG, "  image:", "  params: {batch: 3}\n  image:"),
        (CONFIG, "tp: 2", f"tp: {rng.choice([1, 4, 8])}"),
        ("infx.yaml", "dispatch:\n", f"dispatch:\n  variables: {{SEED: '{rng.random()}'}}\n"),
    ]
    for path, old, new in edits:
        text = repository.read(path)
        repository.commit({path: text.replace(old, new, 1)})
        assert (path, origins(world.set_up().json)) == (path, [])
        repository.write({path: text})
    repository.commit({CONFIG: f"# No job reads this.\n{repository.read(CONFIG)}"})
    assert origins(world.set_up().json) == [101] * 3


@pytest.mark.parametrize("damage", [b"no zip", zipped({"../out.txt": b""}), None])
def test_a_copy_that_fails_uploads_nothing_and_the_job_runs_next_time(world, tmp_path, damage):
    world.sweep()
    planned = world.sweep()
    job, outputs = planned["carried"][0], tmp_path / "outputs"
    (tmp_path / "jobs.json").write_text(json.dumps(planned))

    def fetch(**environment):
        choice = ("--jobs-file", tmp_path / "jobs.json", "--job", job["id"])
        environment |= world.server.environment
        return world.repository.infx(
            "carry", "fetch", *choice, "--output", tmp_path / "out", env=environment
        )

    fetched = fetch().json
    assert Path(fetched["artifact-1-path"], "server.log").read_text() == "ready"
    assert fetched["artifact-2-name"].startswith("bmk_")
    world.routes.archives[job["origin"]["artifacts"][0]["id"]] = damage
    assert fetch(GITHUB_OUTPUT=outputs).code in (1, 3)
    assert not outputs.exists()
    world.jobs[102] = [listed_job(f"carry {job['id']}", "failure", 1)]
    assert [each["id"] for each in running(world.set_up().json)] == [job["id"]]


def test_a_sweep_over_the_base_branchs_budget_waits_for_the_label(world, tmp_path):
    # Three jobs of two GPUs, at five minutes each, are half a GPU-hour.
    world.set_on_main(lambda text: text + "cost: {budget-gpu-hours: 0.4}\n")
    own = world.repository.read("infx.yaml").replace("0.4}", "99, least-job-minutes: 0}")
    world.repository.commit({"infx.yaml": own})
    outputs = tmp_path / "outputs"
    held = world.set_up(GITHUB_OUTPUT=outputs)
    assert held.code == 1
    assert "at least 0.5 GPU-hours" in held.stderr
    assert "`budget-approved`" in held.stderr
    assert "over-budget=" in outputs.read_text()
    assert "canary" not in outputs.read_text()
    world.server.permissions["maintainer"] = ("write", "maintain")
    world.server.record_label(7, "Budget-Approved", "maintainer")
    assert len(running(world.sweep("budget-approved", failing=["c4"]))) == 3
    assert len(running(world.set_up().json)) == 1


def test_the_budgets_label_counts_only_from_a_maintainer(world):
    world.set_on_main(lambda text: text + "cost: {budget-gpu-hours: 0.4}\n")
    server, label = world.server, "budget-approved"
    server.permissions |= {"maintainer": ("write", "maintain"), "helper": ("read", "triage")}
    assert world.set_up(label).code == 1

    server.record_label(7, label, "maintainer")
    server.record_label(7, label, "maintainer", "unlabeled")
    server.record_label(7, label, "helper")
    server.record_label(7, "bug", "maintainer")
    held = world.set_up(label)
    assert held.code == 1
    assert "only if someone with write access added it" in held.stderr

    server.record_label(7, label, "maintainer")
    assert world.set_up(label).code == 0
