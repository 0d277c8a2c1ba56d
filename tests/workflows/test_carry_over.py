"""Carry-over and the budget, under act."""

from tests.support.act_example import CHANGELOG, SMALL_CONFIG, posing_as_real, small_change
from tests.support.carry_world import LABEL, listed_job
from tests.workflows.test_reuse_workflows import INGEST, ingest

LAUNCHER, OTHER = "runners/launch_example.sh", "configs/other-master.yaml"
# Only its eval fails: under act, a failure ends every other job that has not finished.
OTHER_CONFIG = SMALL_CONFIG.replace("small:", "other:").replace(
    "2, conc-list: [4, ", "4, conc-list: ["
)
OTHER_ENTRY = """
- config-keys: [other]
  description: [Check the accuracy.]
  pr-link: https://github.com/example/benchmarks/pull/7
"""


def gpu_jobs(run):
    return {name.partition("8k1k TP")[2]: end for name, end in run.jobs.items() if " | " in name}


def list_jobs_with_times(pipeline):
    def listed(request):
        run = pipeline.runs[int(request.params["run_id"])]
        return {"jobs": [listed_job(name, end, 1000 - run.id) for name, end in run.jobs.items()]}

    pipeline.server.route("GET", "actions/runs/{run_id}/jobs", listed)


def test_a_push_that_mends_one_config_runs_only_its_jobs_and_the_merge_ingests_all(pipeline):
    repository, server, sent = pipeline.repository, pipeline.server, []
    fails = "\nif [[ $IMAGE == *broken* && $EVAL_ONLY == true ]]; then exit 1; fi\n"
    repository.commit(
        {"infx.yaml": repository.read("infx.yaml") + INGEST}
        | {LAUNCHER: repository.read(LAUNCHER).replace("\n", fails, 1)}
        | posing_as_real(repository)
    )
    server.route("POST", "dispatches", lambda request: sent.append(request.body) or {})
    server.permissions["maintainer"] = ("write", "maintain")
    list_jobs_with_times(pipeline)

    files = small_change(repository) | {OTHER: OTHER_CONFIG.replace("v0.20.0", "v0.20.0-broken")}
    files[CHANGELOG] += "  no-evals: true\n" + OTHER_ENTRY
    pipeline.open_pull(7, files, labels=[LABEL])
    first = pipeline.pull_request(7, "labeled", label=LABEL)
    passed = dict.fromkeys(["2 c4", "2 c16", "4 c16"], "success")
    assert gpu_jobs(first) == passed | {"4 c16 eval": "failure"}

    pipeline.open_pull(7, {OTHER: OTHER_CONFIG}, labels=[LABEL])
    second = pipeline.pull_request(7, "synchronize")
    assert second.code == 0
    assert gpu_jobs(second) == {"4 c16": "success", "4 c16 eval": "success"}
    assert f"2 from run {first.id}" in second.summaries
    (comment,) = server.bodies(7)
    assert "That saves 4.0 GPU" in comment.replace("\\", "")
    (page,) = (second.folder / "sweep-report").glob("*.html")
    assert page.read_text().count(f"was measured in run {first.id}") == 2
    assert len(second.artifact("results_bmk", "agg_bmk.json")) == 3
    assert len(second.artifact("eval_results_all", "agg_eval_all.json")) == 1
    results = [name for name in second.artifacts if name.startswith("bmk_") and "tp2" in name]
    assert len(results) == 2
    for name in results:
        log = f"server_logs_{name.removeprefix('bmk_')}/server.log"
        assert (second.folder / log).read_text() == (first.folder / log).read_text()

    pipeline.open_pull(7, {OTHER: f"# No job reads this.\n{OTHER_CONFIG}"}, labels=[LABEL])
    third = pipeline.pull_request(7, "synchronize")
    assert (third.code, gpu_jobs(third)) == (0, {})
    assert set(third.artifacts) == {a for a in second.artifacts if not a.startswith("receipt_")}
    assert sum(name.startswith("eval_server_logs_") for name in third.artifacts) == 1
    assert f"2 from run {first.id}" in third.summaries
    assert f"2 from run {second.id}" in third.summaries

    server.add_comment(7, "/reuse-sweep-run", "maintainer")
    merged = pipeline.push(pipeline.merge(7))
    assert (merged.code, gpu_jobs(merged)) == (0, {})
    assert sent == [ingest(third, merged)]


def test_a_sweep_over_the_budget_waits_for_a_maintainers_label(pipeline, statuses):
    repository = pipeline.repository
    repository.commit(
        {"infx.yaml": repository.read("infx.yaml") + "cost: {budget-gpu-hours: 0.1}\n"}
    )
    pipeline.open_pull(7, small_change(repository), labels=[LABEL])
    held = pipeline.pull_request(7, "labeled", label=LABEL)
    assert held.jobs == {"setup": "failure"}
    statuses.announce(held)
    assert statuses.of_head()["state"] == "pending"
    assert "budget-approved" in statuses.of_head()["description"]

    pipeline.server.permissions["maintainer"] = ("write", "maintain")
    pipeline.server.record_label(7, "budget-approved", "maintainer")
    pipeline.open_pull(7, {"notes.md": "Approved.\n"}, labels=[LABEL, "budget-approved"])
    approved = pipeline.pull_request(7, "labeled", label="budget-approved")
    assert (approved.code, len(gpu_jobs(approved))) == (0, 3)
