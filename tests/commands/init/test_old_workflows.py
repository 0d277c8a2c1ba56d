"""`init` in a checkout of InferenceX's shape, which has a pipeline of its own."""

import pytest

from infx_actions.core.project import local_project
from infx_actions.jobs.running.settings import job_settings
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import multi, single
from tests.support.fleets import START
from tests.support.repository import Repository

FOLDER, REPLACED = ".github/workflows/", ".github/replaced-workflows/"
CALL = "jobs:\n  job:\n    uses: ./.github/workflows/benchmark-tmpl.yml\n"
OLD = {
    "run-sweep.yml": CALL + "  check:\n    steps:\n      - uses: infx/validate-changelog@v1\n",
    "e2e-tests.yml": CALL,
    "benchmark-tmpl.yml": "on: workflow_call\n",
    "trusted-external-sweep.yml": "on: pull_request_target\n",
}


@pytest.fixture
def checkout(tmp_path):
    workflows = {FOLDER + name: text for name, text in OLD.items()}
    return Repository.create(tmp_path, START | workflows | {"benchmarks/benchmark_lib.sh": ""})


def test_one_pipeline_remains_and_no_byte_is_lost(checkout):
    edited = {"e2e-tests.yml": CALL + "# Not committed.\n"}
    checkout.write({FOLDER + "e2e-tests.yml": edited["e2e-tests.yml"]})
    checkout.write({REPLACED + "run-sweep.yml": "earlier", FOLDER + "stage.yml": "# run-sweep.yml"})
    done = checkout.infx("init")
    kept = {path: checkout.read(target) for path, target in done.json["replaced"].items()}
    assert kept == {FOLDER + name: text for name, text in (OLD | edited).items()}
    assert checkout.read(REPLACED + "run-sweep.yml") == "earlier"
    assert "/sweep.yml@" in checkout.read(FOLDER + "run-sweep.yml")
    assert not (checkout.root / FOLDER / "trusted-external-sweep.yml").exists()
    assert done.json["profile"] == "inferencex-august"
    for said in ("inferencex-august", "benchmark-tmpl.yml", "stage.yml", "infx-actions matrix"):
        assert said in done.stderr


@pytest.mark.parametrize("flags", [[], ["--actions-repo", "team/copy"]])
def test_a_second_init_leaves_our_workflows_alone(checkout, flags):
    checkout.infx("init", *flags)
    sweep = FOLDER + "run-sweep.yml"
    checkout.commit({sweep: checkout.read(sweep) + "# Edited.\n"})
    checkout.infx("init")
    assert checkout.git("status", "--porcelain") == ""


def test_a_dry_run_names_the_same_and_moves_nothing(checkout):
    planned = checkout.infx("init", "--dry-run").json
    assert checkout.git("status", "--porcelain") == ""
    assert planned == checkout.infx("init").json


def test_a_template_stays_while_another_workflow_calls_it(checkout):
    checkout.write({FOLDER + "profile.yml": CALL})
    assert FOLDER + "benchmark-tmpl.yml" not in checkout.infx("init").json["replaced"]


def test_the_settings_can_keep_every_workflow(checkout):
    checkout.write({"infx.yaml": "init:\n  replaces: []\n"})
    assert checkout.infx("init").json["replaced"] == {}
    assert checkout.read(FOLDER + "run-sweep.yml") == OLD["run-sweep.yml"]


def removes_containers(repository):
    settings = local_project(repository.root).settings
    return [job_settings(settings, Job(row)).remove_containers for row in (single(), multi())]


def test_the_removal_of_containers_is_taken_over_from_the_workflow_that_did_it(checkout):
    assert removes_containers(checkout) == [False, False]
    assert "EVERY Docker container" in checkout.infx("init").stderr
    assert removes_containers(checkout) == [True, False]


def test_a_file_named_like_inferencexs_asks_for_no_removal(tmp_path):
    repository = Repository.create(tmp_path, START | {"benchmarks/benchmark_lib.sh": ""})
    repository.infx("init")
    assert removes_containers(repository) == [False, False]


def test_settings_that_exist_stay_and_the_removal_is_offered(checkout):
    checkout.write({"infx.yaml": "profile: inferencex-august\n"})
    assert "remove-containers: true" in checkout.infx("init").stderr
    assert removes_containers(checkout) == [False, False]
