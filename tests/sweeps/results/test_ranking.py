"""The ranked, priced answer: in `results table`, the report and the library."""

import csv
import io
import json
import subprocess

import pytest

from infx_actions import api
from tests.measurements.compare.test_capacity import sweep
from tests.measurements.evals.samples import write
from tests.measurements.ranking.test_rank import GOAL, ROWS, point
from tests.support.commands import ROOT, infx
from tests.sweeps.results.test_report import plots, report

RUNNERS = """labels: {h200: [a], b200: [b]}
hardware: {h200: {dollars-per-gpu-hour: 2.16}, b200: {dollars-per-gpu-hour: 9}}
"""


@pytest.fixture
def root(tmp_path):
    write(tmp_path, {"configs/runners.yaml": RUNNERS, "rows.json": ROWS})
    return tmp_path


def table(root, *arguments):
    return infx("results", "table", *arguments, cwd=root)


def as_csv(rows):
    flat = [{"provenance.config": row["provenance"]["config"], **row} for row in rows]
    columns = [name for name in flat[0] if name != "provenance"]
    writer = csv.DictWriter(text := io.StringIO(), columns, delimiter=";", extrasaction="ignore")
    writer.writeheader()
    writer.writerows(flat)
    return "\ufeff" + text.getvalue()


def test_every_form_of_rows_gives_the_answer_that_the_library_gives(root):
    lines = "\n\n".join(map(json.dumps, ROWS))
    write(root, {"ROWS.CSV": as_csv(ROWS), "rows.jsonl": lines})
    write(root, {"run/run.json": {}, "run/agg_bmk.json": ROWS, "run/agg_eval_all.json": []})
    records = api.ranking(root / "rows.json", [GOAL], root=root)
    assert [(each["config"], each["conc"]) for each in records[:3]] == [
        ("peaky", 8),
        ("steady", 32),
        ("slow", None),
    ]
    for name in ("ROWS.CSV", "rows.jsonl", "run"):
        assert table(root, name, "--goal", GOAL).json["deployments"] == records
    printed = table(root, "rows.json", "--goal", GOAL, "--format", "csv").stdout
    costs = [r["dollars_per_million_output_tokens"] for r in csv.DictReader(io.StringIO(printed))]
    assert [cost and round(float(cost), 6) for cost in costs] == [2, 5, "", ""]


def test_the_table_says_who_wins_and_by_how_much_others_miss(root):
    shown = table(root, "rows.json", "--goal", GOAL, "--format", "table").stdout
    assert "peaky TP1 serves 8 users, at $2.00 for a million output tokens." in shown
    assert "at conc 1, p99_ttft is 3.00 s and misses by 50.0%" in shown
    assert "J/output token" not in shown


def test_wrong_input_gets_its_cause(root):
    outcome = table(root, "rows.json", "--goal", "p99_tft<=2")
    assert (outcome.code, "Did you mean `p99_ttft<=2`?" in outcome.stderr) == (2, True)
    write(root, {"cut.jsonl": json.dumps(ROWS[0]) + '\n{"hw"'})
    outcome = table(root, "cut.jsonl")
    assert (outcome.code, "cut.jsonl:2" in outcome.stderr) == (1, True)
    assert table(root).code == 2


def test_imported_rows_are_ranked_by_each_deployments_newest_run(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    days = {"13.01.2026": 900, "02.02.2026": 300}
    write(root, {"a.csv": as_csv([point("a", 8, n, 1, date=day) for day, n in days.items()])})
    assert infx("history", "import", "a.csv", cwd=root).json["added"] == 2
    for source in ([], ["a.csv"]):
        [best] = table(root, *source).json["deployments"]
        assert (best["output_tput_per_gpu"], best["date"][:10]) == (300, "2026-02-02")
    assert [each["output_tput_per_gpu"] for each in api.results(root=root)] == [900, 300]


def test_a_row_that_names_no_config_gets_the_one_that_plans_it(tmp_path):
    configs = api.load(ROOT)
    key = configs.keys[0]
    job = api.expand(configs, [key], evals="none")[0]
    names = {"hw": "runner", "infmax_model_prefix": "model-prefix", "dp_attention": "dp-attn"}
    row = {name.replace("-", "_"): value for name, value in job.items()}
    row |= {name: job[field] for name, field in names.items()} | {"tput_per_gpu": 1}
    write(tmp_path, {"row.json": row})
    assert api.ranking(tmp_path / "row.json", root=ROOT)[0]["config"] == key


def test_the_report_leads_with_capacity_and_cost_and_plots_the_goal(root):
    named = {"hw": "h200", "provenance": {"config": "<b>"}, "joules_per_output_token": 0.5}
    write(root, {"now.json": sweep(1.2, **named), "old.json": sweep(**named)})
    _, answers, page, _ = report(root, "now.json", "--baseline", "old.json")
    lead = page[: page.index("Complete")]
    assert "&lt;b&gt; TP4 serves 16 users, at $37.50" in lead
    assert all(words in lead for words in ("32 → 16", "$18.75 → $37.50", "J/output token"))
    assert answers[2] == "WARN"
    assert "Goal: p90_ttft<=2" in plots(page)[0]

    capacity, *figures = api.comparison(root / "now.json", root / "old.json", root=root)
    assert (capacity["metric"], capacity["change"], capacity["status"]) == (
        "capacity",
        -0.5,
        "WARN",
    )
    assert {(each["change"], each["verdict"]) for each in figures} == {(0, "unchanged")}


def test_records_are_flat_and_a_failed_row_has_no_figures(root):
    write(root, {"two.json": [ROWS[0], ROWS[1] | {"benchmark_outcome": {"completed": 0}}]})
    sound, failed = api.results(root / "two.json", root=root)
    assert sound.keys() == api.ResultRecord.__annotations__.keys()
    assert (sound["p99_ttft"], failed["p99_ttft"]) == (1, None)
    assert failed["defect"] == "No request succeeded."
    with pytest.warns(UserWarning, match="no measurement"):
        [ranked] = api.ranking(root / "two.json", root=root)
    for record in (sound, failed, ranked):
        assert {type(value) for value in record.values()} <= {str, int, float, bool, type(None)}
