"""`init --upgrade`, from today's workflows and from a repository that 571206c made."""

import json
import shutil

import pytest

from infx_actions.commands.init.old_workflows import read_workflows
from infx_actions.commands.init.upgrade import RELEASED_LINES, REPLACED_COPIES, line_digests
from infx_actions.core.revisions import WorkingTree
from tests.support.commands import ROOT
from tests.support.github_parser import GitHubParser
from tests.support.released import RELEASED, released_json, released_repository
from tests.support.repository import Repository

FOLDER, REPLACED = ".github/workflows/", ".github/replaced-workflows/"
SWEEP, SHARD = FOLDER + "run-sweep.yml", FOLDER + "run-shard.yml"
UPGRADE = ("init", "--upgrade", "--actions-repo", "team/infx_actions@v2")
POINTS = ("--config-keys", "wren-fp8-h200-vllm", "--seq-lens", "1k1k", "--no-evals")


@pytest.fixture
def released(tmp_path):
    root = shutil.copytree(RELEASED / "571206c/repository", tmp_path / "team")
    repository = Repository.create(root)
    repository.commit(message="Start")
    return repository


def workflows(repository):
    return read_workflows(WorkingTree(repository.root))


def edit(repository, path, old, new):
    assert old in repository.read(path)
    repository.write({path: repository.read(path).replace(old, new, 1)})


def test_an_upgrade_changes_the_ref_and_no_other_byte(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--launcher", "vllm", "--actions-repo", "team/infx_actions@old")
    edit(repository, SWEEP, "17 2 * * *", "0 4 * * 6")
    repository.write({FOLDER + "own.yml": "- uses: team/infx_actions@old\n", "infx.yaml": None})
    before = workflows(repository)
    done = repository.infx(*UPGRADE).json
    assert (done["written"], done["not-kept"]) == ([], [])
    assert workflows(repository) == {n: t.replace(b"@old", b"@v2") for n, t in before.items()}


def test_it_needs_a_pipeline_and_a_ref(tmp_path, released):
    assert "no pipeline" in Repository.create(tmp_path / "empty").infx(*UPGRADE).stderr
    done = released.infx("init", "--upgrade")
    assert (done.code, "--actions-repo team/infx_actions@REF" in done.stderr) == (2, True)


def test_the_shipped_digests_are_those_of_the_release(released):
    texts = workflows(released)
    digests = {name: line_digests(texts, name) for name in REPLACED_COPIES if name in texts}
    assert json.loads(RELEASED_LINES.read_text()) == digests


def test_unedited_copies_become_calls(released):
    assert "init --upgrade" in released.infx("doctor").stdout
    planned = released.infx(*UPGRADE, "--dry-run").json
    released.infx("init")
    assert released.git("status", "--porcelain", FOLDER) == ""
    done = released.infx(*UPGRADE).json
    assert (done["not-kept"], done["replaced"], done["removed"]) == ([], {}, planned["removed"])
    texts = workflows(released)
    assert len(texts) == 6
    assert not any(b"@571206c" in text or b"/run-job@" in text for text in texts.values())
    assert b"sign-off: true\n      remind: true" in texts["sweep-status.yml"]
    with GitHubParser() as parser:
        sweep, *_ = (parser.read(released.root / FOLDER / n) for n in ["run-sweep.yml", *texts])
        pull = {"pull_request": {"number": 7, "head": {"sha": "b"}}}
        for name, event in (("pull_request", pull), ("push", {}), ("schedule", {})):
            context = {"github": {"event_name": name, "event": event, "sha": "c", "run_id": "5"}}
            groups = (each["concurrency"]["group"] for each in (sweep, parser.read(ROOT / SWEEP)))
            assert len({parser.value(group, context) for group in groups}) == 1
    assert sweep["jobs"]["sweep"]["uses"] == "team/infx_actions/.github/workflows/sweep.yml@v2"
    # Its e2e-tests.yml still calls it, and nobody asked for a nightly run.
    assert "workflow_call" in sweep["on"] and "schedule" not in sweep["on"]
    assert released.infx(*UPGRADE).json["repointed"] == []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_edits_are_kept_or_named(released, ending):
    edit(released, SWEEP, "branches: [main]", "branches: [main, release]")
    edit(released, SWEEP, '"all-evals"', '"all-evals", "ours"')
    edit(released, SWEEP, "\njobs:\n", "\nenv:\n  FAST: 1\n\njobs:\n")
    edit(released, SWEEP, "timeout-minutes: 15", "timeout-minutes: 45")
    edit(released, SHARD, "          submodules: true\n", "")
    edit(released, FOLDER + "signoff.yml", "ubuntu-latest", "ours")
    # Neither Dependabot's pins nor the secrets of the settings are edits.
    edit(released, FOLDER + "sweep-fork.yml", "checkout@3d3c", "checkout@ffff")
    edit(released, "infx.yaml", "dispatch:\n", "dispatch:\n  secrets: {KEY: TEAM_KEY}\n")
    released.infx("dispatch", "secrets")
    released.write({FOLDER + "sweep-history.yml": None})
    before = {n: t.decode().replace("\n", ending) for n, t in workflows(released).items()}
    released.write({FOLDER + name: text.encode() for name, text in before.items()})

    done = released.infx(*UPGRADE)
    named = [
        (name, line and before[name].splitlines()[line - 1].strip())
        for name, line, _ in map(dict.values, done.json["not-kept"])
    ]
    assert sorted(named, key=str) == [
        ("run-shard.yml", "persist-credentials: false"),
        ("run-sweep.yml", "env:"),
        ("run-sweep.yml", "timeout-minutes: 45"),
        ("sweep-history.yml", 0),
    ]
    assert "You wrote `timeout-minutes: 45`" in done.stderr and "history.enabled" in done.stderr
    for name in ("run-sweep.yml", "run-shard.yml"):
        assert (released.root / REPLACED / name).read_bytes() == before[name].encode()
    for kept in ("[main, release]", '"ours"', "toJSON(secrets.TEAM_KEY)"):
        assert kept in released.read(SWEEP)
    assert "runs-on: ours" in released.read(FOLDER + "signoff.yml")


def test_the_changelogs_steps_from_26b12d5_give_todays_workflows(tmp_path):
    old, new = released_repository(tmp_path / "old"), Repository.create(tmp_path / "new")
    assert old.infx(*UPGRADE).code == 0
    old.write({f"{FOLDER}{name}.yml": None for name in ("e2e-tests", "ingest-again", "signoff")})
    old.infx("init", "--all")
    new.infx("init", "--all", *UPGRADE[2:])
    assert workflows(old).keys() == {*workflows(new), "ingest-report.yml"}
    assert workflows(old)["run-sweep.yml"] == workflows(new)["run-sweep.yml"]


def test_its_history_and_its_run_serve_after_the_steps_of_the_changelog(released, tmp_path):
    history = Repository.create(tmp_path / "origin", released_json("571206c/history.json"))
    history.git("branch", "infx-history")
    released.git("remote", "add", "origin", history.root)
    released.git("fetch", "-q", "origin", "infx-history")
    released.write({f"before/{p}": text for p, text in released_json("571206c/run.json").items()})

    assert released.infx(*UPGRADE).code == 0
    edit(released, "infx.yaml", "dispatch:\n", "dispatch:\n  check-machine: false\n")
    released.commit()

    assert set(released.infx("doctor").rules()) == {"placeholder", "not-checked"}
    for baseline in ([], ["--baseline", "before"]):
        output = f"after-{len(baseline)}"
        done = released.infx("run", *POINTS, "--output", output, *baseline, "--format", "table")
        assert (done.code, "unchanged" in done.stdout) == (0, True), done.stdout + done.stderr
    resumed = released.infx("run", *POINTS, "--output", "before")
    assert resumed.code == 0, resumed.stderr
    assert sorted(row["conc"] for row in json.loads(released.read("before/agg_bmk.json"))) == [
        4,
        16,
    ]
