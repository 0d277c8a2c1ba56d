import base64
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.measurements.evals.samples import (
    NEW,
    THRESHOLDS,
    benchmark,
    metadata,
    plan,
    planned,
    result,
    write,
)
from tests.support.commands import infx, shared

CURVE = [benchmark(2**n, 100.0 * n, 2.0 * n) for n in range(1, 6)]


def report(root, *arguments):
    outcome = infx("results", "report", *arguments, cwd=root, env={"GITHUB_STEP_SUMMARY": "s.md"})
    answers = [answer["status"] for answer in outcome.json["answers"]]
    return outcome, answers, (root / "report.html").read_text(), (root / "s.md").read_text()


def plots(page):
    """The text in each plot, which must be well-formed SVG."""
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return [" ".join(ElementTree.fromstring(base64.b64decode(s)).itertext()) for s in found]


def sweep(root, rows, score, task="gsm8k"):
    files = {
        "agg_bmk.json": rows,
        "plan.json": plan([planned(conc=row["conc"]) for row in CURVE], [planned()]),
        "before/agg_bmk.json": [
            row | {"tput_per_gpu": row["tput_per_gpu"] / 1.25} for row in CURVE
        ],
        "utils/evals/thresholds.yaml": THRESHOLDS,
        "in/meta_env.json": metadata(),
        f"in/{NEW}": result(score, task=task),
    }
    write(root, files)
    infx("evals", "collect", "in", "all", cwd=root)


def test_a_good_sweep(tmp_path):
    sweep(tmp_path, CURVE, 0.95)
    old = {"task": "gsm8k", "score": 0.93, **metadata()}
    write(tmp_path, {"before/agg_eval_all.json": [old]})
    outcome, answers, page, summary = report(
        tmp_path, "--plan", "plan.json", "--baseline", "before"
    )
    assert (outcome.code, answers) == (0, ["PASS"] * 4)
    scores, curve, ttft = plots(page)
    assert "threshold" in scores
    assert all(word in curve for word in ("c32", "Median end-to-end"))
    assert "Median TTFT" in ttft
    for text in (page, summary):
        assert all(cell in text for cell in ("500.00 (+100.00, +25.0%)", "94.00%", "+2.00"))
    assert not re.search(r"<script|<link|(src|href)=\"(?!data:)", page)


def test_a_bad_sweep_says_so_and_still_gets_its_page(tmp_path):
    sweep(tmp_path, [*CURVE[:3], CURVE[3] | {"tput_per_gpu": 50.0}], 0.5)
    write(tmp_path, {"infx.yaml": "results: {baseline: before/agg_bmk.json}"})
    outcome, answers, page, summary = report(tmp_path, "--plan", "plan.json")
    assert (outcome.code, answers) == (0, ["FAIL", "FAIL", "WARN", "WARN"])
    assert "WARN</b> 3 of 4" in page
    assert all("conc 32` has no result" in text for text in (page, summary))


def test_unreadable_inputs_fail_and_are_not_shown_as_passing(tmp_path):
    sweep(tmp_path, CURVE, 0.95)
    outcome, answers, page, _ = report(tmp_path, "--thresholds", "gone.yaml", "--baseline", "gone")
    assert (outcome.code, answers) == (1, ["N/A", "WARN", "N/A", "PASS"])
    assert "gone.yaml" in page


@pytest.mark.parametrize(
    ("score", "status", "cell"), [(0.95, "WARN", "95.00%"), (12, "FAIL", "failed")]
)
def test_without_a_thresholds_file_scores_are_shown_unchecked(tmp_path, score, status, cell):
    sweep(tmp_path, CURVE, score)
    (tmp_path / "utils/evals/thresholds.yaml").unlink()
    outcome, answers, page, summary = report(tmp_path)
    assert (outcome.code, answers[1], outcome.rules("warning")) == (0, status, ["missing-file"])
    assert f"<td>{cell}" in page
    assert f"| {cell}" in summary


@pytest.mark.parametrize(("score", "label"), [(0, "0.00%"), (12, "invalid")])
def test_a_score_without_a_bar_is_labelled(tmp_path, score, label):
    sweep(tmp_path, [], score)
    assert label in plots(report(tmp_path)[2])[0].split()


def test_a_point_that_failed_is_neither_complete_nor_as_good_as_before(tmp_path):
    sweep(tmp_path, [*CURVE[:4], CURVE[4] | {"tput_per_gpu": 0}], 0.95)
    assert report(tmp_path, "--baseline", "before")[1] == ["FAIL", "PASS", "WARN", "WARN"]


def test_a_sweep_that_left_nothing_is_reported_against_its_plan(tmp_path):
    write(tmp_path, {"plan.json": plan([planned()])})
    assert infx("results", "report", ".", cwd=tmp_path).code == 1
    assert report(tmp_path, ".", "--plan", "plan.json")[1] == ["FAIL", "N/A", "N/A", "N/A"]


def test_text_from_artifacts_stays_text(tmp_path):
    text = '<script>"$\\frac{$" 模型 \x01\ud800 |@x'
    rows = [benchmark(framework=text), benchmark(8, 1e308, 1e-300), benchmark(4, e2el=900)]
    sweep(tmp_path, [*rows, benchmark(2, e2el=1)], 0.95, task=text)
    outcome, _, page, summary = report(tmp_path, "--baseline", "agg_bmk.json")
    assert outcome.code == 0
    assert "<script" not in page + re.sub("`[^`]*`", "", summary)
    assert "模型" in plots(page)[0]


def test_real_rows_get_plots_for_each_curve_that_can_have_one(tmp_path):
    folders = [shared(f"data/results/bench_agentic_{kind}") for kind in ("flat", "nested")]
    _, _, page, _ = report(tmp_path, *folders)
    assert (len(plots(page)), page.count("Unverifiable")) == (4, 1)


def test_curves_of_one_workload_share_plots_and_show_their_past(tmp_path):
    def run(date, factor):
        return [
            row
            | {"framework": name, "date": date, "median_intvty": 90 / row["conc"]}
            | {"tput_per_gpu": row["tput_per_gpu"] * factor, "image": f"engine:{date}"}
            for name in ("vllm", "sglang")
            for row in CURVE
        ]

    past = [*run("2026-01-05", 0.5), *run("2026-02-02", 0.8)]
    the_plan = plan([planned()])
    the_plan["changelog_metadata"]["head_ref"] = "c" * 40
    files = {"agg_bmk.json": run("2026-03-02", 1), "past.json": past, "plan.json": the_plan}
    write(tmp_path, files)
    page = report(tmp_path, "--baseline", "past.json", "--plan", "plan.json")[2]
    interactivity, _, _, trend = plots(page)
    assert "Median interactivity" in interactivity
    assert "Feb" in trend
    assert re.findall(r"<td>(2026-\S+?)</td><td></td><td>(.*?)<", page)[:2] == [
        ("2026-02-02", "80.0%"),
        ("2026-01-05", "50.0%"),
    ]
    facts = re.findall("<dd>(.*?)</dd>", page)
    assert facts == ["c" * 40, "engine:2026-03-02", "2026-03-02", "results of 2026-02-02"]
    assert "the baseline ran engine:2026-02-02" in page


def test_without_plots_or_a_baseline_the_points_stand_in_order_with_ttft(tmp_path):
    write(tmp_path, {"agg_bmk.json": CURVE[::-1]})
    code = (
        "import sys; sys.modules['matplotlib'] = None; from infx_actions.entry import main; main()"
    )
    command = [sys.executable, "-c", code, "results", "report", "--format", "table"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    page = (tmp_path / "report.html").read_text()
    assert not plots(page)
    for text in (page, done.stdout):
        assert re.findall(r"conc (\d+)", text) == ["2", "4", "8", "16", "32"]
        assert "Median TTFT (ms)" in text


def test_other_commands_do_not_import_the_plotting_library():
    code = (
        "import sys, infx_actions.commands.results.command; sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
