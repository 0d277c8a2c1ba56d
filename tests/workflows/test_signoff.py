"""The sign-off workflows under act."""

import yaml

from tests.support.act import Pipeline
from tests.support.commands import ROOT
from tests.support.github_server_state import user
from tests.support.reuse_world import comment_payload
from tests.support.signoff_world import NEW_IMAGE, OWNERS, SignoffWorld, form, relay_payload


def test_a_push_waits_a_non_owner_is_refused_and_an_owners_review_passes(tools, server, tmp_path):
    world = SignoffWorld(server, tmp_path)
    pipeline = Pipeline(world.origin, server, tools, tmp_path)
    world.routes = pipeline.routes
    # None of the pull request's own policy, workflow or modules may count, or run.
    hostile = {
        OWNERS: "* @maintainer\n",
        ".github/workflows/signoff.yml": "broken",
        "yaml.py": "raise SystemExit('ran')\n",
    }
    world.submit(NEW_IMAGE | hostile)

    server.route("GET", "pulls/{pull_number}/files", lambda _: [])
    world.routes.runs[100]["display_title"] = "#7 synchronize | labels:"
    event = {"action": "completed", "workflow_run": world.routes.runs[100]}
    renewed = pipeline.run("workflow_run", event, "sweep-status.yml")
    assert renewed.jobs == {"status": "success"}
    posted = world.github.statuses[world.head]
    assert [(status["context"], status["state"]) for status in posted] == [
        ("sweep-result", "success"),
        ("codeowner-signoff-verify", "pending"),
    ]

    comment = world.ask(form("maintainer"), "maintainer")
    refused = pipeline.run("issue_comment", comment_payload(7, comment), "signoff.yml")
    assert (refused.jobs, world.states[-1]) == ({"signoff": "failure"}, "failure")

    review = world.github.add_review(form(), "red-owner", world.head)
    event = {"action": "submitted", "review": review, "sender": user("red-owner")}
    event["pull_request"] = world.pull
    relay = pipeline.run("pull_request_review", event, "signoff-relay.yml", world.head)
    assert (relay.jobs, len(world.states)) == ({"relay": "success"}, 3)

    passed = pipeline.run("workflow_run", relay_payload(world.pull, "red-owner"), "signoff.yml")
    assert (passed.jobs, world.states[-1]) == ({"signoff": "success"}, "success")
    assert "**Verdict: PASS**" in world.verdicts[1]
    assert "**Verdict: PASS**" in passed.summaries


def test_the_workflow_listens_for_the_relay_by_its_name():
    relay, workflow = (
        yaml.load((ROOT / f".github/workflows/{name}.yml").read_text(), yaml.BaseLoader)
        for name in ("signoff-relay", "signoff")
    )
    assert workflow["on"]["workflow_run"]["workflows"] == [relay["name"]]
    assert not {"pull_request", *relay["on"]} & set(workflow["on"])
