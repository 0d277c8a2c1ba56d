import copy
import json

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.fork import Approval, approved_inputs, start_run
from infx_actions.planning.gate.labels import sweep_labels
from tests.support.commands import infx
from tests.support.github_server import GitHubServer, Reply
from tests.support.reuse_world import comment_payload

LABEL, HEAD, MERGE, TIP = "full-sweep-fail-fast", "b" * 40, "c" * 40, "d" * 40
TITLE = f"External PR #7 @ {HEAD[:12]}"


@pytest.fixture
def server():
    with GitHubServer() as server:
        server.permissions = {"maintainer": ("write", "maintain"), "triager": ("read", "triage")}
        pull = server.add_pull(7, labels=[LABEL, "all-evals"], fork="x/y", merge_commit_sha=MERGE)
        server.approved = copy.deepcopy(pull)
        server.parents, server.runs = [TIP, HEAD], []

        def dispatch(_request):
            url = f"https://example.invalid/{len(server.runs)}"
            run = {"id": len(server.runs), "display_title": f"e2e Test - {TITLE}", "html_url": url}
            server.runs.append(run)
            return Reply(204)

        workflow = "actions/workflows/{workflow_id}"
        server.route("POST", f"{workflow}/dispatches", dispatch)
        server.route("GET", f"{workflow}/runs", lambda _: {"workflow_runs": server.runs})
        server.route(
            "GET", "commits/{ref}", lambda _: {"parents": [{"sha": s} for s in server.parents]}
        )
        yield server


def inputs(server, actor="maintainer"):
    approval = Approval(7, HEAD, actor, LABEL)
    return approved_inputs(server.client(), approval, sweep_labels(Settings()), "main")


def commented(server, folder, body, author="maintainer", action="created"):
    event = comment_payload(7, server.add_comment(7, body, author), action)
    (folder / "event").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
    return infx("dispatch", "fork", "--event-path", "event", cwd=folder, env=server.environment)


def fork(server, folder, *more, label=LABEL, sender="maintainer"):
    event = {"action": "labeled", "label": {"name": label}, "sender": {"login": sender}}
    event |= {"pull_request": server.approved, "repository": {"default_branch": "main"}}
    (folder / "event").write_text(json.dumps(event))
    return infx(
        "dispatch", "fork", "--event-path", "event", *more, cwd=folder, env=server.environment
    )


def test_the_approved_commit_is_dispatched_with_inferencexs_inputs(server, tmp_path):
    assert fork(server, tmp_path).json["run-url"] == "https://example.invalid/0"
    assert server.writes[0].path.endswith("/e2e-tests.yml/dispatches")
    assert server.writes[0].body == {
        "ref": "main",
        "inputs": {
            "test-name": TITLE,
            "ref": MERGE,
            "changelog-base-ref": TIP,
            "changelog-head-ref": HEAD,
            "fail-fast": "true",
            "all-evals": "true",
            "trim-conc": "false",
            "evals-only": "false",
            "agentx-fast": "false",
            "pr-labels-json": json.dumps([LABEL, "all-evals"]),
        },
    }
    assert fork(server, tmp_path).code == 0
    (comment,) = server.bodies(7)
    assert "https://example.invalid/1" in comment


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": "closed"}, "closed"),
        ({"draft": True}, "draft"),
        ({"head": {"sha": "e" * 40, "repo": {"full_name": "x/y"}}}, "not the head"),
        ({"base": {"ref": "other", "repo": {"full_name": "a/b"}}}, "into `main`"),
        ({"labels": []}, "removed"),
        ({"labels": [{"name": "sweep-enabled"}]}, "removed"),
        ({"labels": [{"name": LABEL}, {"name": "sweep-enabled"}]}, "conflict"),
        ({"merge_commit_sha": None}, "no merge commit"),
        ({"mergeable": False}, "no merge commit"),
    ],
)
def test_the_live_pull_request_must_be_the_approved_one(server, change, message):
    server.pulls[7] |= change
    with pytest.raises(InfxError, match=message):
        inputs(server)


def test_a_merge_commit_of_another_head_is_not_swept(server):
    server.parents = [TIP, "e" * 40]
    with pytest.raises(InfxError, match="no merge commit"):
        inputs(server)


def test_only_a_writer_approves_and_a_refusal_is_answered(server, tmp_path):
    assert fork(server, tmp_path, sender="triager").code == 1
    assert server.runs == []
    assert "no write access" in server.bodies(7)[0]


def test_other_labels_own_branches_and_dry_runs_write_nothing(server, tmp_path):
    assert fork(server, tmp_path, "--dry-run").json["inputs"]["ref"] == MERGE
    assert fork(server, tmp_path, label="all-evals").json["dispatched"] is False
    server.approved["head"]["repo"]["full_name"] = server.repository
    assert fork(server, tmp_path).json["dispatched"] is False
    assert server.writes == []


def test_a_failed_comment_is_only_a_warning(server, tmp_path):
    server.fail("POST", "comments", 403)
    done = fork(server, tmp_path)
    assert (done.code, len(server.runs)) == (0, 1)
    assert "No comment was left" in done.stderr


def test_a_run_that_is_never_listed_is_still_dispatched_once(server):
    assert start_run(server.client(), "e2e-tests.yml", "main", {"test-name": "other"}) == ""
    assert (len(server.writes), sum(server.waits)) == (1, 30)


@pytest.mark.parametrize(
    ("labels", "sent"), [([LABEL], [LABEL]), (["docs"], ["docs", "full-sweep-enabled"])]
)
def test_a_comment_that_names_the_commit_approves_it(server, tmp_path, labels, sent):
    server.pulls[7]["labels"] = [{"name": name} for name in labels]
    done = commented(server, tmp_path, f"Looks safe.\r\n\r\n/sweep {HEAD.upper()}")
    assert (done.json["dispatched"], done.json["inputs"]["ref"]) == (True, MERGE)
    assert json.loads(done.json["inputs"]["pr-labels-json"]) == sent


@pytest.mark.parametrize(
    ("body", "author", "answer"),
    [
        ("/sweep", "maintainer", f"`/sweep {HEAD}`"),
        (f"/sweep {HEAD[:12]}", "maintainer", "full id"),
        (f"/sweep {'e' * 40}", "maintainer", "not the head"),
        (f"/sweep {HEAD}", "triager", "no write access"),
    ],
)
def test_a_comment_that_approves_nothing_is_answered(server, tmp_path, body, author, answer):
    assert commented(server, tmp_path, body, author).code == 1
    assert server.runs == []
    assert answer in server.bodies(7)[-1]


@pytest.mark.parametrize(
    ("body", "action"),
    [
        (f"> /sweep {HEAD}", "created"),
        (f"```\n/sweep {HEAD}\n```", "created"),
        (f"/sweep {HEAD}", "edited"),
    ],
)
def test_quotes_code_and_edits_approve_nothing(server, tmp_path, body, action):
    assert commented(server, tmp_path, body, action=action).json["dispatched"] is False
    assert server.writes == []
