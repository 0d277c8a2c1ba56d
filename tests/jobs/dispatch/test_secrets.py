import json
import re

import yaml

from infx_actions.github.runner import Runner
from infx_actions.jobs.running.environment import bundled_secrets, with_secrets
from tests.jobs.dispatch.shaped import august
from tests.support.repository import Repository

SETTINGS = "dispatch:\n  secrets: {WANDB_API_KEY: TEAM_WANDB}\n"


def secrets_of_gpu_jobs(repository):
    """What each caller of the sweep passes on, by name or in the bundle."""
    texts = (path.read_text() for path in repository.root.glob(".github/workflows/*.yml"))
    jobs = (job for text in texts for job in yaml.safe_load(text)["jobs"].values())
    found = set()
    for passed in (job["secrets"] for job in jobs if "/sweep.yml@" in job.get("uses", "")):
        assert set(passed) <= {"HF_TOKEN", "INGEST_TOKEN", "JOB_SECRETS"}
        bundle = re.sub(r"\$\{\{ toJSON\(secrets\.(\w+)\) \}\}", r'"\1"', passed["JOB_SECRETS"])
        found.add(frozenset({"HF_TOKEN", *json.loads(bundle).values()}))
    return found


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
    assert "[secret-not-passed]" not in repository.infx(*preview).stderr
    repository.write({"infx.yaml": SETTINGS.replace("}", ", B: SECOND}")})
    repository.infx("dispatch", "secrets")
    assert secrets_of_gpu_jobs(repository) == {frozenset({"HF_TOKEN", "TEAM_WANDB", "SECOND"})}


def test_a_job_gets_its_own_part_of_the_bundle_and_the_log_none():
    environ = {"JOB_SECRETS": json.dumps({"MINE": "50%\nb", "OTHERS": "o", "UNSET": None})}
    assert with_secrets(environ, {"KEY": "MINE", "B": "UNSET"}, ["MINE"]) == {"KEY": "50%\nb"}
    masks = Runner(True, "", "").masks(bundled_secrets(environ).values())
    assert list(masks) == ["::add-mask::50%25", "::add-mask::b", "::add-mask::o"]


def test_a_job_gets_only_its_own_secrets_and_under_their_variables():
    environ = {"HF_TOKEN": "plain", "OFFICIAL": "", "MINE": "m", "OTHERS": "o", "A": "b"}
    secrets = {"HF_TOKEN": "OFFICIAL", "KEY": "MINE", "DROPPED": ""}
    assert with_secrets(environ, secrets, ["HF_TOKEN", "OFFICIAL", "MINE", "OTHERS"]) == {
        "HF_TOKEN": "plain",
        "KEY": "m",
        "A": "b",
    }
