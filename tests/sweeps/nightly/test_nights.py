"""What a night measures, and the issue that tells of its losses."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from infx_actions.core.git import Git
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.sweeps.nightly.issue import MARKER, report_losses
from infx_actions.sweeps.nightly.losses import confirmed_losses
from infx_actions.sweeps.stored.runs import Run
from tests.measurements.compare.test_compare import SETTINGS
from tests.measurements.evals.samples import measurements
from tests.support.act_example import SMALL_CONFIG
from tests.support.github_server_state import BOT
from tests.support.repository import Repository
from tests.sweeps.again import machine


def rows(speed, repeats=1, model="wren"):
    labels = {"hw": "h200", "infmax_model_prefix": model, "isl": 1024, "osl": 1024, "tp": 1}
    return [
        labels | {"conc": conc, "tput_per_gpu": 100 * speed * conc, "repeat": repeat + 1}
        for conc in (4, 8, 16)
        for repeat in range(repeats)
    ]


class Nights:
    def __init__(self, folder, server):
        self.repository, self.server = Repository.create(folder, {"a": ""}), server
        self.baseline, self.count = Baseline({}), 0

    def night(self, speed, repeats=1, dry_run=False):
        """Judges and records it. Returns what was done about the issue."""
        self.count += 1
        commit, results = (
            self.repository.git("rev-parse", "HEAD"),
            measurements(*rows(speed, repeats)),
        )
        comparison = compare(results, [], self.baseline, SETTINGS, CurveScope.WHOLE)
        losses = confirmed_losses(comparison, self.baseline)
        self.baseline.add(Origin(f"2026-03-{self.count:02}T02:00:00Z", commit), results)
        run = Run.from_json({"id": self.count, "event": "schedule", "head_sha": commit}, "")
        git = Git(self.repository.root)
        return losses and report_losses(self.server.client(), git, run, losses, [BOT], dry_run)


@pytest.fixture
def nights(tmp_path, server):
    nights = Nights(tmp_path, server)
    for _ in range(4):
        assert not nights.night(1)
    return nights


def test_the_commits_reach_back_past_a_night_that_only_suspected_the_loss(nights, server):
    culprit = nights.repository.commit(message="Faster, says @someone")
    assert not nights.night(0.8)
    later = nights.repository.commit()
    server.add_issue("Not ours", MARKER, "stranger")
    assert nights.night(0.8, 3).startswith("Opened")
    issue = list(server.issues.values())[-1]
    assert "total throughput -20.0% on wren / 1k1k" in issue["title"]
    assert f"- {later} `Change`\n- {culprit} `Faster, says @someone`\n\n" in issue["body"]


def test_a_further_loss_goes_into_the_open_issue_or_else_a_new_one(nights, server):
    assert nights.night(0.9, 3, dry_run=True).startswith("Would open")
    assert not server.writes
    nights.night(0.8, 3)
    (issue,) = server.issues.values()
    assert "look outside the repository" in issue["body"]
    assert not nights.night(0.8, 3)
    assert nights.night(0.6, 3) == f"Added 1 loss to issue {issue['number']}."
    assert "-25.0%" in server.bodies(issue["number"])[0]
    issue["state"] = "closed"
    assert nights.night(0.4, 3).startswith("Opened")


def test_a_loss_is_told_once_even_if_its_issue_was_closed(nights, server):
    results = measurements(*rows(0.8, 3))
    comparison = compare(results, [], nights.baseline, SETTINGS, CurveScope.WHOLE)
    losses, run = confirmed_losses(comparison, nights.baseline), Run.from_json({"id": 1}, "")
    for _ in range(2):
        report_losses(server.client(), Git(nights.repository.root), run, losses, [BOT], False)
        (issue,) = server.issues.values()
        issue["state"] = "closed"
    assert len(server.writes) == 1


def test_a_config_is_due_when_its_results_are_old_or_it_has_changed(tmp_path):
    bench = machine.Bench(tmp_path)
    repository = bench.repository
    configs = SMALL_CONFIG.replace("small:\n", "small:\n  inputs: [engine]\n") + "broken: {}\n"
    repository.commit({machine.CONFIGS: configs})
    assert bench.run().code == 0
    (tmp_path / "rows.json").write_text(json.dumps(bench.rows))
    date = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    repository.infx("history", "import", tmp_path / "rows.json", "--date", date, "--commit", "HEAD")

    def due(days, files=None):
        settings = f"{machine.SETTINGS}history: {{due-after-days: {days}}}\n"
        repository.commit({"infx.yaml": settings} | (files or {}))
        done = repository.infx("plan", "--due")
        assert "It is not measured." in done.stderr
        return len(done.json["single_node"].get("8k1k", []))

    assert [due(0), due(3), due(4), due(4, {machine.SPEED: "2\n"})] == [2, 2, 0, 2]
