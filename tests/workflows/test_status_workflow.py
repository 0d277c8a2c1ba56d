"""From a label to the comment and the statuses, under act."""

from pathlib import Path

from tests.support.act_example import small_change

LABEL = "full-sweep-enabled"
RELEASED = Path(__file__).parent / "released"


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


def test_the_workflows_of_the_first_release_still_go_from_label_to_comment(pipeline):
    released = {f".github/workflows/{path.name}": path.read_text() for path in RELEASED.iterdir()}
    pipeline.repository.commit(released | {".github/workflows/sweep-status.yml": None})
    pipeline.open_pull(7, small_change(pipeline.repository), labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert set(run.jobs.values()) == {"success"}
    assert {"check-changelog", "collect-evals", "compare-results", "sweep-result"} < set(run.jobs)
    assert sum(" | " in name for name in run.jobs) == 3
    assert pipeline.pull_request(7, "opened", target="remind.yml").jobs == {"remind": "success"}
    links, reminder = pipeline.server.bodies(7)
    assert f"/actions/runs/{run.id}" in links
    assert f"`{LABEL}`" in reminder
