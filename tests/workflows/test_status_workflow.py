"""From a label to the comment and the statuses, under act."""

from tests.support.act_example import posing_as_real, small_change, with_entry
from tests.support.reuse_world import comment_payload

LABEL = "full-sweep-enabled"


def test_a_label_ends_in_a_comment_and_a_status_that_an_unrelated_label_leaves(pipeline, statuses):
    files = small_change(pipeline.repository) | {".github/contributor-reminder.md": "Not main's"}
    pull = pipeline.open_pull(7, files, labels=[LABEL])
    sweep = pipeline.pull_request(7, "labeled", label=LABEL)
    hosted = [name.partition(" / ")[0] for name in sweep.jobs if " | " not in name]
    assert (sweep.code, len(hosted), len(sweep.jobs)) == (0, 6, 9)
    assert statuses.announce(sweep).jobs == {"status": "success"}
    passed = statuses.of_head()
    assert (passed["state"], passed["target_url"].split("/")[-1]) == ("success", str(sweep.id))

    pull["labels"].append({"name": "documentation"})
    statuses.announce(pipeline.pull_request(7, "labeled", label="documentation"))
    assert statuses.of_head() == passed
    links, reminder = pipeline.server.bodies(7)
    assert f"/actions/runs/{sweep.id}" in links
    assert f"`{LABEL}`" in reminder


def test_a_slower_change_is_named_in_the_comment_and_fails_the_gate(pipeline, statuses):
    repository, script = pipeline.repository, "runners/example_results.py"
    gate = repository.read("infx.yaml") + "\ncompare: {fail-on-regression: true}\n"
    repository.commit(posing_as_real(repository) | {"infx.yaml": gate})
    pipeline.open_pull(6, small_change(repository, number=6))
    pipeline.server.route("GET", "", lambda _: {"default_branch": "main"})
    merged = pipeline.push(pipeline.merge(6))
    ended = {"action": "completed", "workflow_run": pipeline.routes.runs[merged.id]}
    assert merged.code == pipeline.run("workflow_run", ended, "sweep-status.yml").code == 0

    slower = repository.read(script).replace(
        "e2el = ttft + tpot * osl", "e2el = 1.25 * (ttft + tpot * osl)"
    )
    pull = pipeline.open_pull(7, {script: slower} | with_entry(repository, "small"), labels=[LABEL])
    sweep = pipeline.pull_request(7, "labeled", label=LABEL)
    assert sweep.code == 0
    (comment,) = pipeline.server.bodies(7)
    assert "### ❌ It got worse" in comment
    assert "| wren / 8k1k / h200 vllm / fp8 | Total throughput -20.0%" in comment
    statuses.announce(sweep)
    assert statuses.of_head()["state"] == "failure"

    pipeline.server.permissions["maintainer"] = ("write", "maintain")
    accept = pipeline.server.add_comment(
        7, f"/accept-regression {pull['head']['sha']}", "maintainer"
    )
    assert pipeline.run("issue_comment", comment_payload(7, accept), "sweep-status.yml").code == 0
    assert statuses.of_head()["state"] == "success"
