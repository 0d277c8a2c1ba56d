import json
import random
import re
from collections import Counter

import pytest

from infx_actions.core.errors import InfxError
from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.canary import choose_canary
from infx_actions.jobs.dispatch.manual import as_planned
from infx_actions.jobs.dispatch.names import result_name
from infx_actions.jobs.dispatch.priority import EQUAL_WEIGHTS, Priorities
from infx_actions.jobs.dispatch.schedule import schedule, workflow_outputs
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import assemble
from infx_actions.planning.rows import digest
from tests.jobs.dispatch.rows import AGENTIC, EVAL, multi, single, video
from tests.support.commands import infx, shared
from tests.support.repository import Repository

SWEEP = Decision(True, "Why not.", SweepKind(canary=True), pr_number=7)
EQUAL = Priorities(EQUAL_WEIGHTS)
METADATA = {"base_ref": "a", "head_ref": "b", "entries": []}


def scheduled(rows, priorities=EQUAL, run="1:1", profile="", **settings):
    written = {key.replace("_", "-"): value for key, value in settings.items()}
    return schedule(
        [*map(Job, rows)], SWEEP, priorities, Settings({"dispatch": written}, profile=profile), run
    )


def outputs_of(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


def assert_fits_github(rows, written):
    jobs = [*filter(None, [written["canary"]]), *(j for s in written["shards"] for j in s["jobs"])]
    assert Counter(digest(job["row"]) for job in jobs) == Counter(map(digest, rows))
    assert all(1 <= len(shard["jobs"]) <= 256 for shard in written["shards"])
    assert len({shard["id"] for shard in written["shards"]}) == len(written["shards"])
    for key in ("id", "name", "queue-token"):
        assert len({job[key] for job in jobs}) == len(rows)
    names = [result_name(Job(job["row"]), "mi355x-amds_04", job["id"]) for job in jobs]
    assert len(set(names)) == len(rows)
    assert all(re.fullmatch(r"[\w.-]{1,120}", name, re.ASCII) for name in names)


@pytest.mark.parametrize(
    ("rows", "index"),
    [
        ([single(8), single(4), single(4)], 1),
        ([single(4), single(4, isl=1024)], 1),
        ([single(1, run_eval=True), single(8)], 1),
        ([single(4), single(1, AGENTIC)], 1),
        ([single(1, AGENTIC), single(1)], 1),
        ([single(4), video(2, 8)], 1),
        ([multi(1, scenario=AGENTIC), single(64)], 1),
        ([multi(1), multi(8, scenario=AGENTIC), multi(2, scenario=AGENTIC)], 2),
        ([single(1, isl=128), single(64)], 1),
        ([multi(1), single(4, isl=128)], 1),
        ([multi(1), single(4) | EVAL], None),
        ([], None),
    ],
)
def test_the_canary(rows, index):
    assert choose_canary([*map(Job, rows)]) == index


def test_matrices_keep_inferencex_prefixes():
    agentic = [single(1, AGENTIC), multi(scenario=AGENTIC)]
    rows = [single(), single(isl=1024), multi(), multi(isl=1024), *agentic, video(), single(osl=9)]
    rows += [row | EVAL for row in (single(), multi(), *agentic)]
    shards = schedule([*map(Job, rows)], Decision(True, ""), EQUAL, Settings(), "").shards
    assert [shard.name for shard in shards] == [
        *("single-node 8k1k", "single-node 1k1k", "multi-node 8k1k", "multi-node 1k1k"),
        *("agentic", "multi-node agentic", "video", "single-node 8192_9"),
        *("eval", "multi-node eval", "agentic eval", "multi-node agentic eval"),
    ]
    assert [shard.stage for shard in shards] == ["benchmarks"] * 8 + ["evals"] * 4


def test_a_lone_canary_leaves_no_empty_matrix():
    outputs = workflow_outputs(scheduled([single()]))
    assert (outputs["benchmarks"], outputs["evals"], outputs["jobs"]) == (None, None, 1)
    assert outputs["canary"]["name"] == "canary / p1.000 | wren fp8 h200 vllm 8k1k TP4 c4"


@pytest.mark.parametrize("count", [2, 257, 258, 900])
def test_random_plans_fit_and_lose_nothing(count):
    rng = random.Random(count)
    shapes = (
        [single, multi, video, lambda c, **f: single(c, **f) | EVAL] if count > 300 else [single]
    )
    names = ["wren", "鹪鹩/" * 90, 'a"b\n::error::', "../x"]
    rows = [rng.choice(shapes)(rng.randint(1, 9), exp_name=rng.choice(names)) for _ in range(count)]
    assert_fits_github(rows, scheduled(rows).to_json())


def test_far_too_many_jobs_are_refused_before_any_is_scheduled():
    with pytest.raises(InfxError, match="391 matrices"):
        # Scheduling one would fail on the priorities.
        schedule([Job(single())] * 100_000, Decision(True, ""), None, Settings(), "")


def test_more_matrices_than_a_run_holds_are_refused():
    with pytest.raises(InfxError, match="257 matrices"):
        scheduled([multi(osl=osl) for osl in range(1, 258)])


def test_runner_labels():
    weights = {"base-score": 2, "labels": {"skip-queue": {"name": "skip_queue"}}}
    job = scheduled([single()], Priorities(weights, labels=["skip_queue"]), scheduler=True).canary
    queued = [f"ci-job-2.000-{job.queue_token}", "ci-attempt-{0}", "ci-skip-queue-pr-7"]
    assert job.runs_on == ["self-hosted", "h200", *queued]
    assert scheduled([single()], run="1:2").canary.queue_token != job.queue_token
    assert scheduled([single()]).canary.runs_on == ["h200"]
    assert scheduled([single()], runs_on=["x"], scheduler=True).canary.runs_on == ["x"]
    with pytest.raises(InfxError, match="runner label"):
        scheduled([single(runner="{1}\n")])


def test_result_names_are_inferencexs_with_an_id():
    assert result_name(Job(single()), "h200_01", "0a") == (
        "wren_8k1k_fp8_vllm_tp4-pp1-dcp1-pcp1-ep1-dpafalse_disagg-false_spec-none_conc4_h200_01_0a"
    )
    assert result_name(Job(multi(4, 8)), "gb_1", "0a", attempt=2) == (
        "wren_8k1k_fp8_vllm_prefill-tp4-pp1-dcp1-pcp1-ep1-dpfalse-nw2_decode-tp8-pp1-dcp1-pcp1-ep8-"
        "dptrue-nw1_di_gb_1_attempt2_0a"
    )


def test_a_manual_row_that_is_marked_for_an_eval_is_benchmarked_too():
    marked = [single(4), single(16, run_eval=True), single(32) | EVAL]
    rows = [job.row for job in as_planned(map(Job, marked))]
    kinds = [(row["conc"], row["run-eval"]) for row in rows]
    assert kinds == [(4, False), (16, False), (16, True), (32, True)]
    with pytest.raises(InfxError, match="no row"):
        as_planned([])


def dispatch_jobs(folder, rows, *more, event="push"):
    (folder / "plan.json").write_text(json.dumps(assemble(map(Job, rows), METADATA)))
    (folder / "gate.json").write_text(json.dumps({"sweep": True, "reason": "", "event": event}))
    arguments = ("--plan", "plan.json", "--decision", "gate.json", "--output", "out", *more)
    return infx("dispatch", "jobs", *arguments, cwd=folder, env={"GITHUB_OUTPUT": "outputs"})


def test_a_reused_run_starts_no_job_and_is_still_ingested(tmp_path):
    assert dispatch_jobs(tmp_path, [single()], "--reused-run-id", 5).json["shards"] == []
    outputs = outputs_of(tmp_path / "outputs")
    assert [outputs[key] for key in ("jobs", "reused-run-id", "ingest")] == ["0", "5", "true"]
    assert (tmp_path / "out/plan.json").read_bytes() == (tmp_path / "plan.json").read_bytes()
    assert json.loads((tmp_path / "out/decision.json").read_text())["sweep"] is False


@pytest.mark.parametrize(("rows", "event"), [([], "push"), ([single()], "workflow_dispatch")])
def test_only_a_push_with_rows_is_ingested(tmp_path, rows, event):
    assert dispatch_jobs(tmp_path, rows, event=event).code == 0
    assert outputs_of(tmp_path / "outputs")["ingest"] == "false"


def test_a_reserved_setting_is_refused_before_any_job_starts(tmp_path):
    done = dispatch_jobs(tmp_path, [multi(settings=["BASH_ENV=x"])])
    assert (done.code, done.stdout) == (1, "")
    assert "`BASH_ENV`" in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_whole_real_fleet_shards_within_every_limit(tmp_path):
    snapshot = shared("data/snapshot")
    files = {f"configs/{path.name}": path.read_bytes() for path in snapshot.glob("configs/*")}
    files |= {"perf-changelog.yaml": (snapshot / "perf-changelog.yaml").read_text()}
    repository = Repository.create(tmp_path, files | {"infx.yaml": "dispatch: {scheduler: true}"})
    entry = '\n- config-keys: ["*"]\n  description: [All]\n  pr-link: XXX\n'
    repository.commit({"perf-changelog.yaml": files["perf-changelog.yaml"] + entry})
    plan = repository.infx(
        "plan", "--base-ref", "HEAD~1", "--head-ref", "HEAD", "--output", "plan"
    ).json
    lists = [*plan["single_node"].values(), *plan["multi_node"].values()]
    lists += [rows for key, rows in plan.items() if key.endswith("evals")]
    assert sum(len(rows) > 256 for rows in lists) == 5

    env = {"GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    done = repository.infx("dispatch", "jobs", "--plan", "plan", "--output", "out", env=env)
    assert_fits_github([row for rows in lists for row in rows], done.json)
    # `sweep-result` takes these outputs in one environment variable.
    assert (tmp_path / "outputs").stat().st_size < 4096
    assert "Left out" not in repository.read("summary")
    largest = max(done.json["shards"], key=lambda shard: len(json.dumps(shard)))
    arguments = ("shard", "--jobs-file", "out/jobs.json", "--shard", largest["id"])
    assert repository.infx("dispatch", *arguments, env={"GITHUB_OUTPUT": "listed"}).code == 0
    matrix = outputs_of(tmp_path / "listed")["jobs"]
    assert [entry["id"] for entry in json.loads(matrix)] == [job["id"] for job in largest["jobs"]]
    assert len(matrix) < 100_000
