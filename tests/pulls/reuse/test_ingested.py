"""`infx results ingested`: the dashboard's answer, on the merged pull request."""

import json

import pytest

COUNTS = {"new": 7, "duplicate": 0, "skipped": 0, "unmapped": 0, "failed": 0}


@pytest.fixture
def merged(world):
    world.routes.add_run(9, world.merge(), "main", event="push")
    settings = "\nresults:\n  ingest-repositories: {example/benchmarks: example/dashboard}\n"
    world.origin.commit({"infx.yaml": world.origin.read("infx.yaml") + settings})
    return world


def answer(world, *options, **fields):
    payload = {"source-repository": "example/dashboard", "database-target": "production"}
    payload |= {"merge-run-id": "9", "source-run-id": "5", "app-run-id": "3"}
    payload |= {"ingest-succeeded": "true", "report": {"counts": {"benchmark": COUNTS}}}
    payload |= {name.replace("_", "-"): value for name, value in fields.items()}
    event = world.folder / "event.json"
    event.write_text(json.dumps({"action": "ingest-results-completed", "client_payload": payload}))
    environment = world.server.environment | {"GITHUB_EVENT_PATH": event}
    return world.checkout.infx("results", "ingested", *options, env=environment)


def test_one_comment_follows_the_dashboards_answers(merged):
    assert (answer(merged, "--dry-run").code, merged.server.writes) == (0, [])
    assert answer(merged, ingest_succeeded="false", report=None).code == 1
    assert "did not take run 5" in merged.server.bodies(7)[0]
    assert answer(merged).code == 0
    (comment,) = merged.server.bodies(7)
    assert "took run 5." in comment
    assert "| benchmark | 7 |" in comment


def test_rows_that_were_left_out_are_no_success_and_their_names_stay_text(merged):
    report = {"counts": {"eval": COUNTS | {"unmapped": 2}}, "unmapped": {"models": ["@all <b>"]}}
    assert answer(merged, report=report).code == 1
    (comment,) = merged.server.bodies(7)
    assert "in part, and left out 2" in comment
    assert "`@all <b>`" in comment


def test_an_ingest_that_was_sent_again_is_reported_too(merged):
    title = "Ingest pull request 7 again"
    merged.routes.add_run(10, "c" * 40, "main", event="workflow_dispatch", display_title=title)
    assert answer(merged, merge_run_id="10").json["pr-number"] == 7


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"source_repository": "someone/else"}, "sends no results"),
        ({"merge_run_id": "5"}, "neither a push"),
        ({"merge_run_id": "nine"}, "is no run's id"),
        ({"ingest_succeeded": "yes"}, "neither `true` nor `false`"),
        ({"report": {"counts": {"eval": {"new": "many"}}}}, "is str, not int"),
    ],
)
def test_an_answer_that_cannot_be_trusted_writes_nothing(merged, fields, cause):
    merged.sweep(5, {})
    done = answer(merged, **fields)
    assert (done.code, cause in done.stderr + done.stdout, merged.server.writes) == (1, True, [])
