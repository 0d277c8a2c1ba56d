"""examples/shadow/shadow.yml under act."""

from tests.support.act_example import small_change
from tests.support.carry_world import listed_job
from tests.support.commands import ROOT


def test_a_shadow_names_a_difference_and_writes_nothing(pipeline):
    repository, server = pipeline.repository, pipeline.server
    text = (ROOT / "examples/shadow/shadow.yml").read_text()
    repository.commit({".github/workflows/shadow.yml": text})
    head = pipeline.open_pull(7, small_change(repository))["head"]["sha"]
    theirs = pipeline.routes.add_run(5, head, "pull-7", conclusion="failure")
    pipeline.routes.holders[head] = [7]
    jobs = [listed_job("check-changelog", "failure", 1)]
    server.route("GET", "actions/runs/{run_id}/jobs", lambda _: {"jobs": jobs})
    run = pipeline.run(
        "workflow_run", {"action": "completed", "workflow_run": theirs}, "shadow.yml"
    )
    assert (run.jobs, server.writes) == ({"shadow": "failure"}, [])
    assert "No error." in run.summaries
