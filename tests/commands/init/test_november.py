"""The workflows that `init` writes for a repository with code and tools of its own."""

import pytest
import yaml

from infx_actions.core.project import local_project
from infx_actions.pulls.reuse.settings import merge_workflow
from tests.support.fleets import START
from tests.support.repository import Repository

FOLDER = ".github/workflows/"
PROMPTS = """\
on:
  workflow_call:
    inputs:
      upload: {type: boolean}
    secrets:
      INFERENCEX_OFFICIAL_RO_HF_TOKEN: {required: true}
"""


@pytest.fixture
def checkout(tmp_path):
    own = {FOLDER + "al-gate-prompts.yml": PROMPTS, FOLDER + "merge-ingest.yml": "on: push\n"}
    return Repository.create(tmp_path, START | own | {"infx/launch/__init__.py": ""})


def load(checkout, name):
    return yaml.load(checkout.read(FOLDER + name), yaml.BaseLoader)


def test_each_sweep_is_bound_first_and_a_merge_starts_only_its_own_workflow(checkout):
    checkout.infx("init")
    sweep, merge = load(checkout, "run-sweep.yml"), load(checkout, "merge-ingest.yml")
    assert ("push" in sweep["on"], list(merge["on"])) == (False, ["push"])
    assert "ready_for_review" not in sweep["on"]["pull_request"]["types"]
    assert merge["name"] in load(checkout, "sweep-status.yml")["on"]["workflow_run"]["workflows"]
    assert merge_workflow(local_project(checkout.root)) == "merge-ingest.yml"
    for jobs in (each["jobs"] for each in (sweep, merge, load(checkout, "e2e-tests.yml"))):
        assert jobs["bind"]["permissions"] == {"contents": "read"}
        assert "secrets" not in jobs["bind"]
        assert jobs["sweep"]["needs"] == "bind"
        assert "needs.bind.outputs.artifact" in jobs["sweep"]["with"]["fingerprints-artifact"]
    assert list(sweep["jobs"]["downloads"]["secrets"]) == ["INFERENCEX_OFFICIAL_RO_HF_TOKEN"]
    assert "downloads" not in merge["jobs"]
    assert "INGEST_TOKEN" in merge["jobs"]["sweep"]["secrets"]

    checkout.commit()
    checkout.infx("init")
    assert checkout.git("status", "--porcelain") == ""


def test_no_second_workflow_is_written_for_a_push_that_the_sweep_takes(checkout):
    checkout.infx("init")
    sweep = checkout.read(FOLDER + "run-sweep.yml").replace("on:\n", "on:\n  push:\n", 1)
    checkout.commit({FOLDER + "run-sweep.yml": sweep, FOLDER + "merge-ingest.yml": None})
    checkout.infx("init")
    assert checkout.git("status", "--porcelain") == ""
    assert merge_workflow(local_project(checkout.root)) == "run-sweep.yml"
