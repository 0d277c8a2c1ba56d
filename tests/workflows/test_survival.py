"""Second tries and a push during a sweep, under act.

act knows no concurrency groups, so what GitHub would do with them is played by the test server.
"""

from tests.support.act_example import CHANGELOG, SMALL_CONFIG, small_change
from tests.support.carry_world import LABEL, listed_job
from tests.workflows.test_carry_over import LAUNCHER, gpu_jobs

CONFIG = "configs/small-master.yaml"


def without_evals(repository):
    files = small_change(repository)
    files[CHANGELOG] += "  no-evals: true\n"
    return files


def test_a_retriable_failure_ends_green_with_both_tries_shown(pipeline, tmp_path):
    repository = pipeline.repository
    fails_once = f"""
if mkdir '{tmp_path}'/tried-$CONC 2>/dev/null; then
  echo 'The node went away.' > server.log
  echo '{{"error": {{"retriable": true}}}}' > job_event.json
  exit 1
fi
"""
    repository.commit({LAUNCHER: repository.read(LAUNCHER).replace("\n", fails_once, 1)})
    pipeline.open_pull(7, without_evals(repository), labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert (run.code, set(run.jobs.values())) == (0, {"success"})
    tries = [("| retry |" in name, name.rpartition(" ")[2]) for name in run.jobs if " | " in name]
    assert tries == [(False, "c4"), (True, "c4"), (False, "c16"), (True, "c16")]
    assert len(run.artifact("results_bmk", "agg_bmk.json")) == 2
    first_logs = [path.read_text() for path in run.folder.glob("tried_server_logs_*/server.log")]
    assert first_logs == ["The node went away.\n"] * 2
    assert sum("runs once more" in str(each) for each in run.commands("warning")) == 2


def test_a_push_during_a_sweep_reruns_only_what_it_changed(pipeline):
    pipeline.open_pull(7, without_evals(pipeline.repository), labels=[LABEL])
    first = pipeline.pull_request(7, "labeled", label=LABEL)
    pipeline.routes.runs[first.id] |= {"status": "in_progress", "conclusion": None}
    asked = []

    def listed(request):
        """They are still running when `setup` looks, first to carry and then to hand over."""
        if int(request.params["run_id"]) != first.id:
            return {"jobs": []}
        asked.append(request)
        names = [name for name in first.jobs if " | " in name]
        jobs = [listed_job(n, "cancelled" if n.endswith("c4") else "success", 1) for n in names]
        running = {"status": "in_progress", "conclusion": None, "completed_at": None}
        return {"jobs": [job | running for job in jobs] if len(asked) <= 2 else jobs}

    pipeline.server.route("GET", "actions/runs/{run_id}/jobs", listed)
    pull = pipeline.open_pull(7, {CONFIG: SMALL_CONFIG.replace("[4, ", "[8, ")}, labels=[LABEL])
    own = pipeline.routes.runs[first.id] | {"id": first.id + 1, "head_sha": pull["head"]["sha"]}
    runs = pipeline.routes.runs | {own["id"]: own}
    pipeline.server.route("GET", "actions/runs/{run_id}", lambda r: runs[int(r.params["run_id"])])
    second = pipeline.pull_request(7, "synchronize")

    assert (second.code, gpu_jobs(second)) == (0, {"2 c8": "success"})
    planned = first.artifact("sweep-plan", "jobs.json")
    changed, kept = planned["canary"]["id"], planned["shards"][0]["jobs"][0]["id"]
    assert {f"cancel {changed} of run {first.id}", f"await {kept} of run {first.id}"} <= {
        *second.jobs
    }
    assert sorted(row["conc"] for row in second.artifact("results_bmk", "agg_bmk.json")) == [8, 16]
    (comment,) = pipeline.server.bodies(7)
    assert f"1 from run {first.id}" in comment
