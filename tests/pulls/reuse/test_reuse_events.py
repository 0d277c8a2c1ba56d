"""`reuse event` at a comment, a push and a merge, and `reuse fetch` after one."""

import json

import pytest

from tests.support.act_example import CHANGELOG, with_entry
from tests.support.reuse_world import AGENTIC_KEY, CONFIGS, LAUNCHER

FAIL_WITHOUT_REQUEST = {"infx.yaml": "reuse: {without-request: fail}\n"}


def test_a_request_gets_one_reaction_and_one_reply_that_follow_its_edits(world):
    run, comment = world.sweep(50), world.ask("/use 51")
    assert world.comment_event(comment).code == 1
    assert world.routes.reactions_to(comment) == ["-1"]
    assert "Run 51 is no run" in world.replies[0]
    comment["body"] = "Sorry:\n\n/use 50"
    assert world.comment_event(comment, "edited").code == 0
    assert world.routes.reactions_to(comment) == ["+1"]
    (reply,) = world.replies
    assert f"[Run 50]({run['html_url']})" in reply
    assert "expire on 2026-04-01" in reply
    written = len(world.server.writes)
    world.comment_event(comment, "edited")
    assert len(world.server.writes) == written
    before, comment["body"] = comment["body"], "Never mind."
    assert world.comment_event(comment, "edited", before=before).code == 0
    assert world.routes.reactions_to(comment) == []
    assert "no longer asks for reuse. No request stands." in world.replies[0]


@pytest.mark.parametrize(
    ("body", "author", "why"),
    [
        ("/use 50", "reader", "Only someone with write permission"),
        ("/use #50 @everyone <img src=x>", "maintainer", "`/use #50 @everyone <img src=x>` is not"),
    ],
)
def test_what_is_no_request_is_still_answered(world, body, author, why):
    world.ask()
    comment = world.ask(body, author)
    done = world.comment_event(comment)
    assert (done.code, done.json["requested"]) == (0, False)
    assert world.routes.reactions_to(comment) == ["-1"]
    assert why in world.replies[0]
    assert "The request by `maintainer` stands." in world.replies[0]


def test_a_late_event_reads_the_comment_as_it_is_now(world):
    older = world.ask("/use 50")
    world.ask("/use 51")
    world.comment_event(older)
    assert "A newer command replaces this one" in world.replies[0]
    world.server.comments[7].remove(older)
    assert world.comment_event(older, "deleted").code == 0
    assert "no longer asks" in world.replies[0]


def test_other_comments_cost_no_call_and_a_dry_run_writes_nothing(world):
    for comment in (world.ask("```\n/use 50\n```"), world.ask("/use 50", "github-actions[bot]")):
        assert world.comment_event(comment).code == 0
    assert not world.server.requests
    assert "Would answer" in world.comment_event(world.ask(), "created", "--dry-run").stderr
    assert not world.server.writes


def test_a_strangers_copy_of_the_marker_is_not_edited(world):
    comment = world.ask()
    forged = world.ask(f"<!-- infx-reuse request={comment['id']} -->\n\nFine.", "reader")
    world.comment_event(comment)
    assert forged["body"].endswith("Fine.")
    assert len(world.replies) == 2


def test_an_outside_failure_is_told_to_the_one_who_asked(world):
    world.server.fail("GET", "runs", 429, headers={"retry-after": "3000"})
    assert world.comment_event(world.ask()).code == 3
    assert "could not be checked" in world.replies[0]


def test_a_long_list_of_gaps_fits_the_reply(world):
    world.sweep(50)
    world.push(world.edited(CONFIGS, "[4, 16]", json.dumps([*range(1, 2001)])))
    world.comment_event(world.ask("/use 50"))
    assert "list all 1,998." in world.replies[0]
    assert world.replies[0].endswith("</details>")


def test_a_push_skips_the_sweep_or_fails_but_never_sweeps(world):
    world.sweep(50)
    comment = world.ask()
    world.push({"README.md": "Words.\n"})
    world.clone("--depth=1")
    done = world.pull_event()
    assert (done.code, done.json["reused-run-id"], done.json["skip-pr-sweep"]) == (0, "50", "true")
    world.push({LAUNCHER: "exit 0\n"})
    done = world.pull_event()
    assert (done.code, done.json["reused-run-id"]) == (1, "")
    assert LAUNCHER in world.replies[0]
    assert world.routes.reactions_to(comment) == ["-1"]


def test_a_read_only_token_costs_only_the_answer(world):
    world.sweep(50)
    comment = world.ask()
    world.server.read_only = True
    done = world.pull_event()
    assert (done.code, done.json["reused-run-id"]) == (0, "50")
    assert "No answer was left" in done.stderr
    assert world.comment_event(comment).code == 3


@pytest.mark.parametrize(
    ("command", "kind", "labels", "action", "expected"),
    [
        ("/reuse-sweep-run", {}, [], "labeled", (0, "50")),
        ("/reuse-sweep-run", {}, ["all-evals"], "labeled", (0, "")),
        ("/reuse-sweep-run", {"trim_conc": True}, [], "labeled", (0, "")),
        ("/use 50", {"trim_conc": True}, [], "labeled", (0, "")),
        ("/use 50", {"trim_conc": True}, [], "synchronize", (0, "50")),
        ("/use 51", {}, [], "labeled", (1, "")),
        ("/use 50", {}, ["evals-only"], "synchronize", (0, "")),
    ],
)
def test_a_label_sweeps_only_if_no_run_has_all_it_asks(
    world, command, kind, labels, action, expected
):
    world.sweep(50, world.artifacts(**kind))
    world.ask(command)
    world.label("full-sweep-enabled", *labels)
    done = world.pull_event(action)
    assert (done.code, done.json["reused-run-id"]) == expected
    assert done.json["skip-pr-sweep"] == json.dumps(bool(expected[1]))
    assert ("so one is running" in world.replies[0]) == (expected == (0, ""))


@pytest.mark.parametrize(
    ("labels", "blocks"),
    [
        (["full-sweep-enabled"], False),
        (["sweep-enabled"], True),
        (["full-sweep-enabled", "evals-only"], True),
        (["full-sweep-enabled", "agentx-fast"], True),
    ],
)
def test_a_sweep_that_cannot_meet_the_request_blocks_the_merge(world, labels, blocks):
    world.ask()
    world.label(*labels)
    done = world.pull_event("labeled")
    assert (done.code, done.json["reused-run-id"]) == (0, "")
    assert ("This kind of sweep cannot be reused" in world.replies[0]) == blocks


@pytest.mark.parametrize("has_run", [True, False])
def test_no_sweep_starts_for_a_request_until_the_branch_has_mains_configs(world, has_run):
    if has_run:
        world.sweep(50)
    world.origin.commit(world.edited(CONFIGS, "v0.20.0", "v0.21.0", "main"))
    world.ask()
    world.label("full-sweep-enabled")
    world.push({"README.md": "Words.\n"})
    assert world.pull_event("labeled").code == 1
    assert "infx reuse prepare" in world.replies[0]
    world.rebase()
    assert world.pull_event("labeled").code == 0
    assert "If it passes, it will be reused" in world.replies[0]


def test_an_early_request_is_not_told_to_cancel_the_sweep(world):
    world.sweep(50, status="in_progress", conclusion=None)
    world.comment_event(world.ask())
    assert "Wait for it" in world.replies[0]
    assert "label" not in world.replies[0]


def test_a_sweep_without_a_request_warns_of_the_merge(world):
    assert "the merge sweeps again" in world.pull_event(GITHUB_ACTIONS="true").stderr
    assert not world.pull_event("synchronize", "--sweep", "false", GITHUB_ACTIONS="true").stderr
    world.origin.commit(FAIL_WITHOUT_REQUEST)
    unswept = world.pull_event("opened", "--sweep", "false", GITHUB_ACTIONS="true")
    assert "a merge that plans jobs fails" in unswept.stderr


def test_a_merge_reuses_the_run_or_fails(world):
    world.sweep(50)
    world.ask()
    sha = world.merge()
    done = world.push_event(sha)
    assert (done.code, done.json["reuse-enabled"], done.json["reused-run-id"]) == (0, "true", "50")
    world.routes.archives.clear()
    done = world.push_event(sha)
    assert (done.code, done.json["reuse-enabled"]) == (1, "false")
    assert "Ingest Again" in world.replies[0]
    assert world.comment_event(world.ask("/use 50")).code == 1
    assert "merged already" in world.replies[1]


def test_a_merge_without_a_request_follows_the_setting(world):
    sha = world.merge()
    done = world.push_event(sha)
    assert (done.code, done.json["reused-run-id"]) == (0, "")
    later = world.origin.commit(FAIL_WITHOUT_REQUEST)
    assert world.push_event(sha).code == 1
    assert world.push_event(later).code == 0


def test_a_commit_in_two_pull_requests(world):
    world.sweep(50)
    sha = world.merge()
    world.server.add_pull(8)
    world.routes.holders[sha] = [7, 8]
    world.server.add_comment(8, "/use 999", "maintainer")
    assert world.push_event(sha).json["requested"] is False
    world.ask()
    assert world.push_event(sha).json["reused-run-id"] == "50"
    world.pull |= {"merge_commit_sha": "c" * 40, "merged": False, "state": "open"}
    done = world.push_event(sha)
    assert done.code == 1
    assert "is in pull requests 7 and 8" in done.stderr
    world.routes.holders[sha] = [7]
    assert "has not been merged" in world.push_event(sha).stderr


def test_a_merge_that_github_does_not_list_yet_is_found_by_its_subject(world):
    world.sweep(50)
    world.ask()
    sha = world.merge()
    world.server.route("GET", "commits/{commit_sha}/pulls", lambda _: [])
    assert world.push_event(sha).json["reused-run-id"] == "50"
    copy = world.origin.commit(with_entry(world.origin, AGENTIC_KEY), "Follow up (#7)")
    assert world.push_event(copy).json["requested"] is False


@pytest.mark.parametrize("asker", [7, 8])
def test_a_push_of_several_merges_drops_no_request_and_no_entry(world, asker):
    world.sweep(50)
    world.server.add_comment(asker, "/use 50", "maintainer")
    world.merge()
    sha = world.origin.commit(with_entry(world.origin, AGENTIC_KEY, number=8))
    world.server.add_pull(8, state="closed", merged=True, merge_commit_sha=sha)
    done = world.push_event(sha, commits=2)
    assert done.code == 1
    assert "merges pull requests 7 and 8" in done.stderr


def test_a_later_merge_in_the_same_push_does_not_hide_the_request(world):
    world.sweep(50)
    world.ask()
    world.merge()
    sha = world.origin.commit({"README.md": "Words.\n"})
    world.server.add_pull(8, state="closed", merged=True, merge_commit_sha=sha)
    world.clone("--depth=1")
    done = world.push_event(sha, commits=2)
    assert (done.json["reused-run-id"], done.json["reuse-source-pr-number"]) == ("50", "7")


@pytest.mark.parametrize("method", ["squash", "merge", "rebase"])
def test_a_lost_ingest_can_be_gathered_again(world, method, tmp_path):
    world.push({"README.md": "Words.\n"}, "Explain")
    world.sweep(50)
    fetch = ("fetch", "--pr-number", 7, "--output", tmp_path / "out")
    assert "is not merged" in world.infx(*fetch).stderr
    world.origin.commit({"other.txt": "Main moves on.\n"}, "Move on")
    if method == "squash":
        world.merge()
    else:
        how = ("merge", "change") if method == "merge" else ("cherry-pick", "main..change")
        world.origin.git(*how)
        world.merged_as(world.origin.git("rev-parse", "main"))
    world.origin.commit({CHANGELOG: world.origin.read(CHANGELOG) + "# Later.\n"})
    world.clone("--depth=1")
    assert world.infx(*fetch).json["reuse-source-run-id"] == "50"
    written = {path.name: json.loads(path.read_text()) for path in (tmp_path / "out").iterdir()}
    assert len(written["rows.json"]) == 9
    assert len(written["changelog_metadata.json"]["entries"]) == 1


def test_a_merge_that_swept_is_gathered_from_its_own_run(world, tmp_path):
    world.sweep(50)
    artifacts = world.artifacts()
    world.routes.add_run(60, world.merge(), "main", artifacts, event="push", conclusion="failure")
    fetch = ("fetch", "--pr-number", 7, "--output", tmp_path / "out")
    assert world.infx(*fetch).json["reuse-source-run-id"] == "60"
    assert world.infx(*fetch, "--run-id", 50).json["reuse-source-run-id"] == "50"
    assert world.infx(*fetch, "--run-id", "fifty").code == 2


@pytest.mark.parametrize("measured", [False, True], ids=["nothing", "half"])
def test_a_merge_run_that_stopped_early_is_not_ingested_unasked(world, tmp_path, measured):
    whole, part = world.artifacts(), world.artifacts(keep=lambda row: row["conc"] < 16)
    head = world.pull["head"]["sha"]
    left = part if measured else {}
    world.routes.add_run(60, world.merge(), "main", left, event="push", conclusion="cancelled")
    fetch = ("fetch", "--pr-number", 7, "--output", tmp_path / "out")
    done = world.infx(*fetch)
    assert (done.code, (tmp_path / "out").exists()) == (1, False)
    assert ("The merge's run 60 is not complete" in done.stdout) == measured
    world.routes.add_run(50, head, "change", whole)
    assert world.infx(*fetch).json["reuse-source-run-id"] == "50"
    assert world.infx(*fetch, "--run-id", 60).json["usable"] == measured


@pytest.mark.parametrize(
    ("request_text", "event", "accepted"),
    [
        ("/reuse-sweep-run", "push", False),
        ("/use 49", "push", False),
        ("/use 50", "push", True),
        ("/reuse-sweep-run", "workflow_dispatch", True),
    ],
)
def test_only_a_run_that_a_person_named_is_accepted(world, tmp_path, request_text, event, accepted):
    world.sweep(50)
    world.ask(request_text)
    world.merge()
    fetch = ("fetch", "--pr-number", 7, "--run-id", 50, "--output", tmp_path / "out")
    assert world.infx(*fetch, GITHUB_EVENT_NAME=event, GITHUB_OUTPUT=tmp_path / "set").code == 0
    assert ("accepted-run-id=50" in (tmp_path / "set").read_text()) == accepted


def test_where_a_comment_renews_the_status_no_label_has_to_go(world):
    world.sweep(50, conclusion="failure")
    assert world.comment_event(world.ask("/use 50")).json["usable"]
    assert "label" not in world.replies[0]
