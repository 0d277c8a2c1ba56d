import os
import re
import tomllib

import pytest

from infx_actions.commands.init import copied
from tests.support.commands import ROOT
from tests.support.fleets import CHANGELOG, START
from tests.support.repository import Repository


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in files}


def test_the_loop_works_before_the_first_commit(tmp_path):
    repository = Repository.create(tmp_path)
    assert repository.infx("init").json["skipped"] == {}
    assert {diff["status"] for diff in repository.infx("matrix", "diff").json["configs"]} == {
        "added"
    }
    assert repository.infx("changelog", "add").code == 0
    assert repository.infx("changelog", "check").rules() == ["pr-link"]
    assert os.access(tmp_path / "runners/launch_example.sh", os.X_OK)


def test_each_schema_line_leads_to_a_schema(tmp_path):
    Repository.create(tmp_path).infx("init", "--all")
    targets = [
        path.parent / target
        for path, data in contents(tmp_path).items()
        for target in re.findall(r'(?:\$schema=|"\$ref": "(?!#))([^\s"]+)', data.decode())
    ]
    assert len(targets) > 10
    assert [target for target in targets if not target.is_file()] == []


def test_nothing_is_overwritten_and_each_skip_is_named(tmp_path):
    own = {".github/workflows/run-sweep.yml": "mine", ".gitattributes": "* text\n"}
    repository = Repository.create(tmp_path, START | own)
    before = contents(tmp_path)
    outcome = repository.infx("init")
    assert before.items() <= contents(tmp_path).items()
    assert {*own, CHANGELOG} <= outcome.json["skipped"].keys()
    assert "merge=infx-changelog" in outcome.stderr
    assert repository.infx("init").json["written"] == []


def test_a_real_fleet_does_not_get_the_synthetic_launcher(tmp_path):
    written = Repository.create(tmp_path, START).infx("init").json["written"]
    assert ".github/workflows/run-sweep.yml" in written
    assert [path for path in written if path.startswith("runners/")] == []
    assert "dispatch" not in (tmp_path / "infx.yaml").read_text()


def test_carry_over_is_turned_on_only_with_a_first_pipeline(tmp_path):
    repository = Repository.create(tmp_path, START)
    repository.infx("init")
    assert "carry-over:\n  enabled: true" in repository.read("infx.yaml")
    (tmp_path / "infx.yaml").unlink()
    assert repository.infx("init").json["written"] == []


def test_a_repository_with_configs_is_told_how_to_use_the_built_in_launcher(tmp_path):
    done = Repository.create(tmp_path, START).infx("init", "--launcher", "vllm")
    assert "configs/main-master.yaml" in done.json["skipped"]
    assert "launcher: built-in" in done.stderr


def test_a_dry_run_writes_nothing(tmp_path):
    assert Repository.create(tmp_path).infx("init", "--dry-run").json["written"]
    assert contents(tmp_path) == {}


def test_workflows_follow_the_repositorys_main_branch(tmp_path):
    repository = Repository.create(tmp_path)
    repository.git("switch", "-c", "trunk")
    repository.infx("init")
    assert "branches: [trunk]" in repository.read(".github/workflows/run-sweep.yml")
    assert "main-branch: trunk" in repository.read(".github/workflows/sweep-status.yml")


def test_workflows_list_the_labels_of_the_settings(tmp_path):
    repository = Repository.create(tmp_path, {"infx.yaml": "gate: {primary-labels: {bench: {}}}"})
    repository.infx("init")
    assert """fromJSON('["bench", """ in repository.read(".github/workflows/run-sweep.yml")


@pytest.mark.parametrize("launcher", [None, *copied.LAUNCHERS])
def test_a_team_gets_at_most_ten_files_and_400_lines(tmp_path, launcher):
    Repository.create(tmp_path).infx("init", *(["--launcher", launcher] if launcher else []))
    files = contents(tmp_path)
    assert len(files) <= 10
    assert sum(text.count(b"\n") for text in files.values()) <= 400
    everything = b"".join(files.values())
    assert not re.search(rb"\$schema|sign-off:|remind:", everything)
    assert (b"\n  schedule:" in everything) == bool(launcher)
    assert Repository(tmp_path).infx("init").json["written"] == []


def test_the_wheel_ships_what_init_copies():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    folders = [copied.WORKFLOW_FOLDER, copied.EXAMPLE_CONFIGS, "examples", "schemas"]
    assert build["targets"]["wheel"]["force-include"] == {
        path: f"infx_actions/_data/{path}"
        for path in [*folders, copied.REMINDER, copied.CHECKLIST, CHANGELOG]
    }


def test_every_workflow_but_our_own_ci_is_written_or_called(tmp_path):
    Repository.create(tmp_path, START).infx("init")
    ours = {path.name for path in (ROOT / copied.WORKFLOW_FOLDER).iterdir()}
    theirs = {path.name for path in (tmp_path / copied.WORKFLOW_FOLDER).iterdir()}
    unstated = ours - theirs - {"ci.yml", *copied.CALLED_WORKFLOWS}
    assert not unstated, "state the workflow in infx_actions/commands/init/copied.py"
