import socket
import threading
import time
from contextlib import suppress

import pytest

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.comments import find_comment, upsert_comment
from infx_actions.github.failures import Forbidden, GitHubError, NotFound, RateLimited
from infx_actions.github.permissions import permission_of
from infx_actions.github.statuses import set_status
from tests.support.github_server import GitHubServer, Reply
from tests.support.signoff_routes import SignoffRoutes

MARKER = "<!-- marker -->"


@pytest.fixture
def server():
    with GitHubServer() as server:
        server.add_pull(7, labels=["a"])
        yield server


def test_results_are_plain_json(server):
    pull = GitHub.from_environment(server.environment).get("pulls/7")
    assert type(pull) is dict
    assert type(pull["labels"]) is list
    assert pull["labels"][0]["name"] == "a"


def test_only_find_forgives_404(server):
    assert server.client().find("pulls/8") is None
    with pytest.raises(NotFound):
        server.client().get("pulls/8")
    server.fail("GET", "pulls", 401)
    with pytest.raises(GitHubError, match="GITHUB_TOKEN") as caught:
        server.client().find("pulls/7")
    assert caught.value.status == 401


@pytest.mark.parametrize(("count", "requests"), [(0, 1), (100, 1), (205, 3)])
def test_wrapped_lists_are_read_to_their_end(server, count, requests):
    artifacts = [{"id": n} for n in range(count)]
    server.route("GET", "actions/runs/{run_id}/artifacts", lambda _: {"artifacts": artifacts})
    found = server.client().pages("actions/runs/1/artifacts", "artifacts")
    assert [artifact["id"] for artifact in found] == list(range(count))
    assert len(server.requests) == requests


def test_reads_are_retried_a_bounded_number_of_times(server):
    server.fail("GET", "pulls", 502)
    server.fail("GET", "pulls", 0)
    assert server.client().get("pulls/7")["number"] == 7
    server.fail("GET", "pulls", 500, times=99)
    with pytest.raises(GitHubError):
        server.client().get("pulls/7")
    assert server.waits == [1, 2, 1, 2, 4]


@pytest.mark.parametrize(
    ("status", "headers", "message", "wait"),
    [
        (403, {"retry-after": 7}, "", 7),
        (429, {}, "", 60),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 5}, "", 1),
    ],
)
def test_a_rate_limited_post_waits_and_is_sent_again(server, status, headers, message, wait):
    server.fail("POST", "comments", status, headers=headers, message=message)
    server.client().post("issues/7/comments", {"body": "x"})
    assert (server.waits, server.bodies(7)) == ([wait], ["x"])


def test_a_long_rate_limit_is_reported_at_once(server):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    server.fail("GET", "pulls", 403, headers=headers)
    with pytest.raises(RateLimited):
        server.client().get("pulls/7")
    assert server.waits == []


def test_a_missing_permission_is_not_retried(server):
    server.read_only = True
    with pytest.raises(Forbidden):
        upsert_comment(server.client(), 7, MARKER, "x")
    assert len(server.writes) == 1


@pytest.mark.parametrize("status", [0, 502])
def test_a_post_of_unknown_fate_is_never_repeated(server, status):
    server.fail("POST", "comments", status, applied=True)
    assert upsert_comment(server.client(), 7, MARKER, "x").body == f"{MARKER}\n\nx"
    server.fail("POST", "comments", status)
    with pytest.raises(GitHubError):
        upsert_comment(server.client(), 7, "<!-- other -->", "x")
    assert (len(server.writes), len(server.bodies(7))) == (2, 1)


def test_a_silent_server_times_out(server):
    release = threading.Event()
    server.route("POST", "issues/{issue_number}/comments", lambda _: release.wait() and {})
    with pytest.raises(GitHubError, match="ReadTimeout"):
        server.client(timeout=0.05).post("issues/7/comments", {"body": "x"})
    release.set()


@pytest.mark.parametrize("start", [b"X-Slow: ", b"Content-Length: 9999\r\n\r\n"])
def test_a_reply_that_trickles_meets_a_deadline(start):
    def trickle():
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.sendall(b"HTTP/1.1 200 OK\r\n" + start)
            while True:
                connection.sendall(b" ")
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = threading.Thread(target=trickle, daemon=True)
        sender.start()
        github = GitHub("a/b", "t", f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=0.2)
        with pytest.raises(GitHubError, match="ReadTimeout"):
            github.post("issues/7/comments", {"body": "x"})
        sender.join(30)
        assert not sender.is_alive(), "the client never hung up"


def test_an_empty_page_does_not_end_a_listing(server):
    for _ in range(3):
        server.add_comment(7, "Hello", "someone")
    empty_page = Reply(200, [], {"Link": f'<{server.url}/next?page=1>; rel="next"'})
    replies, answer = [empty_page], server.answer
    server.answer = lambda request: replies.pop() if replies else answer(request)
    assert len(list(server.client().pages("issues/7/comments"))) == 3


@pytest.mark.parametrize("failure", [0, 502])
def test_a_status_is_sent_until_it_arrives(server, failure):
    routes = SignoffRoutes(server)
    server.fail("POST", "statuses", failure, times=2)
    set_status(server.client(), "abc", "sweep", "pending", "🚀" * 200)
    assert routes.states("abc") == ["pending"]


def test_a_refused_connection_is_safe_to_retry():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        waits, url = [], f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(GitHubError, match="no reply"):
            GitHub("a/b", "t", url, sleep=waits.append).post("issues/7/comments", {"body": "x"})
    assert waits == [1, 2, 4]


def test_downloads_are_limited_and_keep_the_token_from_storage(server):
    template = "actions/artifacts/{artifact_id}/{archive_format}"
    server.route("GET", template, lambda _: server.redirect_to(b"z" * 1000))
    assert server.client().download("actions/artifacts/1/zip") == b"z" * 1000
    assert "authorization" not in server.requests[-1].headers
    with pytest.raises(InfxError, match="limit"):
        server.client().download("actions/artifacts/1/zip", most=999)
    server.route("GET", template, lambda _: Reply(410, {"message": "Expired"}))
    with pytest.raises(GitHubError, match="410: Expired"):
        server.client().download("actions/artifacts/1/zip")


def test_a_name_cannot_leave_its_place_in_the_path(server):
    with pytest.raises(InfxError):
        server.client().get("pulls/../../other")
    assert server.requests == []


@pytest.mark.parametrize("name", ["GITHUB_REPOSITORY", "GITHUB_TOKEN", "GITHUB_API_URL"])
def test_a_bad_variable_is_named(server, name):
    with pytest.raises(UsageError, match=name):
        GitHub.from_environment(server.environment | {name: "not valid"})


def test_a_comment_is_known_by_marker_and_author_on_any_page(server):
    server.add_comment(7, f"{MARKER}\nforged", "someone")
    server.add_comment(7, f"> {MARKER}\nquoted")
    server.add_comment(7, "from a deleted account", user=None)
    for _ in range(100):
        server.add_comment(7, "chatter", "someone")
    assert find_comment(server.client(), 7, MARKER) is None
    ids = {upsert_comment(server.client(), 7, MARKER, text).id for text in ("a", "b", "b")}
    assert len(ids) == 1
    assert [request.method for request in server.writes] == ["POST", "PATCH"]
    assert server.bodies(7)[-1] == f"{MARKER}\n\nb"


def test_a_long_comment_is_cut_to_fit(server):
    assert "Left out" in upsert_comment(server.client(), 7, MARKER, "line\n" * 20_000).body


@pytest.mark.parametrize(
    ("held", "can_write", "is_admin"),
    [
        (("admin", "admin"), True, True),
        (("write", "maintain"), True, False),
        (("write", "custom"), False, False),
        (("read", "triage"), False, False),
        (None, False, False),
    ],
)
def test_both_permission_fields_count(server, held, can_write, is_admin):
    server.permissions = {"someone": held} if held else {}
    permission = permission_of(server.client(), "someone")
    assert (permission.can_write, permission.is_admin) == (can_write, is_admin)


@pytest.mark.parametrize(
    "call",
    [
        lambda github: github.get("no-such-thing"),
        lambda github: github.get("pulls/7", colour="red"),
        lambda github: github.post("issues/7/comments", {"body": 5}),
        lambda github: github.get("actions/runs/1"),
    ],
)
def test_the_server_notices_a_breach_of_the_description(call, small_description):
    with pytest.raises(AssertionError), GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}", lambda _: {"id": "text"})
        with pytest.raises(GitHubError):
            call(server.client())
