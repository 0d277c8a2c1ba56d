"""The actions' downloads, under act."""

import pytest

from tests.measurements.evals.samples import benchmark, nested_agentic, write
from tests.support.github_server import Reply

WORKFLOW = """\
name: One action
on: workflow_dispatch
jobs:
  one:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
      - uses: infx/{name}@v1
        with: {{plan-artifact: "", {inputs}}}
"""


def run_action(pipeline, name, inputs="", files=None):
    workflow = {".github/workflows/one.yml": WORKFLOW.format(name=name, inputs=inputs)}
    pipeline.repository.commit(workflow | (files or {}))
    # Ingest asks whether a job of its run has failed.
    pipeline.server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": []})
    return pipeline.run("workflow_dispatch", {}, "one.yml")


@pytest.mark.parametrize(
    "artifacts",
    [
        {f"bmk_agentic_{n}/point.json": nested_agentic(n) for n in (4, 8)},
        {"results_bmk/agg_bmk.json": [nested_agentic()], "bmk_agentic_4/point.json": "{"},
    ],
)
def test_ingest_reads_the_aggregate_else_the_agentic_artifacts(pipeline, tmp_path, artifacts):
    sent = []
    pipeline.server.route("POST", "dispatches", lambda r: sent.append(r.body) or Reply(204))
    write(tmp_path / "artifacts/50", artifacts)
    inputs = 'token: "${{ secrets.INGEST_TOKEN }}", repository: example/benchmarks'
    run = run_action(pipeline, "ingest", f"{inputs}, source-run-id: 50")
    assert run.jobs == {"one": "success"}
    assert [(e["event_type"], e["client_payload"]["source-run-id"]) for e in sent] == [
        ("ingest-agentic-results", "50")
    ]


def test_rows_in_the_checkout_are_not_collected(pipeline, tmp_path):
    write(tmp_path / "artifacts/101", {"bmk_a/agg_a.json": benchmark()})
    committed = {"bmk_results/made_up.json": '{"hw": "h200", "conc": 1, "model": "example/Wren"}'}
    run = run_action(pipeline, "collect-results", files=committed)
    assert run.artifact("results_bmk", "agg_bmk.json") == [benchmark()]


def test_the_collector_reaches_past_the_first_thousand_artifacts(pipeline, tmp_path):
    first, late = benchmark(), benchmark() | {"conc": 512}
    # download-artifact sees only this one, and so unpacks it flat.
    write(tmp_path / "artifacts/101", {"bmk_a/agg_a.json": first})
    logs = {f"server_logs_{index}": b"unread" for index in range(1000)}
    rows = {"bmk_a": {"agg_a.json": (tmp_path / "artifacts/101/bmk_a/agg_a.json").read_bytes()}}
    pipeline.routes.add_run(101, "a" * 40, "main", rows | logs | {"bmk_z": {"agg_z.json": late}})
    run = run_action(pipeline, "collect-results")
    assert run.artifact("results_bmk", "agg_bmk.json") == [first, late]


def test_ingest_reaches_agentic_artifacts_past_the_first_thousand(pipeline):
    sent = []
    pipeline.server.route("POST", "dispatches", lambda r: sent.append(r.body) or Reply(204))
    logs = {f"server_logs_{index}": b"unread" for index in range(1000)}
    late = {"bmk_agentic_4": {"point.json": nested_agentic()}}
    pipeline.routes.add_run(50, "a" * 40, "main", logs | late)
    inputs = 'token: "${{ secrets.INGEST_TOKEN }}", repository: example/benchmarks'
    run_action(pipeline, "ingest", f"{inputs}, source-run-id: 50")
    assert [event["event_type"] for event in sent] == ["ingest-agentic-results"]
