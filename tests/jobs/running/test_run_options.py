"""What a run tells its jobs: a manual run's inputs, and scheduler labels."""

import json

import pytest

from infx_actions.core.settings import Settings
from infx_actions.github.events import Payload
from infx_actions.jobs.dispatch.priority import EQUAL_WEIGHTS, Priorities
from infx_actions.jobs.dispatch.schedule import schedule
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.manual import decide_manual
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import multi, single
from tests.support.repository import Repository

COMMAND = {
    "generate-cli-command": "test-config --config-keys wren-fp8-h200-sglang-agentic --conc 4"
}


def decided(inputs):
    return decide_manual(Payload({"inputs": inputs}, "event"), sweep_labels(Settings()))


def test_inferencexs_manual_inputs_reach_the_launcher(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init")
    inputs = {"duration-override": "600", "require-power": "true", "eval-limit": "5"}
    inputs |= {"power-producer-sha": "abc1234", "swebench-gen-mode": "single-shot"}
    repository.commit({"decision.json": json.dumps(decided(COMMAND | inputs).to_json())})
    planned = repository.infx("dispatch", "jobs", "--decision", "decision.json", "--output", "out")
    job = planned.json["shards"][0]["jobs"][0]["id"]
    variables = repository.infx(
        "dispatch", "env", "--jobs-file", "out/jobs.json", "--job", job
    ).json
    expected = {"DURATION": "600", "REQUIRE_POWER": "true", "EVAL_LIMIT": "5"}
    expected |= {"POWER_PRODUCER_SHA": "abc1234", "SWEBENCH_GEN_MODE": "single-shot"}
    assert expected.items() <= variables.items()
    # The collector must expect the shorter run too.
    assert (
        json.loads(repository.read("out/plan.json"))["single_node"]["agentic"][0]["duration"] == 600
    )


@pytest.mark.parametrize(
    "inputs",
    [
        {"duration-override": "10m"},
        {"eval-limit": "ten"},
        {"swebench-gen-mode": "one-shot"},
        {"power-producer-sha": "$(id)"},
        {"matrix-arguments": "full-sweep"},
    ],
)
def test_a_slip_in_an_input_is_refused_by_name(inputs):
    decision = decided(COMMAND | inputs)
    assert decision.refused
    assert f"`{next(iter(inputs))}`" in decision.reason


def test_november_tells_the_scheduler_the_nodes_and_skips_no_queue():
    weights = {**EQUAL_WEIGHTS, "labels": {"skip-queue": {"name": "skip"}}}
    settings = Settings({"dispatch": {"scheduler": True}}, profile="inferencex-november")
    rows, decision = [single(), multi(node_count=3)], Decision(True, "", pr_number=7)
    planned = [*map(Job, rows)]
    jobs = schedule(planned, decision, Priorities(weights, labels=["skip"]), settings, "").jobs
    assert [(job.runs_on[2], len(job.runs_on)) for job in jobs] == [("nodes:1", 5), ("nodes:3", 5)]
