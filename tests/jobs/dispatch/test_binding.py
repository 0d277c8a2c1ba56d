"""The repository's own code gives the fingerprints, and only `dispatch bind` runs it."""

import hashlib
import sys

import pytest

from tests.support.fleets import CHANGELOG, OLD, START, entry, log, throughput
from tests.support.repository import Repository

SCRIPT = "infx/matrix/fingerprint.py"
OWN_CODE = """\
import hashlib, json, os, sys
assert "GITHUB_TOKEN" not in os.environ
rows = json.load(sys.stdin)
assert not any("eval-only" in row or "recipe-fingerprint" in row for row in rows)
print(json.dumps([hashlib.sha256(b"%d" % row["conc"]).hexdigest() for row in rows]))
"""
LAST = ("--base-ref", "HEAD~1", "--head-ref", "HEAD")


def bound(root, code):
    repository = Repository.create(root, START | {"infx/launch/__init__.py": ""})
    own = {"infx/__init__.py": "", SCRIPT: code} if code else {}
    repository.commit(own | {CHANGELOG: log(OLD, entry("alpha"))})
    env = {"INFERENCEX_LAUNCH_PYTHON": sys.executable, "GITHUB_TOKEN": "secret"}
    return repository, repository.infx("dispatch", "bind", *LAST, "--output", "own.json", env=env)


def test_the_plan_takes_the_repositorys_fingerprints_and_runs_none_of_its_code(tmp_path):
    repository, outcome = bound(tmp_path, OWN_CODE)
    assert outcome.code == 0, outcome.stderr
    repository.commit({SCRIPT: "open('ran', 'w')"})
    options = ("--base-ref", "HEAD~2", "--fingerprints", "own.json")
    rows = throughput(repository.infx("plan", *options).json)
    assert [row["recipe-fingerprint"] for row in rows] == [
        hashlib.sha256(conc).hexdigest() for conc in (b"16", b"32")
    ]
    assert not (tmp_path / "ran").exists()

    repository.write({CHANGELOG: log(OLD, entry("alpha", "beta"))})
    stale = repository.infx("plan", *options)
    assert (stale.code, "no fingerprint for" in stale.stderr) == (1, True)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("raise ValueError('r.yaml: no variant')", "says: ValueError: r.yaml: no variant"),
        ("print('[]')", "one fingerprint for each row"),
        ("print('[\"$(id)\", 1]')", "64 hex digits"),
    ],
)
def test_a_refusal_or_a_wrong_answer_fails(tmp_path, code, words):
    _, outcome = bound(tmp_path, code)
    assert (outcome.code, (tmp_path / "own.json").exists()) == (1, False)
    assert words in outcome.stderr


def test_without_that_code_rows_keep_our_fingerprints(tmp_path):
    _, outcome = bound(tmp_path, None)
    assert (outcome.code, outcome.json, (tmp_path / "own.json").exists()) == (0, {}, False)
