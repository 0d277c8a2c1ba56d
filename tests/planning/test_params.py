"""`params` and declared fields, from a config to the report."""

import json

import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.project import local_project
from infx_actions.jobs.dispatch.names import job_title, result_name
from infx_actions.measurements.points.reconcile import reconcile_benchmarks
from infx_actions.planning.job import Job
from infx_actions.planning.plan.config_keys import with_configs
from infx_actions.sweeps.results.pareto import curves_of
from tests.measurements.evals.samples import LIMITS, benchmark, measurements, plan, planned
from tests.support.act_example import example_repository
from tests.support.fleets import (
    CHANGELOG,
    DISAGG,
    MASTER,
    OLD,
    START,
    WORKERS,
    config,
    entry,
    line_of,
    log,
    rows,
    throughput,
)
from tests.support.repository import Repository

ONE = "tp: 8, conc-list: [16]"
EXTRA = {"infx.yaml": "matrix: {extra-fields: [hicache-ratio]}"}


def test_lists_multiply_and_an_items_value_wins(tmp_path):
    items = (ONE, "tp: 4, conc-list: [16], params: {batch: 8, mode: [a, b]}")
    found = rows(tmp_path, config("alpha", *items, params="{batch: [1, 2], eager: true}"))
    assert [(row["tp"], row["params"]) for row in found] == [
        (8, {"batch": 1, "eager": True}),
        (8, {"batch": 2, "eager": True}),
        (4, {"batch": 8, "eager": True, "mode": "a"}),
        (4, {"batch": 8, "eager": True, "mode": "b"}),
    ]
    assert job_title(Job(found[0])).endswith("TP8 batch=1 eager=true c16")
    assert "_conc16_batch-1-eager-true_" in result_name(Job(found[0]), "box_0", "0" * 8)


def test_empty_params_leave_a_row_as_it_was(tmp_path):
    assert rows(tmp_path, config("alpha", params="{}")) == rows(tmp_path, config("alpha"))


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ("{a-b: 1, A_B: 2}", "both `PARAM_A_B`"),
        ('{a: [1, "1"]}', "repeats a value"),
        ("{a: []}", "is empty"),
        ("{a: {b: 1}}", "not a mapping"),
        ("{a: [[1]]}", "not a list"),
        ("{a: }", "not empty"),
        ('{"a b": 1}', "letters, digits"),
        ("[a]", "must be a mapping"),
        (json.dumps({f"p{n}": list(range(10)) for n in range(30)}), "over 100,000 rows"),
        (json.dumps({f"p{n}": 1 for n in range(65)}), "has 65 entries. Give at most 64"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_params_are_refused_at_their_line(tmp_path, params, said):
    master = config("alpha", params=params)
    with pytest.raises(InputError, match=f":{line_of(master, 'params')}: .*{said}"):
        rows(tmp_path, master)


def test_params_count_towards_the_limit_of_a_sweep(tmp_path):
    params = json.dumps({f"p{n}": list(range(10)) for n in range(5)})
    with pytest.raises(InputError, match="limit of 100,000 rows"):
        rows(tmp_path, config("alpha", params=params))


def test_each_value_has_its_own_fingerprint_eval_and_line_in_a_diff(tmp_path):
    repository = Repository.create(
        tmp_path, START | {MASTER: config("alpha", ONE, params="{b: 1}")}
    )
    edited = config("alpha", ONE, params="{b: [1, 2]}")
    repository.write({MASTER: edited, CHANGELOG: log(OLD, entry("alpha"))})
    done = repository.infx("plan", "--base-ref", "HEAD")
    assert len({row["recipe-fingerprint"] for row in throughput(done.json)}) == 2
    assert [row["params"] for row in done.json["evals"]] == [{"b": 1}, {"b": 2}]
    assert "duplicate-point" not in done.stderr
    diff = repository.infx("matrix", "diff", "--base-ref", "HEAD").json["configs"][0]
    assert diff["summary"].startswith("TP8 b=2 adds 16")


def test_an_equal_value_twice_is_a_duplicate_point(tmp_path):
    master = config("alpha", f"{ONE}, params: {{b: [1, 2]}}", f"{ONE}, params: {{b: 2}}")
    repository = Repository.create(tmp_path, START | {MASTER: master})
    assert repository.infx("matrix", "check").rules() == ["duplicate-point"]


def test_the_launcher_gets_params_declared_fields_and_the_key(tmp_path):
    master = config("alpha", f"{ONE}, hicache-ratio: 0.5", params="{max-num.seqs: 8, eager: false}")
    repository = Repository.create(tmp_path, START | EXTRA | {MASTER: master})
    [row] = repository.infx("matrix", "full-sweep").json
    variables = repository.infx("dispatch", "env", "--row", json.dumps(row)).json
    wanted = {"PARAM_MAX_NUM_SEQS": "8", "PARAM_EAGER": "false", "HICACHE_RATIO": "0.5"}
    assert variables.items() >= (wanted | {"CONFIG_KEY": "alpha"}).items()


@pytest.mark.parametrize(
    ("field", "declared", "said"),
    [
        ("hicache-ration: 1", "hicache-ratio", "Did you mean `hicache-ratio`"),
        ("hicache-ratio: [1]", "hicache-ratio", "For a list use `params`"),
        ("hicache-ratio: 1", "", "is not a key here"),
        ("ep: 1", "ep", "infx.yaml:1: .*a field of configs or rows already"),
    ],
)
def test_only_a_declared_field_is_let_in(tmp_path, field, declared, said):
    settings = {"infx.yaml": f"matrix: {{extra-fields: [{declared}]}}"}
    with pytest.raises(InputError, match=said):
        rows(tmp_path, config("alpha", f"{ONE}, {field}"), settings)


def test_a_declared_field_may_not_steer_the_shell(tmp_path):
    repository = Repository.create(
        tmp_path, START | {"infx.yaml": "matrix: {extra-fields: [path]}"}
    )
    done = repository.infx("dispatch", "env", "--row", json.dumps(planned()))
    assert (done.code, "`PATH` belongs to the shell" in done.stderr) == (1, True)


def test_each_row_of_a_plan_finds_its_config(tmp_path):
    several = config("several", f"{WORKERS}, conc-list: [16, 32]", **DISAGG)
    twins = "".join(config(key, ONE, model="acme/one") for key in ("alpha", "beta", "gamma"))
    repository = Repository.create(tmp_path, START | {MASTER: twins + several})
    repository.write({CHANGELOG: log(OLD, entry("beta", "gamma", "several"))})
    found = throughput(repository.infx("plan", "--base-ref", "HEAD").json)
    found.append(found[0] | {"image": "another"})
    jobs = with_configs(local_project(tmp_path), [*map(Job, found)], ["beta", "gam*", "several"])
    keys = [job.config_key for job in jobs]
    assert keys == ["beta", "gamma", "several", ""]


def test_params_split_points_and_baselines_but_no_curve():
    one, two, text = measurements(*(benchmark(params={"b": value}) for value in (1, 2, "2")))
    assert one.baseline_key != two.baseline_key == text.baseline_key
    assert len(curves_of([one, two], {})) == 1
    coverage = reconcile_benchmarks(plan([planned(params={"b": 1})]), [two], LIMITS)
    assert not coverage.found


def test_a_local_run_keeps_two_values_apart(tmp_path):
    repository = example_repository(tmp_path)
    master = config("own", ONE, model_prefix="wren", runner="h200", params="{b: [1, 2]}")
    launcher = "runners/launch_example.sh"
    told = repository.read(launcher) + "\n[[ $CONFIG_KEY == own && $PARAM_B == [12] ]]\n"
    repository.commit({"configs/own-master.yaml": master, launcher: told})
    done = repository.infx("run", "--config-keys", "own", "--output", ".git/run")
    assert done.code == 0, done.stderr
    for name in ("agg_bmk.json", "agg_eval_all.json"):
        results = json.loads(repository.read(f".git/run/{name}"))
        assert sorted(result["params"]["b"] for result in results) == [1, 2]
    assert "TP8 b=2" in repository.read(".git/run/report.html")
