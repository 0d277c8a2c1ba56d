"""`infx status` on a real repository. tests/workflows plays whole sequences of events."""

import json

import pytest

from tests.support.act_example import with_entry
from tests.support.carry_world import listed_job
from tests.support.github_server import GitHubServer
from tests.support.reuse_world import World, comment_payload
from tests.support.signoff_routes import SignoffRoutes

LABEL = "full-sweep-enabled"
GPU_JOB = "single-node 8k1k / p1.000 | wren c4"
FORK = {"full_name": "someone/benchmarks"}


class StatusWorld(World):
    def __init__(self, server, folder):
        super().__init__(server, folder)
        self.posted = SignoffRoutes(server).statuses
        # Each run's jobs. One that is not here has a sweep's job that ended as the run did.
        self.jobs = {}
        server.route("GET", "actions/runs/{run_id}/jobs", self._jobs)
        self.open()
        self.label(LABEL)

    def _jobs(self, request):
        run = self.routes.runs[int(request.params["run_id"])]
        usual = [listed_job(GPU_JOB, run["conclusion"], 1)]
        return {"jobs": self.jobs.get(run["id"], usual)}

    @property
    def head(self):
        return self.pull["head"]["sha"]

    def labelled_run(self, run_id, artifacts=None, **fields):
        title = f"#7 labeled {LABEL} | labels: {LABEL}"
        return self.sweep(run_id, artifacts, **{"display_title": title} | fields)

    def relabel(self, run_id, *names, artifacts=None, **fields):
        """Give the pull request these labels, and return the run that the last change starts."""
        changed = set(names) - {label["name"] for label in self.pull["labels"]} or {LABEL}
        self.label(*names)
        title = f"#7 labeled {min(changed)} | labels: {', '.join(names)}"
        if not names:
            artifacts, self.jobs[run_id] = {}, []
        return self.sweep(run_id, artifacts, display_title=title, **fields)

    def approved_run(self, run_id, branch="main", **fields):
        title = f"e2e Test - External PR #7 @ {self.head[:12]}"
        fields |= {"event": "workflow_dispatch", "path": ".github/workflows/e2e-tests.yml"}
        return self.routes.add_run(run_id, "a" * 40, branch, display_title=title, **fields)

    def status(self, name, payload, *arguments):
        path = self.folder / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}} | payload))
        event = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": path}
        return self.checkout.infx("status", *arguments, env=self.server.environment | event)

    def after(self, run, *arguments):
        return self.status("workflow_run", {"workflow_run": run}, *arguments)

    def after_comment(self, comment):
        return self.status("issue_comment", comment_payload(7, comment))

    def verdict(self, done):
        """The state that was set, and its gravest cause."""
        assert done.json["state"] == self.posted[done.json["commit"]][-1]["state"]
        return done.json["state"], done.json["reasons"][0]["cause"]


@pytest.fixture
def world(tmp_path):
    with GitHubServer() as server:
        yield StatusWorld(server, tmp_path)


def test_a_reuse_comment_renews_the_status_both_ways(world):
    failed = world.labelled_run(100, conclusion="failure")
    assert world.verdict(world.after(failed)) == ("failure", "run-failed")
    request = world.ask("/use 100")
    assert world.verdict(world.after_comment(request)) == ("success", "reused")
    assert world.verdict(world.after_comment(world.ask("/use 5"))) == ("failure", "reuse-unmet")
    world.server.comments[7].clear()
    assert world.verdict(world.after_comment(request)) == ("failure", "run-failed")
    assert world.after_comment(world.ask("Thanks")).json["state"] == ""


def test_reuse_does_not_excuse_a_change_that_is_not_valid(world):
    world.labelled_run(100)
    world.push(world.edited("perf-changelog.yaml", "pull/7", "pull/8"))
    world.labelled_run(101, {}, conclusion="failure")
    world.jobs[101] = []
    done = world.after_comment(world.ask("/use 100"))
    assert world.verdict(done) == ("failure", "invalid-change")
    assert done.json["reasons"][-1]["cause"] == "reused"


def test_a_forks_own_run_counts_for_nothing(world):
    world.pull["head"]["repo"] = FORK
    world.clone("--depth=1")
    forged = world.labelled_run(100, head_repository=FORK)
    assert world.verdict(world.after(forged)) == ("pending", "needs-approval")
    assert f"/sweep {world.head}" in world.posted[world.head][-1]["description"]
    world.approved_run(101, branch="another")
    world.label()
    assert world.verdict(world.after(forged)) == ("success", "no-sweep")
    failed = world.approved_run(102, conclusion="failure")
    assert world.verdict(world.after(failed)) == ("failure", "run-failed")

    # Nor do its settings, which would let this pass.
    lenient = {"infx.yaml": "project: {changelog: other.yaml}\n", "other.yaml": "[]\n"}
    world.push(with_entry(world.origin, "no-such-config") | lenient)
    forged = world.labelled_run(103, {}, head_repository=FORK)
    assert world.verdict(world.after(forged)) == ("failure", "invalid-change")


def test_an_approved_sweep_passes_only_the_commit_that_it_swept(world):
    world.pull["head"]["repo"] = FORK
    record = world.artifacts()
    assert world.verdict(world.after(world.approved_run(100, artifacts=record)))[0] == "success"
    record["sweep-plan"]["decision.json"]["head-sha"] = world.head[:12] + "0" * 28
    lookalike = world.approved_run(101, artifacts=record)
    assert world.verdict(world.after(lookalike)) == ("pending", "needs-approval")


def test_a_fork_that_breaks_the_settings_is_not_valid(world):
    world.pull["head"]["repo"] = FORK
    world.push({"infx.yaml": "gate: {no-such-key: 1}\n"})
    forged = world.labelled_run(100, {}, head_repository=FORK)
    assert world.verdict(world.after(forged)) == ("failure", "invalid-change")


def test_a_fork_cannot_change_the_status_of_a_branchs_commit(world):
    world.labelled_run(100, conclusion="failure")
    world.server.add_pull(8, head=world.head, fork=FORK["full_name"])
    forged = world.labelled_run(101, head_repository=FORK)
    done = world.after(forged)
    assert (world.verdict(done), len(done.json["reasons"])) == (("failure", "run-failed"), 1)


def test_a_run_with_no_record_of_its_event_allows_no_merge(world):
    untitled = world.labelled_run(100, display_title="A change")
    assert world.verdict(world.after(untitled)) == ("pending", "no-run")


def test_the_run_of_another_pull_request_on_the_branch_allows_no_merge(world):
    other = world.labelled_run(100, display_title=f"#8 labeled {LABEL} | labels: {LABEL}")
    assert world.verdict(world.after(other)) == ("pending", "no-run")


def test_a_listing_that_lags_does_not_strand_the_status(world):
    run = world.labelled_run(100)
    stale = {"workflow_runs": [run | {"status": "in_progress", "conclusion": None}]}
    world.server.route("GET", "actions/workflows/{workflow_id}/runs", lambda _: stale)
    assert world.verdict(world.status("workflow_dispatch", {}, "--pr-number", 7))[0] == "success"
    stale["workflow_runs"].clear()
    assert world.verdict(world.after(run))[0] == "success"


def test_a_merge_queues_commit_gets_its_runs_result(world):
    fields = {"event": "merge_group", "status": "in_progress", "conclusion": None}
    run = world.routes.add_run(100, "c" * 40, "gh-readonly-queue/main/pr-7", **fields)
    assert world.verdict(world.after(run)) == ("pending", "running")
    run |= {"status": "completed", "conclusion": "success"}
    assert world.verdict(world.after(run)) == ("success", "run-passed")
    assert list(world.posted) == ["c" * 40]


def test_an_earlier_green_does_not_outlive_a_failure_to_read(world):
    run = world.labelled_run(100)
    world.server.fail("GET", "comments", 401)
    assert world.after(run).code == 3
    assert world.posted[world.head][-1]["state"] == "error"


def test_dry_runs_old_commits_and_other_bases_write_nothing(world):
    run = world.labelled_run(100)
    assert world.after(run, "--dry-run").json["state"] == "success"
    world.pull["base"]["ref"] = "first-part"
    assert world.after(run).json["state"] == ""
    world.pull["base"]["ref"] = "main"
    world.push({"notes.md": "Later\n"})
    assert world.after(run).json["state"] == ""
    assert world.server.writes == []


@pytest.mark.parametrize(("ended", "state"), [("00:00:15", "error"), ("02:00:00", "success")])
def test_a_run_that_had_ended_is_no_twin_of_a_cancelled_one(world, ended, state):
    # A label on a closed pull request starts a short green run. Reopening starts the sweep.
    world.labelled_run(100, created_at="2026-11-02T00:00:00Z", updated_at=f"2026-11-02T{ended}Z")
    sweep = world.labelled_run(101, created_at="2026-11-02T00:00:20Z", conclusion="cancelled")
    assert world.verdict(world.after(sweep))[0] == state


def test_a_label_with_a_comma_is_one_label(world):
    world.relabel(100, "later, all-evals")
    run = world.relabel(101, "later, all-evals", LABEL)
    assert world.verdict(world.after(run)) == ("success", "run-passed")
    # Only the older run's title still knows the name.
    world.label(LABEL)
    assert world.verdict(world.after(run)) == ("success", "run-passed")

    world.origin.commit({"infx.yaml": "gate: {primary-labels: {'Sweep, all': {canary: true}}}\n"})
    assert world.verdict(world.after(world.relabel(102, "sweep, all")))[0] == "success"


def test_a_run_that_reused_another_shows_nothing_once_the_request_is_deleted(world):
    record = world.artifacts()["sweep-plan"]
    record["decision.json"] |= {"sweep": False, "reused-run-id": 50}
    run = world.labelled_run(100, {"sweep-plan": record})
    assert world.verdict(world.after(run)) == ("pending", "reuse-withdrawn")
