"""The manual entry and the sweep of a fork, under act."""

from tests.support.act_example import small_change
from tests.support.github_server import Reply
from tests.support.reuse_world import comment_payload


def gpu_jobs(run):
    return sorted(name.partition(" | ")[2] for name in run.jobs if " | " in name)


def test_matrix_arguments_run_each_row_and_its_eval(pipeline):
    arguments = "test-config --config-keys 'wren-fp8-h200-vllm' --seq-lens 8k1k --conc 32"
    inputs = {"matrix-arguments": arguments, "canary": "true"}
    run = pipeline.run("workflow_dispatch", {"inputs": inputs}, "e2e-tests.yml")
    assert set(run.jobs.values()) == {"success"}
    point = "wren fp8 h200 vllm 8k1k TP8 c32"
    assert gpu_jobs(run) == [point, f"{point} eval"]
    assert f"canary / p1.000 | {point}" in run.jobs
    assert {"results_bmk", "eval_results_all"} < set(run.artifacts)
    assert pipeline.server.writes == []


def test_a_maintainers_comment_sweeps_that_exact_commit_of_a_fork(pipeline, statuses):
    server, routes, sent = pipeline.server, pipeline.routes, []

    def dispatch(request):
        sent.append(request.body)
        if request.params["workflow_id"] == "e2e-tests.yml":
            title = f"e2e Test - {request.body['inputs']['test-name']}"
            fields = {"event": "workflow_dispatch", "path": ".github/workflows/e2e-tests.yml"}
            routes.add_run(55, "a" * 40, "main", display_title=title, status="queued", **fields)
        return Reply(204)

    server.route("POST", "actions/workflows/{workflow_id}/dispatches", dispatch)
    server.permissions["maintainer"] = ("write", "maintain")
    # The fork's own settings and workflow must count for nothing in the privileged job.
    hostile = {
        "infx.yaml": pipeline.repository.read("infx.yaml") + "reuse:\n  workflow: x.yml\n",
        ".github/workflows/sweep-status.yml": "broken",
    }
    files = small_change(pipeline.repository) | hostile
    approved = pipeline.open_pull(7, files, fork="someone/benchmarks")

    comment = server.add_comment(7, f"/sweep {approved['head']['sha']}", "maintainer")
    asked = pipeline.run("issue_comment", comment_payload(7, comment), "sweep-status.yml")
    assert asked.jobs == {"answer": "success", "dispatch": "success"}
    assert routes.runs[55]["html_url"] in server.bodies(7)[1]
    assert statuses.of_head()["state"] == "pending"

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
    assert f"/actions/runs/{run.id}" in server.bodies(7)[2]
    assert sent[1] == {"ref": "main", "inputs": {"run-id": str(run.id)}}

    server.pulls[7] = approved
    routes.runs[run.id]["display_title"] = routes.runs.pop(55)["display_title"]
    pipeline.run("workflow_dispatch", {"inputs": sent[1]["inputs"]}, "sweep-status.yml")
    assert statuses.of_head()["description"] == f"Run {run.id} passed."
