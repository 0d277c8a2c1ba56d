"""A sweep's way from its label to its ingest, under act."""

import pytest

from tests.support.act_example import posing_as_real, small_change, with_entry
from tests.support.reuse_world import LAUNCHER, comment_payload

LABEL = "full-sweep-enabled"
INGEST = "\nresults:\n  ingest-repositories: {example/benchmarks: example/benchmarks}\n"
SKIPPED = {"setup": "success", "answer-reuse": "success"}
REFUSED = SKIPPED | {"setup": "failure"}


@pytest.fixture
def sent(pipeline):
    """The ingest events that the server has received."""
    events, repository = [], pipeline.repository
    repository.commit(
        {"infx.yaml": repository.read("infx.yaml") + INGEST} | posing_as_real(repository)
    )
    pipeline.server.route("POST", "dispatches", lambda request: events.append(request.body) or {})
    pipeline.server.permissions["maintainer"] = ("write", "maintain")
    return events


def reply(pipeline):
    (body,) = [text for text in pipeline.server.bodies(7) if text.startswith("<!-- infx-reuse")]
    return body


def ingest(source, merge):
    payload = {"source-run-id": str(source.id), "merge-run-id": str(merge.id)}
    return {"event_type": "ingest-results", "client_payload": payload}


def test_sweep_comment_push_and_merge_run_each_benchmark_once(pipeline, sent, statuses):
    repository, labelled = pipeline.repository, {"labels": [LABEL]}
    pipeline.open_pull(7, small_change(repository), **labelled)
    sweep = pipeline.pull_request(7, "labeled", label=LABEL)
    assert sweep.code == 0
    assert sum(" | " in name for name in sweep.jobs) == 3

    statuses.record_event(sweep)
    comment = pipeline.server.add_comment(7, "Thanks!\r\n\r\n/reuse-sweep-run", "maintainer")
    answered = pipeline.run("issue_comment", comment_payload(7, comment), "sweep-status.yml")
    assert answered.jobs == {"answer": "success"}
    assert pipeline.routes.reactions_to(comment) == ["+1"]
    assert statuses.of_head()["description"].startswith(f"Run {sweep.id} is reused.")
    assert f"Run {sweep.id} is reused. It measured 2 of 2 benchmark points" in reply(pipeline)

    pipeline.open_pull(7, {LAUNCHER: "exit 1\n"}, **labelled)
    assert pipeline.pull_request(7, "synchronize").jobs == REFUSED
    assert pipeline.routes.reactions_to(comment) == ["-1"]
    assert LAUNCHER in reply(pipeline)

    repository.commit({"other.txt": "Main moves on.\n"})
    pipeline.open_pull(7, {LAUNCHER: repository.read(LAUNCHER), "notes.md": "Hi\n"}, **labelled)
    pushed = pipeline.pull_request(7, "synchronize")
    assert pushed.jobs == SKIPPED
    assert f"Run {sweep.id} is reused in place of this sweep" in pushed.summaries
    assert pipeline.routes.reactions_to(comment) == ["+1"]
    assert sent == []

    merged = pipeline.push(pipeline.merge(7))
    assert merged.jobs == SKIPPED | {"trigger-ingest": "success"}
    assert sent == [ingest(sweep, merged)]
    (entry,) = merged.artifact("changelog-metadata", "changelog_metadata.json")["entries"]
    assert entry["config-keys"] == ["small"]

    repository.commit(with_entry(repository, "small", number=8))
    again = pipeline.run("workflow_dispatch", {"inputs": {"pr-number": "7"}}, "ingest-again.yml")
    assert again.jobs == {"ingest": "success"}
    assert sent[1:] == [ingest(sweep, again)]
    assert again.artifact("changelog-metadata", "changelog_metadata.json")["entries"] == [entry]


def test_a_trimmed_sweep_passes_neither_the_status_nor_the_merge(pipeline, sent, statuses):
    pipeline.open_pull(7, small_change(pipeline.repository), labels=["sweep-enabled"])
    pipeline.server.add_comment(7, "/reuse-sweep-run", "maintainer")
    sweep = pipeline.pull_request(7, "labeled", label="sweep-enabled")
    assert "results_bmk" in sweep.artifacts
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "failure"
    assert "A merge would fail" in statuses.of_head()["description"]

    assert pipeline.push(pipeline.merge(7)).jobs == REFUSED
    assert sent == []
    assert "Ingest Again" in reply(pipeline)
