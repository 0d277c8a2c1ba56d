"""From label to comment, however a repository's workflows name our actions."""

import pytest

from tests.support.act import Pipeline
from tests.support.act_example import example_repository, small_change
from tests.support.released import released_repository

LABEL = "full-sweep-enabled"


def with_one_actions_repository(root):
    return example_repository(root, "--actions-repo", "team/copy@v2")


@pytest.mark.parametrize("start", [with_one_actions_repository, released_repository])
def test_a_label_leads_to_the_aggregates_and_the_comment(start, server, tools, tmp_path):
    pipeline = Pipeline(start(tmp_path / "origin"), server, tools, tmp_path)
    pipeline.open_pull(7, small_change(pipeline.repository), labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert run.code == 0
    assert set(run.jobs.values()) == {"success"}
    assert sorted(row["conc"] for row in run.artifact("results_bmk", "agg_bmk.json")) == [4, 16]
    assert len(run.artifact("eval_results_all", "agg_eval_all.json")) == 1
    assert any(f"runs/{run.id}" in body for body in server.bodies(7))
