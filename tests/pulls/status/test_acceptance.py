"""A command to accept something is obeyed, or answered."""

import pytest

from tests.pulls.status.test_status import FORK, StatusWorld
from tests.support.github_server import GitHubServer

COMMAND = "/accept-failure"


@pytest.fixture
def world(tmp_path):
    with GitHubServer() as server:
        world = StatusWorld(server, tmp_path)
        world.labelled_run(100, conclusion="failure")
        yield world


def outcome(world, text, author="maintainer", **fields):
    """The state after this one comment, and the replies to it."""
    world.server.comments[7] = []
    state, _ = world.verdict(world.after_comment(world.ask(text, author, **fields)))
    return state, world.server.bodies(7)[1:]


def test_a_commit_may_be_named_as_github_shows_it(world):
    head = world.head
    for name in (head[:7], f"`{head[:9].upper()}`:", f"https://example.com/a/b/commit/{head}"):
        assert outcome(world, f"{COMMAND} {name} It is known.") == ("success", [])


def test_a_command_that_does_not_count_is_answered_with_the_cause(world):
    whole = f"{COMMAND} {world.head}"
    causes = {
        "names no commit": outcome(world, COMMAND),
        f"no commit. Write `{whole}`": outcome(world, f"{COMMAND} {world.head[:6]}"),
        "not the head commit": outcome(world, f"{COMMAND} 0000000"),
        f"`{world.head[1:9]}` is not": outcome(world, f"{COMMAND} {world.head[1:9]}"),
        "misspelt": outcome(world, f"/accept-failures {world.head}"),
        "write permission": outcome(world, whole, "reader"),
        "edited": outcome(world, whole, updated_at="2031-01-01T00:00:00Z"),
    }
    for cause, (state, (reply,)) in causes.items():
        assert (state, cause in reply) == ("failure", True), reply


def test_the_answer_is_given_once_and_not_in_a_dry_run(world):
    comment = world.ask(COMMAND)
    payload = {"issue": {"number": 7, "pull_request": {}}, "comment": comment}
    assert "names no commit" in world.status("issue_comment", payload, "--dry-run").stderr
    assert world.server.writes == []
    world.after_comment(comment)
    world.after_comment(comment)
    assert len(world.server.bodies(7)) == 2
    world.pull["state"] = "closed"
    world.after_comment(comment)
    assert "closed" in world.server.bodies(7)[1]


def test_a_bot_is_neither_obeyed_nor_answered(world):
    world.server.permissions["helper[bot]"] = ("write", "write")
    assert outcome(world, f"{COMMAND} {world.head}", "helper[bot]") == ("failure", [])


def test_an_author_accepts_only_where_nobody_else_could(world):
    permissions, command = world.server.permissions, f"{COMMAND} {world.head}"
    permissions["contributor"] = permissions["helper[bot]"] = ("write", "write")
    state, (reply,) = outcome(world, command, "contributor")
    assert (state, "your own pull request" in reply) == ("failure", True)
    del permissions["maintainer"]
    assert outcome(world, command, "contributor") == ("success", [])
    world.server.route("GET", "collaborators", lambda _: None)
    assert outcome(world, command, "contributor")[0] == "failure"


def test_a_short_id_does_not_reach_a_commit_that_came_after_the_comment(world):
    world.routes.runs[100]["created_at"] = "2026-02-01T00:00:00Z"
    assert outcome(world, f"{COMMAND} {world.head[:12]}")[0] == "failure"
    assert outcome(world, f"{COMMAND} {world.head}")[0] == "success"

    # A fork's first run may have been of a commit with the same start.
    world.pull["head"]["repo"] = FORK
    world.routes.runs.clear()
    world.approved_run(101, conclusion="failure")
    fields = {"conclusion": "failure", "created_at": "2026-02-01T00:00:00Z"}
    world.approved_run(102, artifacts=world.artifacts(), **fields)
    assert outcome(world, f"{COMMAND} {world.head[:12]}")[0] == "failure"
    assert outcome(world, f"{COMMAND} {world.head}")[0] == "success"
