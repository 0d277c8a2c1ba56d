import json

import yaml

from infx_actions.jobs.running.environment import with_secrets
from tests.jobs.dispatch.shaped import august
from tests.support.repository import Repository

SETTINGS = "dispatch:\n  secrets: {WANDB_API_KEY: TEAM_WANDB}\n"


def secrets_of_gpu_jobs(repository):
    texts = (path.read_text() for path in repository.root.glob(".github/workflows/*.yml"))
    steps = (
        s
        for text in texts
        for j in yaml.safe_load(text)["jobs"].values()
        for s in j.get("steps", ())
    )
    return {frozenset(step["env"]) for step in steps if "/run-job@" in step.get("uses", "")}


def test_init_passes_the_profiles_secrets(tmp_path):
    repository = Repository.create(tmp_path, august())
    repository.infx("init")
    assert secrets_of_gpu_jobs(repository) == {
        frozenset(
            {"HF_TOKEN", "INFERENCEX_OFFICIAL_RO_HF_TOKEN", "MODAL_TOKEN_ID", "MODAL_TOKEN_SECRET"}
        )
    }


def test_a_new_secret_is_asked_for_until_the_workflows_pass_it(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init")
    repository.commit({"infx.yaml": SETTINGS})
    preview = (
        "dispatch",
        "jobs",
        "--matrix-arguments",
        "test-config --config-keys wren-fp8-h200-vllm",
    )
    assert "[secret-not-passed]" in repository.infx(*preview).stderr
    added = repository.infx("dispatch", "secrets").json["added"]
    assert set(map(json.dumps, added.values())) == {'["TEAM_WANDB"]'}
    assert secrets_of_gpu_jobs(repository) == {frozenset({"HF_TOKEN", "TEAM_WANDB"})}
    called = yaml.safe_load(repository.read(".github/workflows/run-shard.yml"))[True]
    assert "TEAM_WANDB" in called["workflow_call"]["secrets"]
    assert "[secret-not-passed]" not in repository.infx(*preview).stderr


def test_a_job_gets_only_its_own_secrets_and_under_their_variables():
    environ = {"HF_TOKEN": "plain", "OFFICIAL": "", "MINE": "m", "OTHERS": "o", "A": "b"}
    secrets = {"HF_TOKEN": "OFFICIAL", "KEY": "MINE", "DROPPED": ""}
    assert with_secrets(environ, secrets, ["HF_TOKEN", "OFFICIAL", "MINE", "OTHERS"]) == {
        "HF_TOKEN": "plain",
        "KEY": "m",
        "A": "b",
    }
