import json
from dataclasses import replace

import pytest

from infx_actions.core.git import Git
from infx_actions.core.settings import Settings
from infx_actions.jobs.cost.durations import Durations
from infx_actions.jobs.cost.estimate import estimate
from infx_actions.jobs.dispatch.github_jobs import started_jobs
from infx_actions.jobs.dispatch.jobs import RunFacts, Schedule, ScheduledJob
from infx_actions.jobs.dispatch.usage import used_sentence
from infx_actions.measurements.clients.rows import job_labels
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.branch import HistoryBranch, history_settings
from infx_actions.measurements.history.files import HistoryEntry, HistoryFile
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.prices import Prices
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import AGENTIC, single
from tests.support.act_example import example_repository, small_change
from tests.support.carry_world import listed_job


@pytest.mark.parametrize(
    ("fields", "fast", "seconds"),
    [
        ({}, False, 300),
        (AGENTIC | {"duration": 7200}, False, 7200),
        (AGENTIC | {"duration": 7200}, True, measurement_settings(Settings()).fast_seconds),
        (AGENTIC | {"duration": 7200, "eval-only": True}, False, 300),
    ],
)
def test_without_a_history_the_cost_is_a_lower_bound(fields, fast, seconds):
    row = single() | fields
    cost = estimate([Job(row)], Durations([], measurement_settings(Settings())), 5, fast)
    assert cost.gpu_hours == pytest.approx(Job(row).gpu_count * seconds / 3600)
    assert "at least" in str(cost)


def test_the_hours_used_count_failed_attempts_and_no_hosted_job():
    job = ScheduledJob(single() | {"tp": 8}, "0000000a", "p1.000 | a", "1.000", "", None, [], 1)
    listed = [
        listed_job(f"canary / {job.name}", "failure", 200),
        listed_job(f"canary / {job.name}", "success", 100),
        listed_job("setup", "success", 300),
    ]
    planned = Schedule(job, [], RunFacts())
    assert "16.0 GPU-hours" in used_sentence(planned, started_jobs(listed))
    assert used_sentence(replace(planned, canary=None), started_jobs(listed)) == ""


def test_the_plan_and_the_check_take_durations_from_the_history(tmp_path):
    repository, out = example_repository(tmp_path / "repo"), tmp_path / "out"
    repository.git("switch", "-qc", "change")
    repository.commit(small_change(repository))
    assert "at least 0.5 GPU-hours" in repository.infx("plan", "--format", "table").stdout
    assert repository.infx("run", "--config-keys", "small", "--output", out).code == 0
    seconds = {"agg_bmk.json": 3600, "agg_eval_all.json": 1800}
    entries = [
        HistoryEntry(row | {"image": "an/older:v0.1.0"}, taken)
        for name, taken in seconds.items()
        for row in json.loads((out / name).read_text())
    ]
    branch = HistoryBranch(Git(repository.root), history_settings(Settings()).branch, {})
    branch.append([HistoryFile(Origin("2026-01-01T00:00:00Z", "a" * 40, 1, False), entries)])
    for command in (["plan"], ["changelog", "check"]):
        assert "about 5.0 GPU-hours" in repository.infx(*command, "--format", "table").stdout


@pytest.mark.parametrize("seconds", [-60, 10**400], ids=["negative", "huge"])
def test_a_damaged_duration_leaves_its_job_unknown(seconds):
    row, limits = job_labels(Job(single())) | {"conc": 4}, measurement_settings(Settings())
    assert Durations([HistoryEntry(row, 60)], limits).seconds(Job(single())) == 60
    assert Durations([HistoryEntry(row, seconds)], limits).seconds(Job(single())) is None


def test_a_sweep_has_a_price_only_if_all_its_gpus_have_one():
    jobs = [Job(single() | {"tp": 6, "runner": label}) for label in ("h200", "cluster:b200")]
    durations = Durations([], measurement_settings(Settings()))
    priced = estimate(jobs, durations, 10, prices=Prices({"h200": 2, "b200": 5.5}))
    assert "at least 2.0 GPU-hours ($7.50)." in str(priced)
    assert estimate(jobs, durations, 10, prices=Prices({"h200": 2})).dollars is None
