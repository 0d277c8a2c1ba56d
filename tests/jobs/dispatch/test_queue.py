import json

import pytest

from infx_actions.jobs.dispatch.queue import queue_findings
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble
from tests.jobs.dispatch.rows import AGENTIC, EVAL, single
from tests.jobs.dispatch.test_schedule import METADATA, scheduled
from tests.support.repository import Repository

RUNNERS = {"h200": [f"h200-a_{index}" for index in range(4)]}


def hour_long(count, **fields):
    return [single(conc, AGENTIC, **fields) for conc in range(1, count + 1)]


def warned(rows, fast=False, **settings):
    findings = queue_findings(scheduled(rows, **settings), RUNNERS, 30, fast)
    return [(finding.subject, finding.cause) for finding in findings]


# One job is the canary, and 96 more start within the first day.
@pytest.mark.parametrize(("jobs", "expected"), [(97, []), (98, [("h200", "benchmarks")])])
def test_the_warning_starts_with_the_first_job_that_would_wait_a_day(jobs, expected):
    assert warned(hour_long(jobs)) == expected


def test_only_jobs_that_wait_for_the_same_runners_add_up():
    assert warned(hour_long(90) + [row | EVAL for row in hour_long(150)]) == []
    assert warned(hour_long(119), fast=True) == []
    assert warned(hour_long(119), runs_on=["ubuntu-latest"]) == []
    assert warned(hour_long(119, runner="unlisted")) == []
    assert warned(hour_long(30, runner="h200-a_0")) == [("h200-a_0", "benchmarks")]


def test_the_summary_warns(tmp_path):
    repository = Repository.create(tmp_path / "repository")
    plan = assemble(map(Job, hour_long(119)), METADATA)
    runners = json.dumps({"labels": RUNNERS})
    repository.commit({"configs/runners.yaml": runners, "plan.json": json.dumps(plan)})
    summary = tmp_path / "summary"
    done = repository.infx(
        "dispatch", "jobs", "--plan", "plan.json", env={"GITHUB_STEP_SUMMARY": summary}
    )
    assert done.code == 0
    assert "about 29 hours" in summary.read_text()
