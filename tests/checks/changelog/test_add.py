import pytest
import yaml

from infx_actions import api
from tests.support.fleets import CHANGELOG, MASTER, OLD, PULLS, START, config
from tests.support.repository import Repository

EDITED = config("alpha", "tp: 8, conc-list: [16]", image="acme/engine:2") + config("beta")


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path, START)


def test_keys_and_description_come_from_the_diff(repository):
    repository.write({MASTER: EDITED})
    assert repository.infx("changelog", "add", "--pr-number", 8).code == 0
    assert repository.read(CHANGELOG) == OLD + (
        "\n- config-keys:\n    - alpha\n  description:\n"
        '    - "TP8 drops 32; 1 point instead of 2; image changed '
        '(acme/engine:1 to acme/engine:2)."\n'
        f"  pr-link: {PULLS}/8\n"
    )
    findings = api.check(repository.root, pr_number=8)
    assert [(each.rule, each.level) for each in findings] == [("hidden-points", "warning")]
    again = repository.infx("changelog", "add")
    assert (again.code, "name already" in again.stderr) == (1, True)


@pytest.mark.parametrize("start", ["", "[]\n", "# only a comment", OLD.rstrip(), OLD + "...\n"])
def test_any_text_survives_in_any_changelog(tmp_path, start):
    repository = Repository.create(tmp_path, START | {CHANGELOG: start})
    texts = ["--flag: a #1", 'say "hi"\\', "中文 🚀\nnext\u2028\x7f"]
    repository.infx("changelog", "add", "--config-keys", "*a", "--description", *texts)
    added = yaml.safe_load(repository.read(CHANGELOG))[-1]
    assert added == {"config-keys": ["*a"], "description": texts, "pr-link": "XXX"}
    assert [finding.rule for finding in api.check(tmp_path)] == ["pr-link"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--config-keys alpha --description x --dry-run", 0),
        ("--config-keys alhpa --description x", 1),
        ("--config-keys alpha", 1),
        ("--config-keys alpha --description x --append-only --evals-only", 1),
    ],
)
def test_nothing_is_written_on_a_dry_run_or_a_refusal(repository, arguments, code):
    assert repository.infx("changelog", "add", *arguments.split()).code == code
    assert repository.read(CHANGELOG) == OLD
