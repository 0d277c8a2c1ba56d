"""What was written against a release keeps working, and what it stored still opens."""

import json
import re

import pytest

from tests.product.surface import surface
from tests.support.commands import ROOT
from tests.support.github_server import GitHubServer
from tests.support.released import RELEASED, released_files, released_json, released_repository
from tests.support.reuse_routes import ReuseRoutes
from tests.support.reuse_world import comment_payload
from tests.support.signoff_world import SignoffWorld

RUN = RELEASED / "run"
PLAN, JOBS, DECISION = (RUN / f"sweep-plan/{name}.json" for name in ("plan", "jobs", "decision"))
ROWS, SCORES = RUN / "results_bmk/agg_bmk.json", RUN / "eval_results_all/agg_eval_all.json"
COMMENTS = released_json("comments.json")
SURFACES = ("surface.txt", "surface-571206c.txt")


def assert_holds(new, old, path="$"):
    """JSON may gain keys. It may not lose or change one."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{path}.{key} is gone"
            assert_holds(new[key], value, f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for index, (new_item, old_item) in enumerate(zip(new, old, strict=True)):
            assert_holds(new_item, old_item, f"{path}[{index}]")
    else:
        assert new == old, path


def succeeded(outcome):
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    return outcome


def all_jobs(jobs_file):
    return [jobs_file["canary"], *(job for shard in jobs_file["shards"] for job in shard["jobs"])]


@pytest.fixture
def repository(tmp_path):
    """The release's example, on the branch of the pull request that it swept."""
    repository = released_repository(tmp_path / "repository")
    repository.git("switch", "-qc", "change")
    repository.commit(released_files("change"))
    return repository


@pytest.fixture
def server():
    with GitHubServer() as server:
        server.permissions["maintainer"] = ("write", "maintain")
        yield server


def released_surface(name):
    return (RELEASED / name).read_text().splitlines()


def removals():
    """What the first column of CHANGELOG.md's tables under `Removed` names, as surface.py would."""
    changelog = (ROOT / "CHANGELOG.md").read_text()
    sections = re.findall(r"(?ms)^### Removed\n(.*?)(?=^#|\Z)", changelog)
    cells = re.findall(r"(?m)^\|([^|]*`[^|]*)\|", "".join(sections))
    return [name.replace("`", "").strip() for cell in cells for name in cell.split(",")]


def is_about(fact, name):
    """Whether the fact is about the thing of that name, or about a part of it."""
    return bool(re.match(rf"{re.escape(name)}($|[ .:(])", fact))


@pytest.mark.parametrize("release", SURFACES)
def test_nothing_is_lost_but_what_the_changelog_names(release):
    today, removed = set(surface(ROOT)), removals()
    # What was required may become optional.
    today |= {fact.replace(": optional", ": required") for fact in today}
    lost = [fact for fact in released_surface(release) if fact not in today]
    assert [fact for fact in lost if not any(is_about(fact, name) for name in removed)] == []


def test_what_the_changelog_calls_removed_was_released_and_is_gone():
    released = [fact for release in SURFACES for fact in released_surface(release)]
    today = surface(ROOT)
    for name in removals():
        assert any(is_about(fact, name) for fact in released), name
        assert not any(is_about(fact, name) for fact in today), name


@pytest.mark.parametrize("release", SURFACES)
def test_nothing_released_has_gained_a_required_argument(release):
    released = set(released_surface(release))
    gained = [
        fact for fact in surface(ROOT) if fact.endswith(": required") and fact not in released
    ]
    owners = {fact: re.split(r" --| argument | input |\(", fact)[0] for fact in gained}
    assert [fact for fact, owner in owners.items() if f"{owner}: exists" in released] == []


def test_its_settings_configs_and_changelog_give_the_same_plan(repository):
    succeeded(repository.infx("changelog", "check", "--pr-number", 7))
    succeeded(repository.infx("lint"))
    stored = released_json(PLAN)
    plan = succeeded(repository.infx("plan", "--base-ref", "main", "--head-ref", "change")).json
    for commit in ("base_ref", "head_ref"):
        del stored["changelog_metadata"][commit]
    assert_holds(plan, stored)


def test_its_plan_and_decision_give_the_same_jobs(repository):
    arguments = ("jobs", "--plan", PLAN, "--decision", DECISION, "--output", "out")
    succeeded(repository.infx("dispatch", *arguments, env={"GITHUB_RUN_ID": 101}))
    rows = [job["row"] for job in all_jobs(json.loads(repository.read("out/jobs.json")))]
    assert_holds(rows, [job["row"] for job in all_jobs(released_json(JOBS))])
    stored = released_json(DECISION)
    del stored["reason"], stored["checkout-sha"]
    assert_holds(json.loads(repository.read("out/decision.json")), stored)


def test_its_jobs_file_lists_and_runs_jobs_with_its_launcher(repository, tmp_path):
    jobs = released_json(JOBS)
    for shard in jobs["shards"]:
        listed = repository.infx("dispatch", "shard", "--jobs-file", JOBS, "--shard", shard["id"])
        assert all(job["id"] in succeeded(listed).stdout for job in shard["jobs"])
        arguments = ("run", "--jobs-file", JOBS, "--job", shard["jobs"][0]["id"])
        runner = {"RUNNER_NAME": "example_00", "RUNNER_TEMP": tmp_path}
        succeeded(repository.infx("dispatch", *arguments, env=runner))


@pytest.mark.parametrize(
    ("command", "prefix", "suffix", "aggregate"),
    [("results", "bmk_", "bmk", ROWS), ("evals", "eval_", "all", SCORES)],
)
def test_its_jobs_results_give_the_same_aggregates(repository, command, prefix, suffix, aggregate):
    folder = {"results": "results", "evals": "eval_results"}[command]
    files = released_json("job-artifacts.json").items()
    repository.write({f"{folder}/{path}": text for path, text in files if path.startswith(prefix)})
    succeeded(repository.infx(command, "collect", folder, suffix, "--plan", PLAN))
    assert_holds(json.loads(repository.read(aggregate.name)), released_json(aggregate))


def test_its_aggregates_give_a_report_and_serve_as_a_baseline(repository):
    repository.write({f"results/{file.name}": file.read_bytes() for file in (ROWS, SCORES)})
    arguments = ("report", "results", "--plan", PLAN, "--baseline", ROWS, "--output", "report.html")
    succeeded(repository.infx("results", *arguments))
    page = repository.read("report.html")
    assert "gsm8k" in page
    assert "dynamo-sglang" in page


def test_its_run_is_reused_and_its_reply_is_edited(repository, server, tmp_path):
    base, head = repository.git("rev-parse", "main", "change").split()
    repository.git("switch", "-q", "main")
    server.add_pull(7, head=head, base=base)
    # The commits were made again, so they have other ids.
    swept = released_json(DECISION)
    artifacts = {folder.name: released_files(f"run/{folder.name}") for folder in RUN.iterdir()}
    for files in artifacts.values():
        for name, data in files.items():
            data = data.replace(swept["head-sha"].encode(), head.encode())
            files[name] = data.replace(swept["base-sha"].encode(), base.encode())
    ReuseRoutes(server).add_run(101, head, "change", artifacts)
    server.add_comment(7, COMMENTS["links"])
    server.add_comment(7, COMMENTS["reminder"])
    request = server.add_comment(7, "/reuse-sweep-run", "maintainer")
    reply = server.add_comment(7, COMMENTS["reuse"] + "\nOutdated")

    resolved = repository.infx("reuse", "resolve", "--pr-number", 7, env=server.environment)
    assert succeeded(resolved).json["reused-run-id"] == "101"
    (tmp_path / "event").write_text(json.dumps(comment_payload(7, request)))
    event = ("event", "--event-name", "issue_comment", "--event-path", tmp_path / "event")
    succeeded(repository.infx("reuse", *event, env=server.environment))
    assert len(server.comments[7]) == 4
    assert "Outdated" not in reply["body"]


def test_its_link_comment_and_reminder_are_not_posted_again(repository, server):
    links = server.add_comment(7, COMMENTS["links"])
    server.add_comment(7, COMMENTS["reminder"])
    for arguments in (["--run-id", 102], ["--reminder"]):
        succeeded(repository.infx("links", "--pr-number", 7, *arguments, env=server.environment))
    assert len(server.comments[7]) == 2
    assert "runs/102" in links["body"]


def test_its_fork_comment_is_edited(repository, server, tmp_path):
    pull = server.add_pull(7, labels=["sweep-enabled"], fork="someone/benchmarks")
    comment = server.add_comment(7, COMMENTS["fork"])
    event = {"action": "labeled", "label": {"name": "sweep-enabled"}, "pull_request": pull}
    event |= {"sender": {"login": "stranger"}, "repository": {"default_branch": "main"}}
    (tmp_path / "event").write_text(json.dumps(event))
    repository.infx("dispatch", "fork", "--event-path", tmp_path / "event", env=server.environment)
    assert server.comments[7] == [comment]
    assert "stranger" in comment["body"]


def test_its_signoff_verdict_is_edited(server, tmp_path):
    world = SignoffWorld(server, tmp_path)
    world.submit()
    world.sign()
    (verdict,) = [comment for comment in server.comments[7] if comment["body"] in world.verdicts]
    marker, _, rest = COMMENTS["signoff"].partition("\n")
    verdict["body"] = re.sub(r"\d+", str(world.signoff["id"]), marker) + f"\n{rest}\nOutdated"
    world.comment_event(world.signoff, "created")
    assert world.verdicts == [verdict["body"]]
    assert "Outdated" not in verdict["body"]
