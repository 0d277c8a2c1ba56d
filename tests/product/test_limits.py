"""The whole command refuses each limit of docs/measure/configs.md, under a memory cap."""

import json
import resource
import subprocess
import sys

import pytest

from infx_actions import api
from infx_actions.commands.cli import infx
from infx_actions.core import limits
from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.project import local_project
from infx_actions.planning.configs import fleet
from infx_actions.planning.expansion.expand import Filters
from infx_actions.planning.expansion.sweep import SweepRequest, build_sweep
from infx_actions.planning.job import Job
from infx_actions.planning.plan.config_keys import with_configs
from tests.support.commands import Outcome, clean_environment
from tests.support.fleets import (
    CHANGELOG,
    MASTER,
    OLD,
    START,
    TWO_CONFIGS,
    config,
    entry,
    log,
    write,
)
from tests.support.repository import Repository

MEMORY = 768 * 2**20


def aliases():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    return {MASTER: "a0: &a0 [x]\n" + "".join(levels)}


def rows_over_several_configs():
    concs = list(range(1, limits.ROWS // 2))
    return {MASTER: "".join(config(key, f"tp: 8, conc-list: {concs}") for key in "abc")}


def named_configs():
    configs = "".join(config(f"k{n}") for n in range(200))
    return {MASTER: configs, CHANGELOG: log(OLD, entry(*["*"] * (limits.NAMED_CONFIGS // 199)))}


def variants():
    values = list(range(limits.RECIPE_VARIANTS + 1))
    return {
        MASTER: config("a", "tp: 8, conc-list: [1], srt-recipe: r.yaml", srt_recipe_dir="d"),
        "benchmarks/single_node/srt-slurm-recipes/d/r.yaml": (
            f"base: {{}}\nzip_override_x: {{name: {values}}}\n"
        ),
    }


def file_size():
    return {CHANGELOG: "#" * limits.FILE_BYTES + "\n"}


def nesting():
    return {CHANGELOG: "- " * 100_000 + "x\n"}


@pytest.mark.parametrize(
    "files", [file_size, nesting, aliases, rows_over_several_configs, named_configs, variants]
)
def test_a_change_past_a_limit_is_refused(files, tmp_path):
    Repository.create(tmp_path, START).write(files())
    done = subprocess.run(
        [sys.executable, "-m", "infx_actions.changelog", "check"],
        cwd=tmp_path,
        env=clean_environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert Outcome(done.returncode, done.stdout, done.stderr).rules("error") == ["limit"]


@pytest.mark.parametrize(
    "command",
    [api.plan, lambda root: api.expand(api.load(root))],
)
def test_too_many_rows_are_refused_before_any_item_is_read(command, tmp_path, monkeypatch):
    files = {MASTER: TWO_CONFIGS + config("c"), CHANGELOG: log(OLD, entry("*"))}
    Repository.create(tmp_path, START).write(files)
    monkeypatch.setattr(limits, "ROWS", 6)
    assert command(tmp_path)
    monkeypatch.setattr(limits, "ROWS", 5)
    monkeypatch.delattr(fleet, "read_config")
    with pytest.raises(InputError, match="c: The sweep passes the limit"):
        command(tmp_path)


def test_a_plan_that_no_run_holds_is_refused_before_its_configs_are_read(tmp_path, monkeypatch):
    Repository.create(tmp_path, START).write({CHANGELOG: log(OLD, entry("*"))})
    (tmp_path / "plan.json").write_text(json.dumps(api.plan(tmp_path)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("infx_actions.jobs.dispatch.schedule.MATRIX_JOBS", 1)
    monkeypatch.delattr(fleet, "read_config")
    with pytest.raises(InfxError, match="matrices, and one run holds 1"):
        infx.main(["dispatch", "jobs", "--plan", "plan.json"], standalone_mode=False)


def test_rows_that_a_filter_leaves_out_do_not_count(tmp_path, monkeypatch):
    Repository.create(tmp_path, START)
    monkeypatch.setattr(limits, "ROWS", 3)
    configs, request = fleet.Fleet(local_project(tmp_path)), SweepRequest(Filters(only_conc=[16]))
    assert len(build_sweep(configs, configs.keys, request).jobs) == 2


def test_a_flood_of_unknown_keys_is_all_reported_and_the_first_get_suggestions(tmp_path):
    repository = Repository.create(tmp_path, START)
    repository.write({CHANGELOG: log(OLD, entry(*(f"alpha{n}" for n in range(100))))})
    messages = [f["message"] for f in repository.infx("changelog", "check").json["findings"]]
    assert len(messages) == 100
    assert "Did you mean `alpha`?" in messages[0]
    assert "Did you mean" not in messages[-1]


def test_finding_the_configs_of_a_curve_grows_with_its_length_and_no_faster(tmp_path, monkeypatch):
    concs = list(range(1, 201))
    write(tmp_path, START | {MASTER: config("a", f"tp: 8, conc-list: {concs}")})
    stored = [Job(row) for row in api.expand(api.load(tmp_path), evals="none")]
    looks, concurrencies = [], Job.concurrencies.fget
    counted = property(lambda job: looks.append(job) or concurrencies(job))
    monkeypatch.setattr(Job, "concurrencies", counted)
    assert {job.config_key for job in with_configs(local_project(tmp_path), stored)} == {"a"}
    assert len(concs) <= len(looks) < 20 * len(concs)
