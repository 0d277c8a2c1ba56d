"""A search from its config to its rows, with a launcher whose latency follows a formula."""

import json
from dataclasses import replace

import pytest

from infx_actions.core.project import open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.jobs.cost.durations import Durations
from infx_actions.measurements.history.files import HistoryEntry
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.reconcile import reconcile_benchmarks
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.plan.config_keys import jobs_with_configs
from tests.jobs.machine.tools import programs
from tests.support.fleets import MASTER, RUNNERS, config
from tests.support.repository import Repository
from tests.support.served import Lab

ITEM = "tp: 1, goals: [p99_ttft<=2], conc-search: {start: 1, end: 64}"
# It meets 2 seconds up to LIMIT users.
LAUNCHER = """
echo $CONC >>$CALLS
cat >"$RESULT_FILENAME.json" <<END
{"hw": "lab", "model": "$MODEL", "infmax_model_prefix": "tiny", "framework": "vllm",
 "precision": "fp8", "isl": 8192, "osl": 1024, "tp": 1, "ep": 1, "dp_attention": false,
 "spec_decoding": "none", "disagg": false, "conc": $CONC, "tput_per_gpu": $((90 * CONC)),
 "output_tput_per_gpu": $((10 * CONC)), "p99_ttft": $((4000 * CONC / (2 * LIMIT + 1)))e-3}
END
"""


class Team:
    def __init__(self, folder):
        self.folder, self.calls = folder, folder / "calls"
        self.repository = Repository.create(folder / "repository")
        self.env = programs(folder / "bin") | {"CALLS": self.calls}

    def configure(self, item=ITEM, limit=13, before=""):
        files = {
            "infx.yaml": "profile: plain\ndispatch: {launcher: [bash, go.sh]}\n",
            MASTER: config("alpha", item, runner="lab"),
            RUNNERS: "labels: {lab: [box_0]}",
            "go.sh": f"LIMIT={limit}\n{before}\n{LAUNCHER}",
        }
        self.repository.commit(files)

    def run(self, *options, out="out"):
        self.calls.write_text("")
        words = ("--config-keys", "alpha", "--no-evals", "--output", self.folder / out, *options)
        return self.repository.infx("run", *words, env=self.env)

    def read(self, name="agg_bmk.json", out="out"):
        return json.loads((self.folder / out / name).read_bytes())

    @property
    def probed(self):
        return list(map(int, self.calls.read_text().split()))


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def capacity(rows):
    return max((row["conc"] for row in rows if row["p99_ttft"] <= 2), default=None)


def test_every_probe_is_a_row_and_the_plan_gains_no_key(team):
    team.configure()
    done = team.run()
    assert done.code == 0, done.stderr
    rows, plan = team.read(), team.read("plan.json")
    rows.sort(key=lambda row: row["conc_search"]["probe"])
    assert [row["conc"] for row in rows] == team.probed and capacity(rows) == 13
    assert all(row["goals"] == ["p99_ttft<=2"] for row in rows)
    assert "search" not in json.dumps(plan) and "goals" not in json.dumps(plan)
    assert not [each for each in done.json["findings"] if "result" in each["rule"]]

    project = open_project(WorkingTree(team.repository.root))
    limits = measurement_settings(project.settings)
    for finished in (True, False):
        stated = [
            row | {"conc_search": row["conc_search"] | {"finished": finished}} for row in rows
        ]
        parsed = [Measurement.parse(row, "", limits) for row in stated]
        coverage = reconcile_benchmarks(plan, parsed, limits)
        assert (coverage.planned, coverage.complete, coverage.unplanned) == (1, finished, ())

    [job] = jobs_with_configs(project, plan)
    point = replace(job.at([13]), aim=job.aim)
    searched = Durations([HistoryEntry(row, 900) for row in rows], limits)
    listed = Durations([HistoryEntry(row | {"conc_search": None}, 100) for row in rows], limits)
    assert (searched.seconds(job), searched.seconds(point), listed.seconds(job)) == (900, None, 500)


def test_a_resume_keeps_a_search_until_its_goals_change_and_a_baseline_shortens_it(team):
    team.configure(limit=40)
    assert team.run().code == 0 and len(team.probed) > 2
    assert team.run().code == 0 and not team.probed
    done = team.run("--baseline", team.folder / "out", out="next")
    assert done.code == 0 and len(team.probed) == 2, done.stderr
    assert 38 <= capacity(team.read(out="next")) <= 40
    team.configure(ITEM.replace("<=2", "<=9"), limit=40)
    assert team.run().code == 0 and team.probed[-1] == 64


def test_a_lost_capacity_is_measured_again_and_confirmed(team):
    team.configure()
    assert team.run().code == 0
    team.configure(limit=9)
    done = team.run("--baseline", team.folder / "out", out="next")
    assert done.json["comparison"]["status"] == "FAIL", done.stdout


def test_a_server_that_now_breaks_under_load_has_lost_capacity(team):
    team.configure()
    assert team.run().code == 0
    team.configure(before="((CONC <= 9)) || exit 1")
    done = team.run("--baseline", team.folder / "out", out="next")
    assert done.json["comparison"]["status"] in ("WARN", "FAIL"), done.stdout


def test_a_goal_that_no_load_meets_is_an_answer(team):
    team.configure(limit=0)
    done = team.run()
    assert done.code == 0 and 1 in team.probed and capacity(team.read()) is None


def test_a_load_that_breaks_the_server_misses_the_goals(team):
    team.configure(limit=60, before="((CONC <= 9)) || exit 1")
    done = team.run()
    assert done.code == 0 and done.json["deployments"][0]["capacity"] == 9
    assert capacity(team.read()) == 9 and 10 in team.read()[0]["conc_search"]["failed"]


@pytest.mark.parametrize(
    ("item", "before", "cause"),
    [
        (ITEM, "exit 7", "status 7"),
        (ITEM, "[[ -s $CALLS ]] && exit 7", "worked before and fails now"),
        (ITEM.replace("p99_ttft", "p90_itl"), "", "The result has no `p90_itl`"),
    ],
    ids=["never works", "breaks for good", "no such figure"],
)
def test_a_search_that_shows_no_capacity_fails(team, item, before, cause):
    team.configure(item, limit=60, before=before)
    done = team.run()
    assert done.code == 1 and cause in done.stdout + done.stderr


def test_each_probe_has_the_time_limit_of_a_point(team):
    team.configure(ITEM.replace("64", "2"), before="((CONC == 1)) || sleep 600")
    # The setting is in whole minutes, so the second probe's timer is hurried.
    hurried = """import itertools, threading
timers, Timer = itertools.count(), threading.Timer
threading.Timer = lambda seconds, act: Timer(3 if next(timers) == 1 else seconds, act)
"""
    (team.folder / "bin/sitecustomize.py").write_text(hurried)
    team.env["PYTHONPATH"] = team.folder / "bin"
    done = team.run()
    assert done.code == 0 and "stopped after" in done.stderr and capacity(team.read()) == 1


def test_repeats_are_of_the_same_probes(team):
    team.configure()
    assert team.run("--repeats", 2).code == 0
    first, second = ([r["conc"] for r in team.read() if r.get("repeat", 1) == n] for n in (1, 2))
    assert sorted(first) == sorted(second) and len(first) > 1


def test_two_versions_take_turns_at_both_capacities(team):
    team.configure()
    base = team.repository.git("rev-parse", "HEAD")
    team.configure(limit=9)
    done = team.run("--against", base, "--repeats", 2)
    assert {row["conc"] for row in team.read() if "turn" in row} == {9, 13}, done.stderr
    assert done.json["comparison"]["status"] in ("WARN", "FAIL"), done.stdout


@pytest.mark.parametrize(
    ("options", "probed"),
    [
        (["--trim-conc"], [1]),
        (["--conc", 5, "--conc", 99], [5]),
        (["--min-conc", 13, "--max-conc", 13], [13]),
    ],
)
def test_filters_narrow_a_search(team, options, probed):
    team.configure()
    assert team.run(*options).code == 0 and team.probed == probed


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (ITEM.replace("ttft", "tft"), "Did you mean `p99_ttft<=2`?"),
        (ITEM.replace("goals: [p99_ttft<=2], ", ""), "needs something to search for"),
        (ITEM.replace("start: 1", "start: 99"), "`start` is above `end`"),
        (f"{ITEM}, conc-list: [4]", "exclude each other"),
        (f"{ITEM}, params: {{request-rate: 2}}", "does not set the load"),
    ],
)
def test_a_faulty_item_is_refused_at_its_line(team, item, cause):
    team.configure(item)
    done = team.run("--dry-run")
    assert done.code == 1 and cause in done.stderr and f"{MASTER}:14" in done.stderr


def test_a_workflow_job_searches_as_its_jobs_file_says(team):
    team.configure()
    folder, infx = team.folder / "dispatch", team.repository.infx
    arguments = "test-config --config-keys alpha --no-evals"
    done = infx("dispatch", "jobs", "--matrix-arguments", arguments, "--output", folder)
    assert done.code == 0, done.stderr
    cost = done.json["cost"]
    assert cost["gpu-hours"] == pytest.approx(5 * cost["least-job-minutes"] / 60)
    job = ("--jobs-file", folder / "jobs.json", "--job", done.json["canary"]["id"])
    done = infx("dispatch", "run", *job, env=team.env | {"RUNNER_TEMP": team.folder})
    assert done.code == 0, done.stderr
    staged = team.folder.glob("infx-job-*/result/*.json")
    assert capacity([json.loads(file.read_bytes()) for file in staged]) == 13


def test_the_built_in_launcher_starts_a_new_server_only_after_a_probe_broke_one(tmp_path):
    lab = Lab(tmp_path)
    item = {"tp": 1, "goals": ["median_e2el<=600"], "conc-search": {"start": 1, "end": 3}}
    load = {"isl": 128, "osl": 8, "search-space": [item]}
    lab.configure(serve=lab.serve("die-at=3", "delay=0.1"), scenarios={"fixed-seq-len": [load]})
    done = lab.run()
    assert done.code == 0, done.stderr
    assert lab.rows()[-1]["conc"] == 2 and lab.rows()[-1]["conc_search"]["failed"] == [3]
    assert len(lab.noted("started")) == 2 < len(lab.calls("aiperf"))
