"""This repository's CI workflow, under act in a copy of this repository."""

import shutil

import yaml

from scripts.release import SHARED
from tests.support.act import Pipeline
from tests.support.act_example import with_entry
from tests.support.commands import ROOT
from tests.support.repository import Repository

WORKFLOW = ".github/workflows/ci.yml"
EXAMPLE = ("infx.yaml", "perf-changelog.yaml", "configs", "examples")


def test_the_actions_run_from_the_checkout(server, tools, tmp_path):
    repository = Repository.create(tmp_path / "origin")
    for path in (*SHARED, *EXAMPLE, "action.yml", ".github/actions", ".gitignore"):
        (repository.root / path).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (ROOT / path).is_dir() else shutil.copy
        copy(ROOT / path, repository.root / path)
    workflow = yaml.safe_load((ROOT / WORKFLOW).read_text().replace("\non:", "\n'on':"))
    # That job is what runs this test.
    del workflow["jobs"]["checks"]
    repository.commit({WORKFLOW: yaml.dump(workflow)})

    pipeline = Pipeline(repository, server, tools, tmp_path)
    pull = pipeline.open_pull(7, with_entry(repository, "wren-fp8-h200-vllm"))
    event = {"action": "opened", "number": 7, "pull_request": pull}
    run = pipeline.run("pull_request", event, "ci.yml", pull["merge_commit_sha"])
    assert run.jobs == {"actions": "success"}
    assert any(name.startswith("bmk_") for name in run.artifacts)
