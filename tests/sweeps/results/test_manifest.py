"""What a run leaves for InferenceX's own tools: its manifest, job events and acceptance lengths."""

import json

from infx_actions.core.settings import Settings
from infx_actions.measurements.evals.acceptance import acceptance_table
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble
from infx_actions.sweeps.results.job_events import gather_events
from infx_actions.sweeps.results.manifest import manifest_artifacts, sweep_manifest
from tests.jobs.dispatch.rows import single, video
from tests.measurements.evals.samples import benchmark, plan, planned, write
from tests.support import fleets
from tests.support.commands import infx
from tests.support.github_server import GitHubServer


def decided(**kind):
    return Decision(True, "", SweepKind(**kind), head_sha="a" * 40)


def test_the_collector_writes_the_manifest_of_the_newest_attempt(tmp_path):
    decision = decided(canary=True, fail_fast=True).to_json()
    stored = plan([planned()])
    write(tmp_path, {"in/a.json": benchmark(), "plan.json": stored, "decision.json": decision})
    fleets.write(tmp_path, {fleets.RUNNERS: fleets.HARDWARE, "infx/launch/__init__.py": ""})
    with GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": []})
        env = server.environment | {"GITHUB_OUTPUT": "out", "GITHUB_RUN_ATTEMPT": "2"}
        options = ("--plan", "plan.json", "--run-id", 7)
        infx("results", "collect", "in", "bmk", *options, cwd=tmp_path, env=env)
    assert json.loads((tmp_path / "sweep_manifest.json").read_text()) == {
        "head": "a" * 40,
        "run-id": 7,
        "run-attempt": 2,
        "matrix": stored,
        "full-sweep": True,
        "video-full-sweep": True,
    }
    outputs = (tmp_path / "out").read_text().splitlines()
    assert {"manifest=klaud-sweep-manifest", "job-events=*job_event_*"} <= set(outputs)


def test_only_a_whole_sweep_with_video_has_a_video_manifest():
    def names(row, profile="inferencex-november", **kind):
        rows = assemble([Job(row)], {"entries": []})
        return list(manifest_artifacts(rows, decided(**kind), Settings(profile=profile)))

    assert names(video()) == ["manifest", "video-manifest"]
    assert names(video(), agentx_fast=True) == names(single()) == ["manifest"]
    assert names(video(), "plain") == []
    assert not sweep_manifest({}, decided(canary=True), 1, 1)["full-sweep"]


def test_a_damaged_job_event_costs_only_itself(tmp_path):
    events = {"a": '{\n"outcome": "success"}', "b": "{", "c": "[]", "d": '{"outcome": "failure"}'}
    fleets.write(tmp_path, {f"{job}/job_event.json": text for job, text in events.items()})
    count, findings = gather_events(tmp_path, tmp_path / "events.jsonl")
    assert (count, [finding.level for finding in findings]) == (2, ["warning"] * 2)
    assert (tmp_path / "events.jsonl").read_text() == (
        '{"outcome":"success"}\n{"outcome":"failure"}\n'
    )


def test_acceptance_is_reported_and_fails_nothing(tmp_path):
    record = {"curve": "m_mtp", "acceptance_length": 2.1, "ratio": 0.8, "status": "below"}
    fleets.write(tmp_path, {"a/al_gate_R.json": json.dumps(record), "b/al_gate_S.json": "{"})
    findings = []
    assert acceptance_table(tmp_path, findings).rows == [
        ["", "m_mtp", "", "", "2.1", "0.8", "below", ""]
    ]
    assert [finding.level for finding in findings] == ["warning"]
