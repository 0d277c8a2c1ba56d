"""From a label to the comment and the statuses, under act."""

from tests.support.act import Pipeline
from tests.support.act_example import small_change
from tests.support.released import released_repository
from tests.support.signoff_routes import SignoffRoutes

LABEL = "full-sweep-enabled"


def test_a_label_ends_in_a_comment_and_a_status_that_an_unrelated_label_leaves(pipeline, statuses):
    files = small_change(pipeline.repository) | {".github/contributor-reminder.md": "Not main's"}
    pull = pipeline.open_pull(7, files, labels=[LABEL])
    sweep = pipeline.pull_request(7, "labeled", label=LABEL)
    hosted = [name.partition(" / ")[0] for name in sweep.jobs if " | " not in name]
    assert (sweep.code, len(hosted), len(sweep.jobs)) == (0, 5, 8)
    assert statuses.announce(sweep).jobs == {"status": "success"}
    passed = statuses.of_head()
    assert (passed["state"], passed["target_url"].split("/")[-1]) == ("success", str(sweep.id))
    assert statuses.of_head("codeowner-signoff-verify")["state"] == "success"

    pull["labels"].append({"name": "documentation"})
    statuses.announce(pipeline.pull_request(7, "labeled", label="documentation"))
    assert statuses.of_head() == passed
    links, reminder = pipeline.server.bodies(7)
    assert f"/actions/runs/{sweep.id}" in links
    assert f"`{LABEL}`" in reminder


def test_the_first_releases_workflows_still_use_pull_request_target(server, tools, tmp_path):
    pipeline = Pipeline(released_repository(tmp_path / "origin"), server, tools, tmp_path)
    routes = SignoffRoutes(server)
    pull = pipeline.open_pull(7, small_change(pipeline.repository))
    for workflow in ("remind.yml", "signoff.yml"):
        assert pipeline.pull_request(7, "opened", target=workflow).code == 0
    assert f"`{LABEL}`" in server.bodies(7)[0]
    assert routes.states(pull["head"]["sha"]) == ["success"]
