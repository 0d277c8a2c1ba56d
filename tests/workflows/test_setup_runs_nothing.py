"""`setup` has a token that reads runs and comments, beside the pull request's checkout."""

import yaml

from tests.support.act_example import example_repository, with_entry
from tests.support.commands import ROOT

COMMAND_SETTINGS = (
    "before-checkout",
    "cleanup",
    "launcher",
    "post-process",
    "post-process-all",
    "verify",
)


def test_no_step_comes_from_the_checkout():
    workflow = yaml.safe_load((ROOT / ".github/workflows/sweep.yml").read_text())
    checkout, *others = workflow["jobs"]["setup"]["steps"]
    assert checkout["with"]["persist-credentials"] is False
    assert "submodules" not in checkout["with"]
    assert {step.get("uses", "").partition("/")[0] for step in others} == {"$"}


def test_no_command_that_the_change_names_is_run(tmp_path):
    repository, mark = example_repository(tmp_path / "checkout"), tmp_path / "ran"
    settings = yaml.safe_load(repository.read("infx.yaml"))
    settings["dispatch"] |= {name: ["touch", str(mark)] for name in COMMAND_SETTINGS}
    settings["dispatch"]["source"] = ["runners/launch_example.sh"]
    files = {"infx.yaml": yaml.safe_dump(settings), "runners/launch_example.sh": f"touch '{mark}'"}
    repository.git("switch", "-qc", "change")
    repository.commit(files | with_entry(repository, "wren-fp8-h200-vllm"))

    assert repository.infx("changelog", "check", "--base-ref", "main").code == 0
    assert repository.infx("lint", "--base-ref", "main").code == 0
    assert repository.infx("plan", "--base-ref", "main", "--output", tmp_path / "plan").code == 0
    assert repository.infx("dispatch", "jobs", "--plan", tmp_path / "plan").code == 0
    assert not mark.exists()
