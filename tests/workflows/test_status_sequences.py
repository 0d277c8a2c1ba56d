"""Events in seeded random order, against a model of how GitHub picks a required check."""

import random

import pytest

from tests.support.commands import ROOT
from tests.support.released import RELEASED
from tests.support.status_model import LABELS, STATES, Model

LABEL = "full-sweep-enabled"
SWEEP_LABELS = [LABEL, LABEL, LABEL, "sweep-enabled", "all-evals", "evals-only", "agentx-fast"]
ACCEPTS = {"slower": "/accept-regression", "failed": "/accept-failure"}
SEEDS, STEPS = 40, 40


@pytest.fixture(scope="module")
def workflows(parser):
    folder = ROOT / ".github/workflows"
    return [parser.read(folder / name) for name in ("run-sweep.yml", "sweep-status.yml")]


def end_run(model, run, ending, chance):
    result = chance.choice(["passed", "passed", "slower", "failed"])
    # A job may fail before its run is cancelled.
    if run.decision.sweep and (ending == "finish" or result == "failed"):
        model.measure(run, result)
    # With no sweep, it is the checks that fail.
    fails = run.decision.refused or result == "failed"
    model.end(run, "cancelled" if ending == "cancel" else "failure" if fails else "success")


def act_once(model, chance):
    unfinished = [run for run in model.runs if run.status == "in_progress"]
    finished = [run for run in model.runs if run.status == "completed"]
    kinds = ["label"] * 4 + ["push", "unrelated", "twins", "title", "base", "comment", "accept"]
    kinds += ["finish"] * 12 + ["cancel"] * 2 if unfinished else []
    kinds += ["again", "again"] if finished else []
    match chance.choice(kinds):
        case "push":
            model.start(model.push())
        case "label":
            model.start(model.toggle(chance.choice(SWEEP_LABELS)))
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
        case "finish" | "cancel" as ending:
            end_run(model, chance.choice(unfinished), ending, chance)
        case "accept":
            model.accept(chance.choice(list(ACCEPTS.values())))
        case "again":
            model.run_again(chance.choice(finished[-4:]))


def points_of(run):
    kind = run.decision.kind
    concurrencies = [] if kind.evals_only else [4] if kind.trim_conc else [4, 64]
    seconds = [20] if kind.agentx_fast else [20, 60]
    evals = ["one eval", "the other evals"] if kind.all_evals else ["one eval"]
    return {(conc, time) for conc in concurrencies for time in seconds} | set(evals)


def open_faults(model):
    """The head's bad results that nobody has accepted, and no later pass has measured again."""
    head, faults = model.pull["head"]["sha"], []
    for run, result in model.results:
        if run.decision.head_sha != head:
            continue
        # A run that is tried again measures its own points again.
        faults = [fault for fault in faults if fault[0] is not run]
        if result != "failed":
            faults = [fault for fault in faults if not points_of(fault[0]) <= points_of(run)]
        if result != "passed" and f"{ACCEPTS[result]} {head}" not in model.accepted:
            faults.append((run, result))
    return faults


def due_state(model):
    """Were nothing else known of the commit. From the events, which the status job never sees."""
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
    is_accepted = f"/accept-failure {run.decision.head_sha}" in model.accepted
    if run.conclusion == "failure" and run.jobs != "none" and is_accepted:
        return "success"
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


def test_the_newest_run_decides_and_no_bad_result_is_forgotten(parser, workflows):
    seen, remembered = set(), set()
    for seed in range(SEEDS):
        model = Model(parser, *workflows)
        for _ in play(model, seed):
            # GitHub announces a run that is tried again only once its turn has come.
            if any(run.status == "pending" for run in model.runs):
                continue
            state, due, faults = model.required_check(), due_state(model), open_faults(model)
            seen.add(state)
            if due == "success" and faults:
                assert state == "failure", (seed, faults, model.runs)
                remembered |= {(result, run.conclusion) for run, result in faults}
            elif due == "success" and state == "failure":
                # Only a newer run clears a bad result, and only one of at least its kind.
                head = model.pull["head"]["sha"]
                results = {result for run, result in model.results if run.decision.head_sha == head}
                assert results - {"passed"}, (seed, model.runs)
            else:
                assert state == due, (seed, model.runs)
    assert seen == {"pending", "success", "failure", "error"}
    assert remembered >= {("failed", "failure"), ("failed", "cancelled"), ("slower", "success")}


def test_a_drafts_run_does_not_decide_once_the_pull_request_is_ready(parser, workflows):
    model = Model(parser, *workflows)
    model.toggle_draft()
    model.start(model.toggle(LABEL))
    model.end(model.runs[0], "success")
    model.run_status_job()
    assert model.required_check() == "success"
    # GitHub starts no run for this, as when the pull request has conflicts.
    model.toggle_draft()
    model.run_status_job()
    assert model.required_check() == "pending"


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
