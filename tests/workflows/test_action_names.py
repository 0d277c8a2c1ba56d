"""From label to comment, with every action taken from one repository."""

from tests.support.act import Pipeline
from tests.support.act_example import example_repository, small_change

LABEL = "full-sweep-enabled"


def test_a_label_leads_to_the_aggregates_and_the_comment(server, tools, tmp_path):
    repository = example_repository(tmp_path / "origin", "--actions-repo", "team/copy@v2")
    pipeline = Pipeline(repository, server, tools, tmp_path)
    pipeline.open_pull(7, small_change(pipeline.repository), labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert run.code == 0
    assert set(run.jobs.values()) == {"success"}
    assert sorted(row["conc"] for row in run.artifact("results_bmk", "agg_bmk.json")) == [4, 16]
    assert len(run.artifact("eval_results_all", "agg_eval_all.json")) == 1
    assert any(f"runs/{run.id}" in body for body in server.bodies(7))
