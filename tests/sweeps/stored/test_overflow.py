import json
import time

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.sweeps.stored.overflow import complete_folder, list_artifacts
from tests.support.commands import infx
from tests.support.github_server import GitHubServer
from tests.support.repository import Repository
from tests.support.reuse_routes import ReuseRoutes

ROWS = {f"bmk_{conc}": {f"agg_{conc}.json": {"conc": conc}} for conc in (4, 8, 16)}


@pytest.fixture
def server():
    with GitHubServer() as server:
        server.runs = ReuseRoutes(server)
        server.runs.add_run(5, "a" * 40, "change", ROWS | {"results_bmk": {"agg_bmk.json": []}})
        yield server


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def complete(server, folder, pattern, skip=()):
    github = server.client(patient=True)
    return complete_folder(github, list_artifacts(github, 5), folder, pattern, skip)


def command(server, folder):
    arguments = ("--run-id", 5, "--output", folder, "--pattern", "bmk_*")
    return infx("artifacts", *arguments, cwd=folder, env=server.environment)


def test_only_what_a_big_runs_download_missed_is_fetched(server, tmp_path):
    Repository(tmp_path).write({"bmk_4/agg_4.json": "{}", "bmk_8/agg_8.json": "{}"})
    assert command(server, tmp_path).json == {"fetched": []}
    assert len(server.requests) == 1
    for index in range(1000):
        server.runs.add_artifact(5, f"server_logs_{index}", b"unread")
    assert command(server, tmp_path).json == {"fetched": ["bmk_16"]}
    assert json.loads((tmp_path / "bmk_16/agg_16.json").read_text()) == {"conc": 16}


def test_a_token_that_cannot_count_does_not_fail_a_collector(server, tmp_path):
    server.fail("GET", "artifacts", 403)
    done = command(server, tmp_path)
    assert (done.code, "were not counted" in done.stderr) == (0, True)


def test_a_lone_artifact_lies_flat_and_none_counts_twice(server, tmp_path):
    complete(server, tmp_path, "results_bmk")
    complete(server, tmp_path, "bmk_4")
    assert files(tmp_path) == ["agg_4.json", "agg_bmk.json"]
    complete(server, tmp_path, "bmk_*", skip=["bmk_1*"])
    assert files(tmp_path) == ["agg_bmk.json", "bmk_4/agg_4.json", "bmk_8/agg_8.json"]


def test_a_spent_rate_limit_is_waited_out(server, tmp_path):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    server.fail("GET", "zip", 403, headers=spent)
    assert len(complete(server, tmp_path, "bmk_*")) == 3
    assert [2900 < seconds < 3100 for seconds in server.waits] == [True]


def test_an_archive_cannot_write_outside_the_folder(server, tmp_path):
    server.runs.add_artifact(5, "bmk_32", {"../../escaped.json": {}})
    with pytest.raises(InfxError, match=r"bmk_32.*outside"):
        complete(server, tmp_path / "results", "bmk_*")
    assert not (tmp_path / "escaped.json").exists()
