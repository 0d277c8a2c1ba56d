"""Events in seeded random order, against a model of how GitHub picks a required check."""

import random

import pytest

from tests.support.commands import ROOT
from tests.support.released import RELEASED
from tests.support.status_model import LABELS, STATES, Model

LABEL = "full-sweep-enabled"
SEEDS, STEPS = 30, 30


@pytest.fixture(scope="module")
def workflows(parser):
    folder = ROOT / ".github/workflows"
    return [parser.read(folder / name) for name in ("run-sweep.yml", "sweep-status.yml")]


def act_once(model, chance):
    unfinished = [run for run in model.runs if run.status == "in_progress"]
    finished = [run for run in model.runs if run.status == "completed"]
    kinds = ["push", "label", "label", "unrelated", "twins", "title", "base", "comment"]
    kinds += ["finish", "finish", "finish", "cancel"] if unfinished else []
    kinds += ["again", "again"] if finished else []
    match chance.choice(kinds):
        case "push":
            model.start(model.push())
        case "label":
            model.start(model.toggle(chance.choice([LABEL, LABEL, "all-evals", "sweep-enabled"])))
        case "unrelated":
            model.start(model.toggle("documentation"))
        case "twins":
            # Each event of the pair may or may not show the other's label.
            first, second = model.toggle("all-evals"), model.toggle(LABEL)
            if chance.random() < 0.7:
                first["pull_request"] = second["pull_request"]
            model.start(first, second, reverse=chance.random() < 0.5)
        case "title":
            model.start(model.event("edited", changes={"title": {"from": "Old"}}))
        case "base":
            model.start(model.event("edited", changes={"base": {"ref": {"from": "other"}}}))
        case "comment":
            model.toggle_request()
        case "finish":
            run = chance.choice(unfinished)
            fails = run.decision.refused or chance.random() < 0.4
            model.end(run, "failure" if fails else "success")
        case "cancel":
            model.end(chance.choice(unfinished), "cancelled")
        case "again":
            model.run_again(chance.choice(finished[-4:]))


def due_state(model):
    """From the events themselves, which the status job never sees."""
    labels = [label["name"] for label in model.pull["labels"]]
    if len(LABELS.primaries(labels)) > 1:
        return "failure"
    deciding = [run for run in model.runs if not run.decision.ignored]
    newest = deciding[-1]
    twins = [
        run
        for run in reversed(deciding)
        if run.moment == newest.moment and run.decision.labels == newest.decision.labels
    ]
    run = next((twin for twin in twins if twin.conclusion != "cancelled"), newest)
    if run.status == "completed" and model.comments:
        return "success" if model.can_reuse() else "failure"
    return STATES[run.conclusion]


def play(model, seed):
    """Yields whenever GitHub has no status job left to run."""
    chance = random.Random(seed)

    def run_waiting_jobs():
        while model.waiting:
            model.run_status_job(chance.randrange(len(model.waiting)))

    def overtake():
        # More happens, and its jobs finish, before this job writes what it has read.
        if chance.random() < 0.1:
            act_once(model, chance)
            run_waiting_jobs()

    model.before_write = overtake
    model.start(model.event("opened"))
    for _ in range(STEPS):
        act_once(model, chance)
        if chance.random() < 0.7:
            run_waiting_jobs()
            yield


def test_the_status_is_always_that_of_the_newest_deciding_run(parser, workflows):
    seen = set()
    for seed in range(SEEDS):
        model = Model(parser, *workflows)
        for _ in play(model, seed):
            # GitHub announces a run that is tried again only once its turn has come.
            if any(run.status == "pending" for run in model.runs):
                continue
            assert model.required_check() == due_state(model), (seed, model.runs)
            seen.add(model.required_check())
    assert seen == {"pending", "success", "failure", "error"}


def test_an_old_run_that_is_tried_again_does_not_cancel_the_sweep(parser, workflows):
    model = Model(parser, *workflows)
    model.start(model.event("opened"))
    model.start(model.toggle(LABEL))
    model.run_again(model.runs[0])
    assert [run.status for run in model.runs] == ["pending", "in_progress"]


def test_in_the_model_an_unrelated_label_strands_a_jobs_check(parser):
    """The released workflow had such a job, and users report this of GitHub."""
    model = Model(parser, parser.read(RELEASED / "repository/.github/workflows/run-sweep.yml"))
    model.start(model.toggle(LABEL))
    model.end(model.runs[0], "success")
    assert model.required_check() == "success"
    model.start(model.toggle("documentation"))
    model.end(model.runs[1], "success")
    assert model.required_check() == "expected"
