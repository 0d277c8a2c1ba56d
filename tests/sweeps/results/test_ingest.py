import pytest

from tests.jobs.dispatch.rows import video
from tests.measurements.evals.samples import benchmark, nested_agentic, plan, planned_agentic, write
from tests.support.carry_world import listed_job
from tests.support.commands import infx
from tests.support.github_server import GitHubServer, Reply
from tests.support.reuse_routes import ReuseRoutes

SETTINGS = "results:\n  ingest-repositories: {example/benchmarks: example/app}\n"
THRESHOLDS = "utils/evals/thresholds.yaml"
IDS = {"source-run-id": "9", "merge-run-id": "9"}


@pytest.fixture
def app():
    with GitHubServer("example/app") as server:
        server.route("POST", "dispatches", lambda _: Reply(204, None))
        yield server


def ingest(root, app, files, *options, **env):
    write(root, {"infx.yaml": SETTINGS, THRESHOLDS: "default: {gsm8k: 0.85}\n", **files})
    ours = {"GITHUB_REPOSITORY": "example/benchmarks", "GITHUB_RUN_ID": 9, "GITHUB_OUTPUT": "out"}
    return infx("results", "ingest", *options, cwd=root, env=app.environment | ours | env)


@pytest.mark.parametrize(
    ("files", "event", "payload"),
    [
        ({"agg_bmk.json": [benchmark()]}, "ingest-results", IDS),
        ({"agg_eval_all.json": [{"task": "gsm8k", "score": 0.9}]}, "ingest-results", IDS),
        (
            {"agg_bmk.json": [benchmark(), nested_agentic()]},
            "ingest-agentic-results",
            IDS | {"database-target": "production"},
        ),
        (
            {"agg_bmk.json": [benchmark(scenario_type="video-generation")]},
            "publish-video-results",
            {"source_run_id": "9", "merge_run_id": "9"},
        ),
    ],
)
def test_the_event_goes_to_the_configured_repository(tmp_path, app, files, event, payload):
    assert ingest(tmp_path, app, files).code == 0
    (request,) = app.requests
    assert request.path == "/repos/example/app/dispatches"
    assert request.body == {"event_type": event, "client_payload": payload}
    assert (tmp_path / "out").read_text().endswith("sent=true\n")


def test_a_reused_run_is_the_source_and_the_plan_picks_the_event(tmp_path, app):
    files = {"agg_bmk.json": [benchmark()], "plan.json": plan([planned_agentic()])}
    ingest(tmp_path, app, files, "--source-run-id", 5, "--plan", "plan.json", "--accept-run", 5)
    assert app.requests[0].body == {
        "event_type": "ingest-agentic-results",
        "client_payload": IDS | {"source-run-id": "5", "database-target": "production"},
    }


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"in/agg_bmk.json": [], "in/agg_eval_all.json": []},
        {"in/agg_bmk.json": [benchmark(tput=None)]},
        {"in/agg_eval_all.json": [{"task": "gsm8k", "score": None}]},
        {"in/agg_bmk.json": [benchmark()], "in/agg_eval_all.json": "["},
    ],
)
def test_nothing_is_sent_without_sound_data(tmp_path, app, files):
    (tmp_path / "in").mkdir()
    assert (ingest(tmp_path, app, files, "in").code, app.requests) == (1, [])


@pytest.mark.parametrize(
    ("options", "env", "code"),
    [
        (["--dry-run"], {}, 0),
        ([], {"GITHUB_REPOSITORY": "fork/benchmarks"}, 0),
        ([], {"GITHUB_EVENT_NAME": "pull_request"}, 1),
        (["--repository", "app"], {}, 2),
    ],
)
def test_when_nothing_is_sent(tmp_path, app, options, env, code):
    outcome = ingest(tmp_path, app, {"agg_bmk.json": [benchmark()]}, *options, **env)
    assert (outcome.code, app.requests) == (code, [])
    assert (tmp_path / "out").read_text() == "sent=false\n"
    assert ("ingest-results" in outcome.stdout) == ("--dry-run" in options)


def test_a_refused_dispatch_fails(tmp_path, app):
    app.read_only = True
    assert ingest(tmp_path, app, {"agg_bmk.json": [benchmark()]}).code == 3


@pytest.mark.parametrize(("accepted", "code", "sent"), [([], 1, 0), ([8], 1, 0), ([9], 0, 1)])
def test_a_partial_run_needs_a_word_for_that_very_run(tmp_path, app, accepted, code, sent):
    files = {
        "agg_bmk.json": [nested_agentic(4)],
        "plan.json": plan([planned_agentic(conc=conc) for conc in (4, 8, 16, 32)]),
    }
    word = (f"--accept-run={run_id}" for run_id in accepted)
    outcome = ingest(tmp_path, app, files, "--plan", "plan.json", *word)
    assert (outcome.code, outcome.rules(), len(app.requests)) == (code, ["partial-run"], sent)
    assert "1 of 4 planned points measured" in outcome.stderr


SCORE = {"task": "gsm8k", "score": 0.9}


@pytest.mark.parametrize(
    ("row", "score", "cause"),
    [
        ({"benchmark_outcome": {"status": "failed"}}, {}, "do not count"),
        ({"tput_per_gpu": 1e6, "median_e2el": 10}, {}, "requests in flight"),
        ({}, {"score": 0.02}, "below 0.85"),
        ({}, {"n_eff": 10, "n_total": 1319}, "10 of 1319"),
    ],
)
def test_one_bad_result_keeps_the_run_back(tmp_path, app, row, score, cause):
    files = {
        "agg_bmk.json": [benchmark(), benchmark(conc=8) | row],
        "agg_eval_all.json": [SCORE | score],
    }
    done = ingest(tmp_path, app, files)
    assert (done.code, app.requests) == (1, [])
    assert cause in done.stderr


@pytest.mark.parametrize(("conclusion", "sent"), [("success", 1), ("failure", 0)])
def test_a_job_that_failed_after_a_sound_row_keeps_the_run_back(tmp_path, app, conclusion, sent):
    jobs = {"jobs": [listed_job("p1.000 | wren c4", conclusion, 1)]}
    app.route("GET", "actions/runs/{run_id}/jobs", lambda _: jobs)
    env = {"GITHUB_REPOSITORY": app.repository, "SOURCE_RUN_TOKEN": app.environment["GITHUB_TOKEN"]}
    ingest(tmp_path, app, {"agg_bmk.json": [benchmark()]}, "--repository", app.repository, **env)
    assert len(app.writes) == sent


@pytest.mark.parametrize(("others", "code"), [([], 0), ([benchmark(conc=8)], 1)])
def test_one_made_up_row_keeps_the_run_back(tmp_path, app, others, code):
    done = ingest(tmp_path, app, {"agg_bmk.json": [benchmark(synthetic=True), *others]})
    assert (done.code, done.rules(), app.requests) == (code, ["synthetic-result"], [])


@pytest.mark.parametrize(
    ("rows", "bundled", "events", "rules"),
    [
        ([], "ab", ["publish-video-results"], []),
        ([], "a", ["publish-video-results"], ["partial-run"]),
        ([benchmark()], "ab", ["ingest-results", "publish-video-results"], []),
        ([benchmark()], "", ["ingest-results"], ["partial-run"]),
        ([], "", [], None),
    ],
)
def test_video_is_published_if_it_was_planned_and_left_a_bundle(
    tmp_path, app, rows, bundled, events, rules
):
    jobs = [video(gpus=1, recipe_fingerprint="a" * 64), video(recipe_fingerprint="b" * 64)]
    routes = ReuseRoutes(app)
    routes.add_run(9, "a" * 40, "main", {f"clips-9-1-{mark * 64}": b"" for mark in bundled})
    routes.add_artifact(9, f"clips-9-0-{'b' * 64}", b"", expired=True)
    files = {
        "agg_bmk.json": rows,
        "plan.json": plan(jobs),
        "infx.yaml": "measurement: {video-bundle-prefix: clips-}\n",
    }
    options = ["--plan", "plan.json", "--repository", app.repository, "--accept-run", 9]
    done = ingest(tmp_path, app, files, *options, GITHUB_REPOSITORY=app.repository)
    assert [request.body["event_type"] for request in app.writes] == events
    assert done.code == (0 if events else 1)
    assert not events or done.rules() == rules
