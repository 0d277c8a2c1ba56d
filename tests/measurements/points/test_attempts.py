"""A job that is run again, as the collectors and reuse see it."""

import pytest

from infx_actions.measurements.evals.collect import collect
from infx_actions.measurements.points.attempts import superseded
from infx_actions.sweeps.results.files import measurement_findings, read_results
from infx_actions.sweeps.stored.artifacts import read_run
from tests.measurements.evals.samples import (
    LIMITS,
    NEW,
    OLD,
    benchmark,
    metadata,
    nested_agentic,
    result,
    write,
)
from tests.support.github_server import GitHubServer
from tests.support.reuse_routes import ReuseRoutes

FIRST, UNNUMBERED = "bmk_wren_lab-1_0a1b2c3d", "bmk_wren_lab-0_0a1b2c3d"
SECOND, TENTH = "bmk_wren_lab-0_attempt2_0a1b2c3d", "bmk_wren_lab-0_attempt10_0a1b2c3d"
EARLY, LATE = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"


def test_numbers_order_attempts_and_times_order_the_rest():
    others = ["bmk_wren_lab-0_ffffffff", "eval_wren_lab-0_0a1b2c3d", "server_logs_x_0a1b2c3d"]
    assert superseded([TENTH, FIRST, SECOND, *others], {}) == {FIRST: TENTH, SECOND: TENTH}
    assert superseded([FIRST, UNNUMBERED], {FIRST: EARLY, UNNUMBERED: LATE}) == {FIRST: UNNUMBERED}
    assert superseded([FIRST, UNNUMBERED], {FIRST: EARLY}) == {}


@pytest.mark.parametrize("ending", ["lm-eval_tool_calls", "_"])
def test_an_eval_artifact_may_end_in_its_framework_suite_and_attempt(ending):
    first = f"eval_wren_lab-1_0a1b2c3d_{ending}_1"
    second = f"eval_wren_lab-0_attempt2_0a1b2c3d_{ending}_2"
    other = f"eval_wren_lab-1_ffffffff_{ending}_1"
    assert superseded([first, second, other], {}) == {first: second}


def collected(root, artifacts, times=None):
    rows = {
        f"{name}/agg.json": benchmark(tput=tput, recipe_fingerprint="aa")
        for name, tput in artifacts.items()
    }
    write(root, rows)
    results = read_results([root], LIMITS, None, lambda: times or {})
    findings = [*results.findings, *measurement_findings(results.benchmarks)]
    return [each.throughput for each in results.benchmarks], [f.rule for f in findings]


@pytest.mark.parametrize(
    ("artifacts", "times", "kept", "rules"),
    [
        ({FIRST: float("nan"), SECOND: 5}, None, [5], ["rerun"]),
        ({FIRST: 9, SECOND: 5}, None, [5], ["rerun"]),
        ({FIRST: 9, SECOND: 0}, None, [None], ["rerun", "failed-result"]),
        ({FIRST: 9, UNNUMBERED: 5}, {FIRST: EARLY, UNNUMBERED: LATE}, [5], ["rerun"]),
        ({FIRST: float("nan"), UNNUMBERED: 5}, None, [5], ["rerun"]),
        ({FIRST: 9, UNNUMBERED: 5}, None, [5, 9], ["repeated-result"]),
        ({f"a/{FIRST}": 9, f"b/{SECOND}": 5}, None, [9, 5], ["repeated-result"]),
    ],
)
def test_the_benchmark_collector_keeps_the_newest(tmp_path, artifacts, times, kept, rules):
    assert collected(tmp_path, artifacts, times) == (kept, rules)


def test_the_eval_collector_keeps_the_newest_whatever_the_clocks_say(tmp_path):
    first, second = "eval_wren_lab-1_0a1b2c3d", "eval_wren_lab-0_attempt2_0a1b2c3d"
    files = {f"{first}/{NEW}": result(0.99), f"{second}/{OLD}": result(0.5)}
    write(tmp_path, files | {f"{name}/meta_env.json": metadata() for name in (first, second)})
    found = collect(tmp_path, LIMITS)
    assert [each.score for each in found.scores] == [0.5]
    assert [finding.rule for finding in found.findings] == ["rerun"]


@pytest.mark.parametrize("aggregated", [False, True])
def test_reuse_keeps_the_newest_by_the_artifacts_times(aggregated):
    lucky, newest = nested_agentic(tput=9), nested_agentic(tput=5)
    with GitHubServer() as server:
        routes = ReuseRoutes(server)
        aggregate = {"results_bmk": {"agg_bmk.json": [lucky, newest]}}
        routes.add_run(50, "a" * 40, "change", aggregate if aggregated else {})
        routes.add_artifact(50, "bmk_agentic_lab-0_0a1b2c3d", {"r.json": newest}, created_at=LATE)
        routes.add_artifact(50, "bmk_agentic_lab-1_0a1b2c3d", {"r.json": lucky}, created_at=EARLY)
        contents = read_run(server.client(), 50, LIMITS)
    assert [each.throughput for each in contents.results.benchmarks] == [5]
