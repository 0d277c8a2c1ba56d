import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.project import local_project
from infx_actions.jobs.dispatch.priority import Priorities, read_weights
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import AGENTIC, EVAL, multi, single
from tests.support.commands import shared
from tests.support.repository import Repository

FILE = "configs/ci-priority.yaml"
CLASSIC = {
    "base-score": 1,
    "adjustments": {
        "event": {"push": 2},
        "multi-node": 0.5,
        "agentic": 0.25,
        "eval-only": -1.0004,
        "precision": {"fp4": 0.0005},
        "spec-decoding": {"mtp": 0.01},
        "framework-prefix": {"dynamo": 0.1, "dynamo-vllm": 9},
        "model-prefix": {"w": 7},
    },
    "labels": {
        "checklist-complete": {"names": ["done"], "adjustment": 0.3},
        "patchwork": {"names": ["patch"], "score": 0, "waived-by": ["waived"]},
    },
}


def weights_in(folder):
    project = local_project(folder)
    return read_weights(project, dispatch_settings(project.settings))


@pytest.mark.parametrize(
    ("row", "run", "priority"),
    [
        (single(), {}, "1.000"),
        (single(), {"event": "push"}, "3.000"),
        (multi(scenario=AGENTIC, spec_decoding="mtp"), {}, "1.760"),
        (single(precision="fp4"), {}, "1.001"),
        (single() | EVAL, {}, "0.000"),
        (single(framework="dynamo-vllm"), {}, "1.100"),
        (single(framework="dynamos"), {}, "1.000"),
        (single(model_prefix="w"), {}, "8.000"),
        (single(), {"labels": ["done"]}, "1.300"),
        (single(), {"labels": ["done", "patch"], "event": "push"}, "0.000"),
        (single(), {"labels": ["patch", "waived"]}, "1.000"),
    ],
)
def test_each_adjustment(row, run, priority):
    assert Priorities(CLASSIC, **run).of(Job(row)) == priority


def test_inferencexs_own_files():
    row = multi(model_prefix="dsr1", precision="fp4", framework="dynamo-sglang", node_count=5)
    old, new = (weights_in(shared(f"data/{name}")) for name in ("snapshot", "recipe-format"))
    assert Priorities(old).of(Job(row)) == "4.250"
    assert Priorities(new, labels=["ci-patchwork"]).of(Job(row)) == "2.896"
    assert Priorities(new, criteria=["checklist-complete"]).of(Job(row)) == "3.146"
    assert Priorities(new, criteria=["patchwork"]).of(Job(row)) == "0.000"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {FILE: "version: 1\nbase-score: 1\nadjustments:\n  multinode: 1\n"},
            "yaml:4.*`multi-node`",
        ),
        ({FILE: "version: 1\nbase-score: high\n"}, "yaml:2"),
        ({FILE: "version: 1\nbase-score: .nan\n"}, "yaml:2"),
        ({"infx.yaml": "dispatch: {scheduler: true}"}, "no such file"),
        ({"infx.yaml": "dispatch: {priority-file: typo.yaml}"}, "no such file"),
    ],
)
def test_bad_weights_are_refused(tmp_path, files, message):
    Repository.create(tmp_path, files)
    with pytest.raises(InputError, match=message):
        weights_in(tmp_path)
