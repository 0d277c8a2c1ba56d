"""The manual entry, the fork dispatch and the reminder, under act."""

from tests.support.act_example import small_change
from tests.support.github_server import Reply

LABEL = "full-sweep-enabled"


def gpu_jobs(run):
    return sorted(name.partition(" | ")[2] for name in run.jobs if " | " in name)


def test_matrix_arguments_run_each_row_and_its_eval(pipeline):
    arguments = "test-config --config-keys 'wren-fp8-h200-vllm' --seq-lens 8k1k --conc 32"
    inputs = {"matrix-arguments": arguments, "canary": "true"}
    run = pipeline.run("workflow_dispatch", {"inputs": inputs}, "e2e-tests.yml")
    assert set(run.jobs.values()) == {"success"}
    point = "wren fp8 h200 vllm 8k1k TP8 c32"
    assert gpu_jobs(run) == [point, f"{point} eval"]
    assert f"sweep / canary / p1.000 | {point}" in run.jobs
    assert "sweep / sweep-result" in run.jobs
    assert {"results_bmk", "eval_results_all"} < set(run.artifacts)
    assert pipeline.server.writes == []


def test_a_maintainers_label_sweeps_that_exact_commit_of_a_fork(pipeline):
    server, sent = pipeline.server, []
    listed = {"id": 55, "html_url": "https://example.invalid/runs/55"}

    def runs(_request):
        titles = [f"e2e Test - {body['inputs']['test-name']}" for body in sent]
        return {"workflow_runs": [listed | {"display_title": title} for title in titles]}

    workflow = "actions/workflows/{workflow_id}"
    server.route("GET", f"{workflow}/runs", runs)
    server.route("POST", f"{workflow}/dispatches", lambda r: sent.append(r.body) or Reply(204))
    server.permissions["maintainer"] = ("write", "maintain")
    # The fork's own settings and workflow must count for nothing in the privileged job.
    hostile = {
        "infx.yaml": pipeline.repository.read("infx.yaml") + "gate:\n  skip-marker: x\n",
        ".github/workflows/sweep-fork.yml": "broken",
    }
    files = small_change(pipeline.repository) | hostile
    approved = pipeline.open_pull(7, files, labels=[LABEL], fork="someone/benchmarks")

    asked = pipeline.pull_request(7, "labeled", label=LABEL, target="sweep-fork.yml")
    assert asked.jobs == {"dispatch": "success"}
    assert listed["html_url"] in server.bodies(7)[0]

    pipeline.open_pull(7, {"runners/launch_example.sh": "exit 1\n"}, fork="someone/benchmarks")
    (body,) = sent
    run = pipeline.run(
        "workflow_dispatch", {"inputs": body["inputs"]}, "e2e-tests.yml", body["ref"]
    )
    assert set(run.jobs.values()) == {"success"}
    assert len(gpu_jobs(run)) == 3
    decision = run.artifact("sweep-plan", "decision.json")
    assert (decision["pr-number"], decision["canary"]) == (7, True)
    assert decision["head-sha"] == approved["head"]["sha"]
    assert decision["checkout-sha"] == approved["merge_commit_sha"]
    assert f"/actions/runs/{run.id}" in server.bodies(7)[1]


def test_the_reminder_is_posted_once_from_the_base_branch(pipeline):
    pipeline.open_pull(7, {".github/contributor-reminder.md": "From the fork"}, fork="a/b")
    for action in ("opened", "synchronize"):
        assert pipeline.pull_request(7, action, target="remind.yml").jobs == {"remind": "success"}
    (body,) = pipeline.server.bodies(7)
    assert "`full-sweep-fail-fast`" in body
    assert "From the fork" not in body
