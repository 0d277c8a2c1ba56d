"""A failed sweep stays red until its points are measured again, or a maintainer accepts it."""

import pytest

from tests.pulls.status.test_status import FORK, GPU_JOB, LABEL, StatusWorld
from tests.support.carry_world import listed_job
from tests.support.github_server import GitHubServer

RED, GREEN = ("failure", "earlier-failure"), ("success", "run-passed")


@pytest.fixture
def world(tmp_path):
    with GitHubServer() as server:
        yield StatusWorld(server, tmp_path)


def test_no_label_and_no_lighter_sweep_clears_a_failure(world):
    world.relabel(100, LABEL, "all-evals", conclusion="failure")
    lighter = [
        [],
        [LABEL],
        ["sweep-enabled", "all-evals"],
        [LABEL, "all-evals", "evals-only"],
        [LABEL, "all-evals", "agentx-fast"],
    ]
    for run_id, labels in enumerate(lighter, 101):
        assert world.verdict(world.after(world.relabel(run_id, *labels))) == RED, labels
    whole = world.relabel(110, "full-sweep-fail-fast", "all-evals")
    assert world.verdict(world.after(whole)) == GREEN
    assert world.verdict(world.after(world.relabel(111))) == GREEN


def test_a_heavier_sweep_clears_a_failure_only_if_it_ran_jobs_and_passed(world):
    world.relabel(100, "sweep-enabled", conclusion="failure")
    world.relabel(101, LABEL, conclusion="cancelled")
    world.relabel(102, LABEL)
    world.jobs[102] = [listed_job("setup", "success", 1)]
    assert world.verdict(world.after(world.relabel(103))) == RED
    assert world.verdict(world.after(world.relabel(104, LABEL))) == GREEN


@pytest.mark.parametrize(
    ("conclusion", "attempts", "verdict"),
    [
        ("failure", [], GREEN),  # The checks failed, and they run again.
        ("failure", ["success"], RED),
        ("cancelled", ["cancelled"], GREEN),
        ("cancelled", ["failure", "cancelled"], RED),
        ("cancelled", ["timed_out"], RED),
        ("cancelled", ["failure", "success"], GREEN),
    ],
)
def test_a_run_is_remembered_by_what_its_jobs_came_to(world, conclusion, attempts, verdict):
    world.labelled_run(100, conclusion=conclusion)
    world.jobs[100] = [listed_job("setup", "success", 9)] + [
        listed_job(GPU_JOB, end, 5 - number) | {"run_attempt": number}
        for number, end in enumerate(attempts, 1)
    ]
    assert world.verdict(world.after(world.relabel(101))) == verdict


@pytest.mark.parametrize("conclusion", ["failure", "cancelled"])
def test_an_old_run_that_fails_when_tried_again_has_the_last_word(world, conclusion):
    world.labelled_run(100, conclusion=conclusion, run_attempt=2, updated_at="2026-01-03T00:00:00Z")
    world.jobs[100] = [listed_job(GPU_JOB, "failure", 1)]
    passed = world.labelled_run(101, updated_at="2026-01-02T00:00:00Z")
    assert world.verdict(world.after(passed)) == RED


def test_a_new_pull_request_with_the_same_commit_keeps_its_failure(world):
    title = f"#6 labeled {LABEL} | labels: {LABEL}"
    world.routes.add_run(100, world.head, "older", conclusion="failure", display_title=title)
    assert world.verdict(world.after(world.relabel(101))) == RED
    world.push({"notes.md": "Mended.\n"})
    assert world.verdict(world.after(world.relabel(102))) == GREEN


def test_a_forks_failure_outlasts_a_lighter_approved_sweep(world):
    world.pull["head"]["repo"] = FORK
    world.approved_run(100, conclusion="failure")
    lighter = world.approved_run(101, artifacts=world.artifacts(evals_only=True))
    assert world.verdict(world.after(lighter)) == RED
    # Nor does the full sweep of another commit whose id starts alike clear it.
    other = world.artifacts()
    other["sweep-plan"]["decision.json"]["head-sha"] = world.head[:12] + "0" * 28
    world.approved_run(102, artifacts=other)
    lighter = world.approved_run(103, artifacts=world.artifacts(evals_only=True))
    assert world.verdict(world.after(lighter)) == RED
    assert world.verdict(world.after(world.approved_run(104, artifacts=world.artifacts()))) == GREEN


def test_a_failed_run_with_no_record_of_its_event_is_remembered(world):
    world.labelled_run(100, conclusion="failure", display_title="A change")
    assert world.verdict(world.after(world.relabel(101))) == RED


def test_a_pin_does_not_accept_the_failure_of_a_run_that_has_not_ended(world):
    world.labelled_run(100, status="in_progress", conclusion=None)
    world.jobs[100] = [listed_job(GPU_JOB, "failure", 1)]
    world.relabel(101, "sweep-enabled", artifacts=world.artifacts(trim_conc=True))
    assert world.verdict(world.after_comment(world.ask("/use 101"))) == RED


def test_reuse_passes_over_a_failure_only_by_a_pin_that_came_after_it(world):
    world.labelled_run(100)
    failed = world.labelled_run(101, conclusion="failure", updated_at="2026-01-01T00:00:01Z")
    assert world.verdict(world.after_comment(world.ask())) == RED
    assert world.verdict(world.after_comment(world.ask("/use 100"))) == ("success", "reused")
    failed["updated_at"] = "2026-02-01T00:00:00Z"
    assert world.verdict(world.after(failed)) == RED


def test_a_maintainer_can_accept_a_failed_sweep_but_not_failed_checks(world):
    failed = world.labelled_run(100, conclusion="failure")
    other = world.after_comment(world.ask(f"/accept-regression {world.head}"))
    assert world.verdict(other) == ("failure", "run-failed")
    accepted = world.after_comment(world.ask(f"/accept-failure {world.head} The node is down."))
    assert world.verdict(accepted) == ("success", "failure-accepted")
    assert world.verdict(world.after(world.relabel(101))) == GREEN
    world.label(LABEL)
    world.jobs[100] = []
    assert world.verdict(world.after(failed)) == ("failure", "run-failed")
