import json

import pytest

from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.sweeps.results.run_stats import success_rates
from tests.measurements.evals.samples import (
    benchmark,
    nested_agentic,
    plan,
    planned,
    planned_agentic,
    strict_json,
    truncated,
    write,
)
from tests.support.commands import infx, shared
from tests.support.github_server import GitHubServer, Reply

RUNNERS = """\
labels:
  h200: [h200-a_0]
  cluster:h200-a: [h200-a_0]
  cluster:b200-a: [b200-a_0]
hardware:
  cluster:h200-a: {gpus-per-node: 8, available-cpu-dram-mib: 1000000}
"""


def collect(root, *options, folder="in", **env):
    outcome = infx("results", "collect", folder, "bmk", *options, cwd=root, env=env)
    return outcome, strict_json(root / "agg_bmk.json")


@pytest.mark.parametrize(
    ("folder", "count"),
    [("bench_fixed", 99), ("bench_agentic_flat", 2), ("bench_agentic_nested", 10)],
)
def test_real_rows_are_kept_unchanged(tmp_path, folder, count):
    source = shared(f"data/results/{folder}")
    outcome, rows = collect(tmp_path, folder=source)
    values = [json.loads(path.read_bytes()) for path in sorted(source.rglob("*.json"))]
    assert rows == [row for v in values for row in (v if isinstance(v, list) else [v])]
    assert (outcome.code, outcome.rules(), len(rows)) == (0, [], count)


@pytest.mark.parametrize("damage", [truncated(benchmark()), b"", b"\xff", {"a": 1}, [7], "null"])
def test_a_damaged_file_is_named_and_good_rows_are_written(tmp_path, damage):
    write(tmp_path, {"in/bmk_a/a.json": damage, "in/bmk_b/b.json": benchmark()})
    outcome, rows = collect(tmp_path)
    assert (outcome.code, rows) == (1, [benchmark()])
    assert [finding["file"] for finding in outcome.json["findings"]] == ["in/bmk_a/a.json"]


@pytest.mark.parametrize(("key", "code"), [("tput_per_gpu", 1), ("std_intvty", 0)])
def test_nan_is_written_as_null(tmp_path, key, code):
    write(tmp_path, {"in/a.json": benchmark(**{key: float("nan")})})
    outcome, rows = collect(tmp_path)
    assert (outcome.code, rows[0][key]) == (code, None)
    assert "not-finite" in outcome.rules()


def test_an_agentic_sweep_is_reconciled_and_gets_its_metadata(tmp_path):
    wanted = plan([planned_agentic(conc=conc) for conc in (4, 8, 16)])
    failed = nested_agentic(8, request_metrics={})
    write(tmp_path, {"plan.json": wanted, "in/a.json": nested_agentic(4), "in/b.json": failed})
    outcome, rows = collect(tmp_path, "--plan", "plan.json", GITHUB_STEP_SUMMARY="summary.md")
    assert (outcome.code, outcome.rules("error")) == (1, ["failed-result", "missing-result"])
    assert len(rows) == 2
    assert "agentic TP8 conc 16` has no result" in (tmp_path / "summary.md").read_text()
    assert strict_json(tmp_path / "changelog_metadata.json") == wanted["changelog_metadata"]


@pytest.mark.parametrize(("throughput", "code"), [([], 0), ([planned()], 1)])
def test_no_artifacts_fail_only_if_points_were_planned(tmp_path, throughput, code):
    write(tmp_path, {"plan.json": plan(throughput, [planned()])})
    (tmp_path / "in").mkdir()
    outcome, rows = collect(tmp_path, "--plan", "plan.json")
    assert (outcome.code, rows) == (code, [])


def test_collecting_in_place_twice_repeats_no_row(tmp_path):
    write(tmp_path, {"a.json": benchmark(), "plan.json": plan([planned()])})
    for _ in range(2):
        outcome, rows = collect(tmp_path, "--plan", "plan.json", folder=".")
        assert (outcome.code, len(rows)) == (0, 1)


def test_a_repeated_point_is_kept_and_named(tmp_path):
    write(tmp_path, {f"in/{n}.json": benchmark(recipe_fingerprint="aa") for n in "ab"})
    outcome, rows = collect(tmp_path)
    assert (outcome.code, outcome.rules(), len(rows)) == (0, ["repeated-result"], 2)


def test_a_job_counts_for_the_first_whole_name_in_it():
    jobs = [
        {"name": "eval / GB200 vllm", "conclusion": "success"},
        {"name": "h200 b200_x", "conclusion": "cancelled"},
        {"name": "b200", "conclusion": "skipped"},
        {"name": "b200", "conclusion": None},
        {"name": "b2000", "conclusion": "success"},
    ]
    assert success_rates(jobs, {"h200": [], "gb200": [], "b200": []}) == {
        "b200": {"n_success": 0, "total": 1},
        "gb200": {"n_success": 1, "total": 1},
        "h200": {"n_success": 0, "total": 0},
    }


def test_run_stats_count_every_page_of_every_attempt(tmp_path):
    write(tmp_path, {"in/a.json": benchmark(), "configs/runners.yaml": RUNNERS})
    conclusions = ["success"] * 110 + ["failure"] * 10
    jobs = [{"name": "wren fp8 cluster:h200-a vllm", "conclusion": c} for c in conclusions]
    with GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": jobs})
        outcome, _ = collect(tmp_path, "--run-id", 7, GITHUB_OUTPUT="out", **server.environment)
    assert outcome.code == 0, outcome.stderr
    assert {request.query["filter"] for request in server.requests} == {"all"}
    assert strict_json(tmp_path / "run_stats.json") == {
        "b200-a": {"n_success": 0, "total": 0},
        "h200-a": {"n_success": 110, "total": 120},
    }
    assert f"run-stats-file={tmp_path.resolve()}/run_stats.json" in (tmp_path / "out").read_text()


def test_an_api_failure_costs_no_row(tmp_path):
    write(tmp_path, {"in/a.json": benchmark(), "configs/runners.yaml": RUNNERS})
    with GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}/jobs", lambda _: None)
        outcome, rows = collect(tmp_path, "--run-id", 7, **server.environment)
    assert (outcome.code, outcome.rules(), rows) == (3, ["run-stats"], [benchmark()])


def test_a_plan_that_holds_nan_is_named_and_costs_no_row(tmp_path):
    damaged = plan([planned()])
    damaged["changelog_metadata"]["entries"][0]["note"] = float("nan")
    write(tmp_path, {"in/a.json": benchmark(), "plan.json": damaged})
    outcome = infx("results", "collect", "in", "bmk", "--plan", "plan.json", cwd=tmp_path)
    assert (outcome.code, outcome.rules()) == (1, ["schema"])
    assert strict_json(tmp_path / "agg_bmk.json") == [benchmark()]


def test_a_folder_that_does_not_exist_is_an_error(tmp_path):
    outcome = infx("results", "collect", "gone", "bmk", cwd=tmp_path)
    assert (outcome.code, "There is no such folder" in outcome.stderr) == (1, True)
    assert not (tmp_path / "agg_bmk.json").exists()


def test_a_fast_run_is_known_from_the_decision_beside_its_plan(tmp_path):
    row = nested_agentic(duration_seconds=1210)
    write(tmp_path, {"p/plan.json": plan([planned_agentic(duration=3600)]), "in/a.json": row})
    outcome, _ = collect(tmp_path, "--plan", "p/plan.json")
    assert (outcome.code, "1,210 of 3,600 seconds" in outcome.stderr) == (1, True)
    write(tmp_path, {"p/decision.json": Decision(True, "", SweepKind(agentx_fast=True)).to_json()})
    assert collect(tmp_path, "--plan", "p/plan.json")[0].code == 0


def test_a_job_on_an_alias_counts_for_its_cluster_or_else_for_the_alias():
    labels = {"cluster:a": ["a_0"], "cluster:b": ["b_0"], "any": ["a_0", "b_0"], "new": ["b_0"]}
    jobs = [
        {"name": "wren any vllm", "conclusion": "success", "runner_name": "a_0"},
        {"name": "wren new vllm", "conclusion": "cancelled"},
        {"name": "wren any vllm", "conclusion": "cancelled"},
        {"name": "collect-results", "conclusion": "success", "runner_name": "a_0"},
    ]
    assert success_rates(jobs, labels) == {
        "a": {"n_success": 1, "total": 1},
        "b": {"n_success": 0, "total": 1},
        "any": {"n_success": 0, "total": 1},
    }


@pytest.mark.parametrize(("largest", "rules"), [(20, []), (0, ["run-stats"])])
def test_a_502_from_the_jobs_gets_smaller_pages_then_a_warning(tmp_path, largest, rules):
    def listing(request):
        if int(request.query["per_page"]) > largest:
            return Reply(502, {"message": "Server Error"}, {"retry-after": "0"})
        return {"jobs": [{"name": "cluster:h200-a", "conclusion": "success"}] * 30}

    write(tmp_path, {"in/a.json": benchmark(), "configs/runners.yaml": RUNNERS})
    with GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}/jobs", listing)
        outcome, rows = collect(tmp_path, "--run-id", 7, **server.environment)
    assert (outcome.code, outcome.rules(), len(rows)) == (0, rules, 1)
    if not rules:
        assert strict_json(tmp_path / "run_stats.json")["h200-a"]["total"] == 30


def test_the_runs_artifact_times_order_attempts_without_numbers(tmp_path):
    times = {"bmk_a_0a1b2c3d": "2026-01-02T00:00:00Z", "bmk_b_0a1b2c3d": "2026-01-01T00:00:00Z"}
    write(tmp_path, {f"in/{name}/r.json": benchmark(tput=n) for n, name in enumerate(times, 1)})
    write(tmp_path, {"configs/runners.yaml": RUNNERS})
    artifacts = [{"id": n, "name": name, "created_at": times[name]} for n, name in enumerate(times)]
    with GitHubServer() as server:
        server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": []})
        server.route("GET", "actions/runs/{run_id}/artifacts", lambda _: {"artifacts": artifacts})
        outcome, rows = collect(tmp_path, "--run-id", 7, **server.environment)
    assert (outcome.code, rows) == (0, [benchmark(tput=1)])


def test_damaged_settings_are_named_and_cost_no_row(tmp_path):
    write(tmp_path, {"in/a.json": benchmark(), "infx.yaml": "measurement: {max-failed-share: 10}"})
    outcome, rows = collect(tmp_path)
    assert (outcome.code, outcome.rules(), rows) == (1, ["schema"], [benchmark()])
