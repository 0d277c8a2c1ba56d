"""Containers and Slurm jobs, with stand-ins for docker, squeue and scancel first on the path."""

import json
import os

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running import cleanup
from tests.jobs.dispatch.rows import multi, single
from tests.jobs.dispatch.shaped import august
from tests.support.repository import Repository

# Each lists what its file holds, and removes it when asked to.
STAND_INS = {
    "docker": 'case $1 in ps) cat "$STATE/containers";; rm) : >"$STATE/containers";; esac',
    "squeue": 'case "$*" in *--name=fleet_01*) cat "$STATE/jobs";; esac',
    "scancel": '[ -n "$STUCK" ] || : >"$STATE/jobs"',
}
ASKING = {"infx.yaml": "dispatch: {jobs: [{when: {nodes: one}, remove-containers: true}]}"}


@pytest.fixture
def machine(tmp_path):
    state = tmp_path / "state"
    files = {name: f"#!/bin/sh\n{text}\n" for name, text in STAND_INS.items()}
    Repository(state).write(files | {"containers": "c1\n", "jobs": "41\n"})
    for name in STAND_INS:
        (state / name).chmod(0o755)
    return state


def finish(machine, files, row, *flags, **env):
    repository = Repository.create(machine.parent / "checkout", files)
    env |= {"PATH": f"{machine}:{os.environ['PATH']}", "STATE": machine, "RUNNER_NAME": "fleet_01"}
    done = repository.infx("dispatch", "finish", "--row", json.dumps(row), *flags, env=env)
    assert done.code == 0
    return [name for name in ("containers", "jobs") if (machine / name).read_text()]


def test_august_frees_one_node_of_both_if_its_settings_ask(machine):
    assert finish(machine, august() | ASKING, single(), GITHUB_ACTIONS="true") == []


@pytest.mark.parametrize("settings", ["", "profile: inferencex-august"])
def test_no_profile_removes_containers_unasked(machine, settings):
    files = august() | {"infx.yaml": settings}
    assert finish(machine, files, single(), GITHUB_ACTIONS="true") == ["containers"]


def test_on_several_nodes_containers_stay(machine):
    assert finish(machine, august() | ASKING, multi(), "--clean-up") == ["containers"]


def test_a_workstation_is_left_alone(machine):
    assert finish(machine, august() | ASKING, single()) == ["containers", "jobs"]


def test_another_repository_is_left_alone(machine):
    assert finish(machine, {"a": ""}, single(), GITHUB_ACTIONS="true") == ["containers", "jobs"]


def test_a_job_that_will_not_end_is_named(machine, monkeypatch):
    for name, value in {"PATH": f"{machine}:{os.defpath}", "STATE": machine, "STUCK": 1}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(cleanup, "WAIT_SECONDS", 0)
    with pytest.raises(InfxError, match="Slurm jobs 41 are still there"):
        list(cleanup.free_runner(cleanup.Cleanup(cancel_slurm_jobs=["fleet_01"]), {}))
