"""What a job takes from its run: the workflow's own tooling, and the gate's prompts."""

import json
import sys
from pathlib import Path

import pytest

from infx_actions.jobs.running.environment import passed_on
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble
from tests.jobs.dispatch.rows import AGENTIC, EVAL, single
from tests.jobs.dispatch.shaped import november
from tests.support.fleets import HARDWARE, MASTER, RUNNERS, config
from tests.support.repository import Repository

TOP = "inferencex-e2e"
POST_PROCESS = f"{TOP}/infx/results/fixed_sequence.py"


@pytest.fixture
def checkout(tmp_path):
    files = november() | {f"{TOP}/{RUNNERS}": HARDWARE, f"{TOP}/{MASTER}": config("alpha")}
    return Repository.create(tmp_path / "checkout", files)


def run_job(checkout, job, workflow_sha, before=lambda folder: None):
    folder = checkout.root.parent / "plan"
    folder.mkdir()
    plan = assemble([job], {"base_ref": "HEAD", "head_ref": "HEAD", "entries": []})
    (folder / "in.json").write_text(json.dumps(plan))
    env = {f"INFERENCEX_{use}_PYTHON": sys.executable for use in ("LAUNCH", "RESULTS")}
    env |= {"GITHUB_WORKFLOW_SHA": workflow_sha, "RUNNER_TEMP": folder}
    options = ("--plan", folder / "in.json", "--output", folder)
    jobs = checkout.infx("dispatch", "jobs", *options, env=env).json
    entry = jobs["canary"] or jobs["shards"][0]["jobs"][0]
    before(folder)
    options = ("--jobs-file", folder / "jobs.json", "--job", entry["id"])
    return entry, checkout.infx("dispatch", "run", *options, env=env)


def test_another_commits_job_is_post_processed_by_the_workflows_code(checkout):
    main = checkout.git("rev-parse", "HEAD")
    checkout.commit({POST_PROCESS: "raise SystemExit('the swept commit ran')"})
    _, done = run_job(checkout, Job(single()), main)
    assert done.code == 0, done.stderr
    assert len(list(Path(done.json["result-path"]).glob("agg_*.json"))) == 1


def test_an_agentic_eval_finds_the_acceptance_gates_prompts(checkout):
    def download(folder):
        Repository(folder).write({"download/prompts.jsonl": "{}"})

    entry, done = run_job(checkout, Job(single(4, AGENTIC | EVAL)), "HEAD", download)
    assert (entry["download"], done.code) == ("al_gate_dataset", 0), done.stderr
    folder = json.loads(checkout.read(f"{TOP}/seen.json"))["AL_GATE_DATASET"]
    assert checkout.read(f"{TOP}/{folder}/prompts.jsonl") == "{}"
    assert not (checkout.root.parent / "plan/tooling.zip").exists()


def test_what_a_launcher_passes_on_is_read_as_github_reads_it(tmp_path):
    (tmp_path / "env").write_text("A=LOGS/power\nB<<END\nC=1\n2\nEND\nD=\nA=x=y\n")
    assert passed_on({"GITHUB_ENV": str(tmp_path / "env")}) == {"A": "x=y", "B": "C=1\n2", "D": ""}
    assert passed_on({}) == {}
