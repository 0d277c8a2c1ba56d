"""A suspected point is measured again, from the label to the status, under act."""

import pytest

from tests.support.act_example import SMALL_CONFIG, with_entry
from tests.sweeps.again.machine import CONFIGS, SETTINGS, SPEED, Machine

LABEL = "full-sweep-enabled"
ONE_POINT = SMALL_CONFIG.replace("[4, 16]", "[4]")
HOSTED = SETTINGS + "  runs-on: [ubuntu-latest]\n"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


def start_history(pipeline, machine, settings=HOSTED):
    repository = pipeline.repository
    repository.commit({"infx.yaml": settings})
    first = machine.files | {CONFIGS: ONE_POINT} | with_entry(repository, "small", number=6)
    pipeline.open_pull(6, first)
    pipeline.server.route("GET", "", lambda _: {"default_branch": "main"})
    merged = pipeline.push(pipeline.merge(6))
    assert not again_jobs(merged)
    ended = {"action": "completed", "workflow_run": pipeline.routes.runs[merged.id]}
    assert merged.code == pipeline.run("workflow_run", ended, "sweep-status.yml").code == 0


def sweep_change(pipeline, speed):
    files = {SPEED: f"{speed}\n"} | with_entry(pipeline.repository, "small")
    pipeline.open_pull(7, files, labels=[LABEL])
    return pipeline.pull_request(7, "labeled", label=LABEL)


def again_jobs(run):
    return [result for name, result in run.jobs.items() if " | again " in name]


def test_a_slower_change_takes_turns_with_its_base_and_is_red(pipeline, statuses, machine):
    start_history(pipeline, machine)
    machine.steer("")
    sweep = sweep_change(pipeline, 0.7)
    assert (sweep.code, again_jobs(sweep)) == (0, ["success"])
    assert [speed for speed, _ in machine.log] == [0.7, 1, 0.7, 0.7, 1, 0.7, 1, 1, 0.7]
    # What a dashboard takes holds the sweep's own row alone.
    assert len(sweep.artifact("results_bmk", "agg_bmk.json")) == 1
    assert "Against baseline: WARN" in sweep.summaries
    assert "Against baseline: FAIL" in sweep.summaries
    (comment,) = pipeline.server.bodies(7)
    assert "❌" in comment
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "failure"


def test_one_slow_measurement_is_measured_again_and_ends_green(pipeline, statuses, machine):
    start_history(pipeline, machine)
    machine.steer("speed *= 0.7 if count == 0 else 1")
    sweep = sweep_change(pipeline, 1.001)
    assert (sweep.code, again_jobs(sweep), len(machine.log)) == (0, ["success"], 5)
    (comment,) = pipeline.server.bodies(7)
    assert "✅" in comment
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "success"


def test_a_suspicion_that_is_not_measured_again_is_not_green(pipeline, statuses, machine):
    start_history(pipeline, machine, HOSTED + "cost: {measure-again-share: 0}\n")
    sweep = sweep_change(pipeline, 0.7)
    assert (sweep.code, again_jobs(sweep)) == (0, [])
    assert "not-measured-again" in sweep.log
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "failure"


def test_without_turns_or_a_gate_a_loss_is_confirmed_and_only_said(pipeline, statuses, machine):
    comments_only = "compare: {take-turns: false, fail-on-regression: false}\n"
    start_history(pipeline, machine, HOSTED + comments_only)
    machine.steer("")
    sweep = sweep_change(pipeline, 0.7)
    assert (sweep.code, [speed for speed, _ in machine.log]) == (0, [0.7] * 3)
    assert "Against baseline: FAIL" in sweep.summaries
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "success"


def test_a_push_takes_turns_with_the_commit_before_it(pipeline, machine):
    start_history(pipeline, machine)
    machine.steer("")
    pipeline.open_pull(7, {SPEED: "0.7\n"} | with_entry(pipeline.repository, "small"))
    pushed = pipeline.push(pipeline.merge(7))
    assert (pushed.code, again_jobs(pushed)) == (0, ["success"])
    assert [speed for speed, _ in machine.log].count(1) == 4
    assert "Against baseline: FAIL" in pushed.summaries
