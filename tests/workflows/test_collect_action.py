"""The collector's action, under act."""

from tests.workflows.test_result_actions import run_action


def test_the_collector_runs_when_no_job_left_an_artifact(pipeline):
    assert run_action(pipeline, "collect-results").jobs == {"one": "success"}
