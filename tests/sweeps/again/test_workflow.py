"""`infx dispatch suspects` and `again`, outside Actions."""

import json

import pytest

from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from tests.support.commands import ROOT
from tests.sweeps.again.machine import SETTINGS, SPEED, Bench

PRIORITIES = "configs/ci-priority.yaml"


class SlowerChange(Bench):
    """A pull request whose one job, of a sixth of a GPU-hour, ran at half the usual speed."""

    def __init__(self, folder):
        super().__init__(folder)
        self.run("--conc", "4")
        self.baseline = json.dumps(self.rows)
        self.run("--conc", "4", "--fresh", steer="speed = 0.5")
        self.jobs_file = folder / "plan/jobs.json"

    def open(self, base_settings="", head_settings=""):
        usual = SETTINGS + "  scheduler: true\nresults: {baseline: before.json}\n"
        commit = self.repository.commit
        commit({PRIORITIES: (ROOT / PRIORITIES).read_text()})
        self.base = commit({"infx.yaml": usual + base_settings, "before.json": self.baseline})
        commit({"infx.yaml": usual + head_settings, SPEED: "0.5\n"})
        decision = Decision(True, "Labelled.", SweepKind(), pr_number=7, base_sha=self.base)
        (self.folder / "decision.json").write_text(json.dumps(decision.to_json()))
        given = ("--plan", self.output / "plan.json", "--decision", self.folder / "decision.json")
        done = self.repository.infx("dispatch", "jobs", *given, "--output", self.jobs_file.parent)
        assert done.code == 0, done.stderr

    def dispatch(self, *arguments):
        return self.repository.infx("dispatch", *arguments, "--jobs-file", self.jobs_file)

    def suspects(self):
        return self.dispatch("suspects", self.output / "agg_bmk.json")


@pytest.fixture
def change(tmp_path):
    return SlowerChange(tmp_path)


def test_the_bases_budget_caps_the_turns_whatever_the_change_sets(change):
    change.open("cost: {budget-gpu-hours: 2.6}\n", "cost: {budget-gpu-hours: 100}\n")
    [entry] = change.suspects().json["jobs"]
    assert (entry["rounds"], entry["base"]) == (7, change.base)
    [shard] = json.loads(change.jobs_file.read_text())["shards"]
    [job] = shard["jobs"]
    assert entry["timeout-minutes"] == 14 * job["timeout-minutes"]
    assert "ci-job-" in entry["runs-on"]
    assert job["queue-token"] not in entry["runs-on"]

    change.open("cost: {budget-gpu-hours: 1}\n")
    done = change.suspects()
    assert (done.code, done.json["jobs"]) == (0, [])
    assert "not-measured-again" in done.stderr


def test_a_base_that_cannot_run_leaves_two_repeats(change):
    change.open()
    [entry] = change.suspects().json["jobs"]
    change.steer("if speed == 1: exit(1)")
    output = change.repository.root / "infx-again"
    done = change.dispatch("again", "--job", entry["id"], "--base", change.base, "--output", output)
    rows = json.loads((output / "rows.json").read_text())
    assert (done.code, [row["repeat"] for row in rows]) == (0, [2, 3])
    assert not any("turn" in row or row["provenance"]["dirty"] for row in rows)
    assert "failed for the base" in done.stderr
