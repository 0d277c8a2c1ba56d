"""The history branch, on a real remote."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from infx_actions.core.git import Git
from infx_actions.jobs.dispatch.names import job_name
from infx_actions.jobs.dispatch.schedule import job_ids
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history import files
from infx_actions.measurements.history.branch import HistoryBranch
from infx_actions.measurements.history.files import HistoryEntry, HistoryFile
from infx_actions.planning.job import Job
from tests.measurements.compare.test_compare import curve
from tests.measurements.evals.samples import benchmark, plan, planned
from tests.support.carry_world import carried_record
from tests.support.github_server import GitHubServer
from tests.support.repository import Repository
from tests.support.reuse_routes import ReuseRoutes

BRANCH = "infx-history"


@pytest.fixture
def origin(tmp_path):
    return Repository.create(tmp_path / "origin", {"README.md": "words"})


def clone_of(origin, name="clone"):
    origin.git("clone", "-q", "--depth=1", f"file://{origin.root}", origin.root.parent / name)
    return Repository(origin.root.parent / name)


def branch_of(repository):
    return HistoryBranch(Git(repository.root), BRANCH, os.environ)


def recorded(origin):
    return list(branch_of(origin).read([]))


def run_of(day, rows):
    return HistoryFile(Origin(f"2026-01-{day:02}T00:00:00Z"), [*map(HistoryEntry, rows)])


def test_imported_rows_become_the_baseline_of_another_clone(origin):
    first = clone_of(origin)
    rows = [row | {"date": "2026-02-01"} for row in curve()] + curve(tput_per_gpu=0.5)
    rows += [benchmark(2, tput=0), benchmark(3, synthetic=True)]
    first.write({"old.json": json.dumps(rows)})
    assert "Give --date" in first.infx("history", "import", "old.json").stderr
    arguments = ("history", "import", "old.json", "--date", "2026-01-01")
    assert first.infx(*arguments, "--dry-run").json["added"] == 6
    assert recorded(origin) == []
    done = first.infx(*arguments)
    assert (done.json["added"], done.rules()) == (6, ["not-recorded", "not-recorded"])
    tip = origin.git("rev-parse", BRANCH)
    assert first.infx(*arguments).json["added"] == 0
    assert origin.git("rev-parse", BRANCH) == tip
    assert first.git("status", "--porcelain") == "?? old.json"
    assert [run["results"] for run in first.infx("history", "list").json["runs"]] == [3, 3]

    second = clone_of(origin, "second")
    second.write({"new.json": json.dumps(curve(tput_per_gpu=0.9))})
    compare = ("results", "compare", "new.json")
    [found] = second.infx(*compare, env={"GITHUB_ACTIONS": "true"}).json["curves"]
    assert (found["reason"], found["baseline"]["date"]) == (
        "Total throughput -10.0% ±3.0% over 3 points. The loss is only suspected: it needs "
        "more measurements.",
        "2026-02-01T00:00:00Z",
    )
    second.write({"infx.yaml": "history: {enabled: false}"})
    assert second.infx(*compare).json["status"] == "N/A"


def test_writers_that_race_lose_nothing_and_change_no_file(origin):
    clones = [clone_of(origin, f"clone-{n}") for n in range(3)]
    with ThreadPoolExecutor() as pool:
        runs = [run_of(day, curve()) for day in (1, 2, 2)]
        added = pool.map(lambda clone, run: branch_of(clone).append([run]), clones, runs)
    assert sum(added) == 6
    assert [len(run.entries) for run in recorded(origin)] == [3, 3]
    assert origin.git("log", "--diff-filter=MD", "--format=%H", BRANCH) == ""


def test_a_run_that_was_tried_again_adds_only_its_new_rows(origin):
    branch = branch_of(origin)
    assert [branch.append([run_of(1, rows)]) for rows in (curve()[:2], curve())] == [2, 1]


def test_a_large_run_is_cut_into_parts(origin, monkeypatch):
    monkeypatch.setattr(files, "PART_BYTES", 1)
    branch_of(origin).append([run_of(1, curve())])
    assert [len(run.entries) for run in recorded(origin)] == [1, 1, 1]


def test_a_damaged_or_newer_file_costs_only_its_own_rows(origin):
    branch_of(origin).append([run_of(1, curve())])
    origin.git("switch", "-q", BRANCH)
    origin.commit({"runs/cut.json": '{"version": 1', "runs/next.json": '{"version": 2}'})
    findings = []
    assert len(list(branch_of(origin).read(findings))) == 1
    assert [finding.file for finding in findings] == [
        f"{BRANCH}:runs/{n}.json" for n in ("cut", "next")
    ]
    assert "Upgrade" in findings[1].message


def test_a_refused_push_a_code_branch_and_a_pull_request_write_nothing(origin):
    clone = clone_of(origin)
    clone.write({"old.json": json.dumps(curve())})
    arguments = ("history", "import", "old.json", "--date", "2026-01-01")
    assert (
        "Only the main branch"
        in clone.infx(*arguments, env={"GITHUB_EVENT_NAME": "pull_request"}).stderr
    )
    origin.write({".git/hooks/pre-receive": "#!/bin/sh\nexit 1\n"})
    (origin.root / ".git/hooks/pre-receive").chmod(0o755)
    assert "`contents: write`" in clone.infx(*arguments).stderr
    clone.write({"infx.yaml": "history: {branch: main}"})
    assert "holds no history" in clone.infx(*arguments).stderr
    assert origin.git("rev-list", "--all", "--count") == "1"


@pytest.mark.parametrize(
    ("reused", "carried", "seconds"), [(None, None, 1500), (50, None, 1500), (50, 40, 900)]
)
def test_a_merge_is_recorded_with_its_commit_run_date_and_durations(
    origin, reused, carried, seconds
):
    clone, sha, row = clone_of(origin), origin.git("rev-parse", "main"), planned(conc=16)
    decision = {"sweep": True, "reason": ""}
    the_plan = plan([row])
    the_plan["changelog_metadata"]["entries"] = [{"append-only": bool(carried)}]
    swept = {
        "sweep-plan": {"plan.json": the_plan, "decision.json": decision},
        "results_bmk": {"agg_bmk.json": [benchmark(16), benchmark(8, tput=0)]},
        "again_job": {"rows.json": [benchmark(16, repeat=2)]},
    }
    if carried:
        swept["sweep-plan"]["jobs.json"] = carried_record(row, next(job_ids([Job(row)])))
    job = {"name": f"canary / {job_name(Job(row), '1.000')}", "conclusion": "success"}
    job |= {"started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:25:00Z"}
    with GitHubServer() as server:
        routes = ReuseRoutes(server)
        routes.add_run(50, "b" * 40, "topic", swept)
        own = {
            "sweep-plan": swept["sweep-plan"] | {"decision.json": decision | {"reused-run-id": 50}}
        }
        routes.add_run(60, sha, "main", own if reused else swept, event="push")
        server.route("GET", "", lambda _: {"default_branch": "main"})
        server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": [job]})
        commit = {"sha": sha, "commit": {"committer": {"date": "2026-03-02T09:00:00+01:00"}}}
        server.route("GET", "commits/{ref}", lambda _: commit)
        merged = server.add_pull(7, head="c" * 40, base=sha)
        merged |= {"merged_at": "2026-03-02T08:00:00Z", "merged": True, "merge_commit_sha": sha}
        server.route("GET", "commits/{commit_sha}/pulls", lambda _: [merged])
        server.permissions["maintainer"] = ("write", "write")
        server.add_comment(7, "/accept-regression ccccccc", "maintainer" if reused else "stranger")
        refused = clone.infx("history", "record", "--run-id", "50", env=server.environment)
        done = clone.infx("history", "record", "--run-id", "60", env=server.environment)
    assert (refused.code, done.code, done.rules("warning")) == (1, 0, [])
    assert len(branch_of(origin).marked("accepted")) == bool(reused)
    assert recorded(origin) == [
        (
            Origin("2026-03-02T08:00:00Z", sha, reused or 60, bool(carried)),
            [(benchmark(16), seconds, carried), (benchmark(16, repeat=2), None, None)],
        )
    ]


@pytest.mark.parametrize("date", ["03/01/2026", 1772323200])
def test_a_date_that_cannot_be_read_is_named_once(origin, date):
    clone = clone_of(origin)
    old = [row | {"date": date} for row in curve()]
    clone.write({"old.json": json.dumps(old), "new.json": json.dumps(curve())})
    compared = clone.infx("results", "compare", "new.json", "--baseline", "old.json")
    imported = clone.infx("history", "import", "old.json", "--date", "2026-01-01")
    for done in (compared, imported):
        assert (done.code, done.stderr.count(str(date))) == (1, 1)
    assert recorded(origin) == []


def test_a_baseline_row_that_is_no_measurement_is_named(origin):
    clone, old = clone_of(origin), curve()
    old[0]["tput_per_gpu"] = "n/a"
    clone.write({"old.json": json.dumps(old), "new.json": json.dumps(curve())})
    done = clone.infx("results", "compare", "new.json", "--baseline", "old.json")
    assert (done.code, done.rules()) == (0, ["not-in-baseline"])
    assert "conc 4`" in done.stderr
    imported = clone.infx("history", "import", "old.json", "--date", "2026-01-01")
    assert all('throughput is "n/a"' in each.stderr for each in (done, imported))


def test_a_row_too_large_to_read_back_is_not_recorded(origin):
    clone, rows = clone_of(origin), curve()
    rows[0]["log"], rows[1]["run_id"] = "x" * files.PART_BYTES, 1e308
    clone.write({"old.json": json.dumps(rows)})
    done = clone.infx("history", "import", "old.json", "--date", "2026-01-01")
    assert (done.json["added"], done.rules()) == (2, ["not-recorded"])
    assert [run.origin.run_id for run in recorded(origin)] == [0]


def test_a_damaged_number_on_the_branch_does_not_stop_its_run_from_being_recorded(origin):
    branch = branch_of(clone_of(origin))
    branch.append([run_of(1, [benchmark(4) | {"median_ttft": float("nan")}])])
    assert branch.append([run_of(1, curve())]) == 3


def test_an_import_that_can_record_nothing_fails(origin):
    row = benchmark(4) | {"date": "2026-01-01"}
    row["throughput"] = row.pop("tput_per_gpu")
    origin.write({"old.json": json.dumps([row])})
    done = origin.infx("history", "import", "old.json")
    assert (done.code, done.rules("error")) == (1, ["not-recorded"])


def test_an_import_without_a_remote_says_that_nothing_was_pushed(origin):
    origin.write({"old.json": json.dumps(curve())})
    done = origin.infx("history", "import", "old.json", "--date", "2026-01-01", "--format", "table")
    assert "There is no remote `origin`" in done.stdout
