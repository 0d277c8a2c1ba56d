"""What act and the linters let pass, though GitHub or a user would not."""

import re
import shlex

import click
import pytest
import yaml

from infx_actions.commands.cli import infx
from infx_actions.commands.console.options import variable_for
from infx_actions.commands.init import copied
from infx_actions.core.settings import Settings
from infx_actions.github.events import PullRequest
from infx_actions.planning.gate.concurrency import listed_labels
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.manual import fork_inputs
from infx_actions.pulls.status.renewal import CONTEXT
from scripts.release import action_files
from tests.support.act_stand_in import INPUTS
from tests.support.commands import ROOT

ACTIONS = action_files(ROOT)
NAMES = (*copied.WORKFLOWS, *copied.CALLED_WORKFLOWS)
WORKFLOWS = {name: ROOT / copied.WORKFLOW_FOLDER / name for name in NAMES}
CALLER, SWEEP = WORKFLOWS["run-sweep.yml"], WORKFLOWS["sweep.yml"]
OURS = "$/.github/actions/"
PINS = {
    "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1",
    "actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a",
    "actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c",
    "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97",
}
each_action = pytest.mark.parametrize("path", ACTIONS.values(), ids=ACTIONS)
each_workflow = pytest.mark.parametrize("path", WORKFLOWS.values(), ids=WORKFLOWS)


def load(path):
    # BaseLoader keeps `on` a word and every value text.
    return yaml.load(path.read_text(), yaml.BaseLoader)


def command_of(script):
    """The click command that a step runs, and the words after its name."""
    (line,) = [line for line in script.replace("\\\n", " ").splitlines() if "action.py" in line]
    start = r'(exec )?python3 -I "\$GITHUB_ACTION_PATH/(\.\./\.\./\.\./)?scripts/action\.py" '
    words = shlex.split(re.fullmatch(rf"{start}(--extra \w+ )?(?P<rest>.*)", line.strip())["rest"])
    command = infx
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
    return command, words


@each_action
def test_inputs_match_the_commands_options(path):
    action = load(path)
    for step in (step for step in action["runs"]["steps"] if "action.py" in step.get("run", "")):
        command, words = command_of(step["run"])
        options = [param for param in command.params if isinstance(param, click.Option)]
        flags = {word.partition("=")[0] for word in words if re.match(r"--\w", word)}
        assert flags <= {flag for option in options for flag in option.opts}
        env = step.get("env", {})
        assert {name for name in env if name.startswith("INFX_")} <= set(map(variable_for, options))
        for option in (option for option in options if option.required):
            from_runner = any(name.startswith("GITHUB_") for name in option.envvar)
            assert variable_for(option) in env or flags & set(option.opts) or from_runner
        for name, value in env.items():
            plain = re.fullmatch(r"\$\{\{ inputs\.([\w-]+) \}\}", value)
            if plain and name.startswith("INFX_"):
                assert name == f"INFX_{plain[1].upper().replace('-', '_')}"
    used = set(re.findall(r"inputs\.([\w-]+)", yaml.dump(action["runs"], width=9999)))
    assert used == set(action.get("inputs", ()))


@each_action
def test_actions_are_described_and_hold_no_anchor(path):
    action = load(path)
    assert re.search(r"`[\w-]+: (read|write)`|no permissions", action["description"])
    for item in (*action.get("inputs", {}).values(), *action.get("outputs", {}).values()):
        assert item["description"]
    assert not any(isinstance(token, yaml.AnchorToken) for token in yaml.scan(path.read_text()))


def step_lists(path):
    data = load(path)
    return [holder.get("steps", []) for holder in data.get("jobs", {"": data.get("runs")}).values()]


@pytest.mark.parametrize(
    "path", [*ACTIONS.values(), *WORKFLOWS.values()], ids=[*ACTIONS, *WORKFLOWS]
)
def test_steps_use_known_pins_inputs_and_outputs(path):
    for step in (step for steps in step_lists(path) for step in steps):
        assert "${{" not in step.get("run", "")
        if "uses" not in step:
            continue
        name = step["uses"].partition("@")[0].rpartition("/")[2]
        given = set(step.get("with", ()))
        if not step["uses"].startswith(OURS):
            assert step["uses"] in PINS
            assert given <= set(INPUTS.get(name, given))
            continue
        action = load(ACTIONS[name])
        inputs = action.get("inputs", {})
        assert {key for key in inputs if inputs[key].get("required") == "true"} <= given
        assert given <= set(inputs)
        read = re.findall(rf"steps\.{step.get('id')}\.outputs\.([\w-]+)", path.read_text())
        assert set(read) <= set(action.get("outputs", ()))


@each_workflow
def test_jobs_grant_what_their_actions_need_and_write_nothing_else(path):
    workflow = load(path)
    assert "write" not in workflow["permissions"].values()
    for job in (job for job in workflow["jobs"].values() if "steps" in job):
        granted = job.get("permissions", workflow["permissions"])
        names = re.findall(rf"{re.escape(OURS)}([\w-]+)", str(job["steps"]))
        said = " ".join(load(ACTIONS[name])["description"] for name in names)
        needed = set(re.findall(r"`([\w-]+): (read|write)`", said))
        assert {scope for scope, _ in needed} <= set(granted)
        if "/dispatches" in str(job["steps"]):
            needed.add(("actions", "write"))
        assert {pair for pair in granted.items() if pair[1] == "write"} <= needed


@each_workflow
def test_a_job_that_can_write_checks_out_only_the_base_branch(path):
    workflow = load(path)
    for job in workflow["jobs"].values():
        writes = "write" in job.get("permissions", {}).values()
        for step in job.get("steps", ()):
            if step.get("uses", "").startswith("actions/checkout"):
                assert step["with"]["persist-credentials"] == "false"
                base = "${{ github.event.pull_request.base.ref }}"
                safe = [base] if path == SWEEP else [base, None]
                assert not writes or step["with"].get("ref") in safe


def test_the_sweep_always_reports():
    assert set(load(CALLER)["on"]["pull_request"]) == {"branches", "types"}
    # A job's check of the same name would have to pass as well as the status.
    assert CONTEXT not in {*load(CALLER)["jobs"], *load(SWEEP)["jobs"]}


def calls():
    """Each job that calls a workflow: its own workflow, the job, and the called one."""
    for workflow in map(load, WORKFLOWS.values()):
        for job in (job for job in workflow["jobs"].values() if "uses" in job):
            yield workflow, job, load(ROOT / job["uses"])


def test_a_caller_gives_what_the_called_workflow_takes():
    """Otherwise GitHub starts no job at all."""
    for workflow, job, called in calls():
        granted = job.get("permissions", workflow["permissions"])
        for inner in called["jobs"].values():
            for scope, level in inner.get("permissions", called["permissions"]).items():
                assert granted.get(scope) in (level, "write"), (job["uses"], scope)
        takes = called["on"]["workflow_call"]
        inputs = takes.get("inputs", {})
        required = {name for name in inputs if inputs[name].get("required") == "true"}
        assert required <= set(job.get("with", ())) <= set(inputs)
        assert set(job.get("secrets", ())) <= set(takes.get("secrets", ()))
        # A group of its own could be the caller's, and each would wait for the other.
        assert "concurrency" not in called


def test_the_jobs_that_write_run_only_from_the_default_branch():
    (workflow,) = (each for each, job, _ in calls() if job["uses"].endswith("/follow-up.yml"))
    privileged = {"workflow_run", "issue_comment", "pull_request_target", "workflow_dispatch"}
    assert set(workflow["on"]) <= privileged
    assert not re.search(r"run-job|measure-again|\brun:", WORKFLOWS["follow-up.yml"].read_text())


@each_workflow
def test_a_job_that_runs_a_changes_code_can_write_nothing(path):
    workflow = load(path)
    for job in workflow["jobs"].values():
        if re.search(r"actions/(run-job|measure-again)", str(job.get("steps"))):
            assert "write" not in job.get("permissions", workflow["permissions"]).values()


def test_no_job_of_a_called_workflow_hangs_on_the_jobs_before_its_caller():
    """A skip passes down `needs` to every job without a status function, reportedly also there."""
    for called in (called for _, job, called in calls() if "needs" in job):
        for name, job in called["jobs"].items():
            assert "!cancelled()" in job.get("if", ""), name


@pytest.mark.parametrize("stage", ["benchmarks", "evals"])
def test_fail_fast_reaches_each_shard_and_no_matrix_is_empty(stage):
    job = load(SWEEP)["jobs"][stage]
    assert f"needs.setup.outputs.{stage} != ''" in job["if"]
    assert job["strategy"]["fail-fast"] == "false"
    assert "needs.setup.outputs.fail-fast" in job["with"]["fail-fast"]
    inner = load(WORKFLOWS["run-shard.yml"])["jobs"]["job"]["strategy"]
    assert inner["fail-fast"] == "${{ inputs.fail-fast }}"


def test_the_concurrency_group_lists_the_labels_of_the_settings():
    assert listed_labels(CALLER.read_text())[0] == sweep_labels(Settings()).names


def test_the_manual_entry_takes_a_forks_inputs():
    entry = load(WORKFLOWS["e2e-tests.yml"])
    pull = PullRequest(7, True, False, True, (), "b" * 40, "a" * 40, "main", "c" * 40)
    sent = fork_inputs(pull, "", sweep_labels(Settings()))
    assert set(sent) <= set(entry["on"]["workflow_dispatch"]["inputs"])
    assert entry["run-name"].startswith("e2e Test - ${{ inputs.test-name")


def test_the_root_actions_description_fits_the_marketplace():
    assert len(load(ACTIONS["validate-changelog"])["description"]) < 125
