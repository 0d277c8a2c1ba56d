import pytest

from tests.support.commands import infx
from tests.support.repository import Repository

SITE = "https://inferencex.semianalysis.com"
TEMPLATE = ".github/contributor-reminder.md"


@pytest.fixture
def links(server, tmp_path):
    def call(*arguments, **env):
        env = server.environment | {"GITHUB_STEP_SUMMARY": "summary"} | env
        return infx("links", "--pr-number", 7, *arguments, cwd=tmp_path, env=env)

    return call


def body(run_id):
    return (
        "<!-- inferencex-unofficial-run-visualizer -->\n\n"
        f"View unofficial run (performance): {SITE}/inference?unofficialRun={run_id}\n\n"
        f"View unofficial run (accuracy): {SITE}/evaluation?unofficialRun={run_id}"
    )


def test_one_comment_follows_the_newest_run(server, links):
    server.add_comment(7, body(999), "impostor")
    for _ in range(100):
        server.add_comment(7, "chatter", "someone")
    results = [links("--run-id", run_id).json["result"] for run_id in (9, 10, 9)]
    assert results == ["posted", "edited", "kept"]
    assert (server.bodies(7)[0], server.bodies(7)[101:]) == (body(999), [body(10)])


def test_the_latest_unmarked_comment_is_taken_over(server, links):
    old = [f"see unofficial run visualizer at {SITE}/inference?unofficialRun={n}" for n in (1, 5)]
    for text in old:
        server.add_comment(7, text)
    assert links("--run-id", 4).json["result"] == "kept"
    links("--run-id", 6)
    assert server.bodies(7) == [old[0], body(6)]


def test_an_older_run_loses_whatever_the_addresses_are(server, links, tmp_path):
    url = "https://example.invalid/{run-id}"
    (tmp_path / "infx.yaml").write_text(f"links:\n  performance-url: {url}\n  accuracy-url: {url}")
    assert [links("--run-id", n).json["result"] for n in (10, 9)] == ["posted", "kept"]
    assert "https://example.invalid/10" in server.bodies(7)[0]


def test_a_read_only_token_falls_back_to_the_summary(server, links, tmp_path):
    server.read_only = True
    done = links("--run-id", 5)
    assert (done.code, done.json["result"]) == (0, "summary")
    assert "unofficialRun=5" in (tmp_path / "summary").read_text()


def test_other_failures_are_not_hidden(server, links):
    server.fail("GET", "comments", 401)
    assert links("--run-id", 5).code == 3
    assert links().code == links("--run-id", 5, GITHUB_TOKEN="").code == 2


def test_a_dry_run_writes_nothing_and_needs_no_token(server, links):
    assert links("--run-id", 5, "--dry-run", GITHUB_TOKEN="").json["body"] == body(5)
    assert server.requests == []
    assert links("--run-id", 5, "--dry-run").json["body"] == body(5)
    assert server.writes == []


def test_the_reminder_is_posted_once(server, links, tmp_path):
    assert TEMPLATE in links("--reminder").stderr
    Repository(tmp_path).write({TEMPLATE: "\ufeff感谢 {pr-number}\r\n{other}\r\n"})
    assert links("--reminder").json["result"] == "posted"
    Repository(tmp_path).write({TEMPLATE: "Reworded"})
    assert links("--reminder").json["result"] == "kept"
    assert server.bodies(7) == ["<!-- infx-contributor-reminder -->\n\n感谢 7\n{other}"]


@pytest.mark.parametrize(
    ("file", "result"),
    [("configs/a.yaml", "posted"), ("e2e/configs/b/c.yaml", "posted"), ("myconfigs/a", "skipped")],
)
def test_the_reminder_can_be_kept_to_some_files(server, links, tmp_path, file, result):
    Repository(tmp_path).write({TEMPLATE: "Hello"})
    server.route("GET", "pulls/{pull_number}/files", lambda _: [{"filename": file}])
    assert links("--reminder", INFX_PATHS="perf-changelog.yaml configs/*").json["result"] == result
    assert bool(server.bodies(7)) == (result == "posted")
