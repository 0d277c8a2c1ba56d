"""Made-up numbers, from a job's files to the report."""

import pytest

from tests.measurements.evals.samples import (
    THRESHOLDS,
    benchmark,
    metadata,
    plan,
    planned,
    result,
    strict_json,
    write,
)
from tests.support.commands import infx

MARK = {"synthetic": True}
BARS = {"utils/evals/thresholds.yaml": THRESHOLDS}


@pytest.mark.parametrize(("in_metadata", "in_result"), [(MARK, {}), ({}, MARK)])
def test_an_evals_mark_reaches_its_row_and_its_table(tmp_path, in_metadata, in_result):
    job = {"in/meta_env.json": metadata(**in_metadata), "in/results.json": result(**in_result)}
    write(tmp_path, job)
    done = infx("evals", "collect", "in", "all", "--format", "table", cwd=tmp_path)
    assert "(synthetic)" in done.stdout
    assert [row["synthetic"] for row in strict_json(tmp_path / "agg_eval_all.json")] == [True]


@pytest.mark.parametrize(("score", "code", "verdict"), [(0.99, 0, "N/A"), (0.5, 1, "FAIL")])
def test_a_made_up_score_can_fail_but_not_pass(tmp_path, score, code, verdict):
    write(
        tmp_path, BARS | {"in/meta_env.json": metadata(), "in/results.json": result(score, **MARK)}
    )
    done = infx("evals", "check", "in", "--format", "table", cwd=tmp_path)
    assert (done.code, verdict in done.stdout, "PASS" in done.stdout) == (code, True, False)


@pytest.mark.parametrize(("mark", "status"), [({}, "PASS"), (MARK, "WARN")])
def test_a_report_passes_only_what_was_measured(tmp_path, mark, status):
    concs = range(1, 6)
    rows = [benchmark(conc, 100.0 * conc, conc, **mark) for conc in concs]
    files = {"in/meta_env.json": metadata(), "in/results.json": result(**mark)}
    planned_eval = planned(**{"run-eval": True, "eval-only": True})
    files["plan.json"] = plan([planned(conc=conc) for conc in concs], [planned_eval])
    write(tmp_path, BARS | files | {"agg_bmk.json": rows})
    infx("evals", "collect", "in", "all", cwd=tmp_path)
    done = infx("results", "report", "--plan", "plan.json", cwd=tmp_path)
    answers = [each for each in done.json["answers"] if each["status"] != "N/A"]
    assert [each["status"] for each in answers] == [status] * 3
    assert ["synthetic" in each["reason"] for each in answers] == [bool(mark)] * 3
    assert (">PASS<" in (tmp_path / "report.html").read_text()) == (not mark)
