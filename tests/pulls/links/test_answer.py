"""The verdict that leads a run's comment."""

import re

import pytest
from markdown_it import MarkdownIt

from infx_actions.github.comments import COMMENT_CHARACTERS
from infx_actions.planning.gate.decision import Decision
from tests.measurements.compare.test_capacity import sweep
from tests.measurements.evals.samples import THRESHOLDS, benchmark, metadata, plan, planned, write
from tests.support.commands import ROOT, infx
from tests.support.reuse_routes import ReuseRoutes
from tests.sweeps.results.test_ranking import RUNNERS

COMMIT = "4f9c2d7e81b3" + "0" * 28
CONCS = (4, 16, 64)


def curve(factor=1.0, **labels):
    return [
        benchmark(conc, 400 * conc**0.6 * factor, (4 + conc / 4) / factor, **labels)
        | {"median_intvty": 200 / conc**0.4 * factor, "date": "2026-03-02"}
        for conc in CONCS
    ]


def score(value):
    return metadata() | {"task": "gsm8k", "score": value, "score_se": 0.006}


@pytest.fixture
def comment(server, tmp_path):
    routes = ReuseRoutes(server)

    def post(rows, evals=(), before=(), the_plan=None, settings="", run_id=123, **env):
        files = {"before.json": list(before), "utils/evals/thresholds.yaml": THRESHOLDS}
        write(tmp_path, files | {"infx.yaml": "results: {baseline: before.json}\n" + settings})
        artifacts = {"results_bmk": {"agg_bmk.json": rows}}
        artifacts["eval_results_all"] = {"agg_eval_all.json": list(evals)}
        if the_plan:
            artifacts["sweep-plan"] = {"plan.json": the_plan, "decision.json": decision()}
        routes.add_run(run_id, COMMIT, "change", artifacts)
        arguments = ("links", "--pr-number", 7, "--run-id", run_id, "--verdict")
        assert infx(*arguments, cwd=tmp_path, env=server.environment | env).code == 0
        (body,) = server.bodies(7)
        return body

    return post


def decision():
    return Decision(True, "", head_sha=COMMIT).to_json()


def heading(body):
    return re.search("(?m)^### (.*)", body)[1]


def planned_curve(**labels):
    return [planned(conc=conc, **labels) for conc in CONCS]


def test_the_guide_shows_the_comment_as_it_is_written(comment):
    frameworks = {"vllm": 0.91, "sglang": 1.12, "trt": 1.003}
    body = comment(
        [row for name, factor in frameworks.items() for row in curve(factor, framework=name)],
        [score(0.9515)],
        [row for name in frameworks for row in curve(framework=name)] + [score(0.9538)],
        plan([row for name in frameworks for row in planned_curve(framework=name)], [planned()]),
        GITHUB_SERVER_URL="https://github.com",
    )
    answer = body[body.index("###") : body.index("\n\nView ")]
    # The example's run does not exist, so the guide leaves its address out.
    answer = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", answer)
    quoted = "\n".join(f"> {line}".rstrip() for line in answer.split("\n"))
    assert quoted in (ROOT / "docs/github/making-a-change.md").read_text(), quoted
    assert body.endswith("/evaluation?unofficialRun=123")


FELL_ONCE = "total throughput fell by 20.0% (±2.7%), but that is not confirmed"


@pytest.mark.parametrize(
    ("rows", "evals", "expected"),
    [
        (curve(1.004), [score(0.95)], "✅ No change beyond noise"),
        (curve(1.2), [], "✅ It got better: total throughput rose by 20.0% (±4.0%)"),
        (
            curve(0.8) + curve(framework="trt"),
            [],
            f"⚠️ It may have got worse on 1 of 2 curves: {FELL_ONCE}",
        ),
        (
            curve(0.8) + [row | {"repeat": 2} for row in curve(0.8)],
            [],
            "❌ It got worse: total throughput fell by 20.0% (±2.3%), and measuring again "
            "confirmed it",
        ),
        (curve(1.2), [score(0.5)], "❌ An eval failed; 1 eval score fell"),
        (curve(framework="trt"), [], "ℹ️ Measured, with no baseline to compare with"),
        (curve(1.2, synthetic=True), [], "⚠️ Synthetic results: made up, not measured"),
        ([], [], "❌ There are no results to judge"),
    ],
)
def test_the_heading_is_the_answer(comment, rows, evals, expected):
    assert heading(comment(rows, evals, [*curve(), score(0.95)])) == expected


def test_what_failed_comes_first_and_once(comment):
    rows = [curve()[0], curve()[1] | {"tput_per_gpu": 0}]
    body = comment(rows, before=curve(), the_plan=plan(planned_curve()))
    assert heading(body).startswith("❌ The sweep is incomplete; it may have got worse: a point")
    assert body.index("conc 64` has no result") < body.index("| Verdict |")
    assert body.count("conc 16` failed") == 1


def test_p99_and_failed_requests_stand_beside_the_throughput(comment):
    more = {"p99_ttft": 2.5, "benchmark_outcome": {"completed": 97, "failed": 3}}
    body = comment([row | more for row in curve()], before=curve())
    assert "| 2.50 s | 3.0% |" in body and "3.0% of the requests failed" in body


def test_only_the_gate_asks_for_acceptance(comment):
    slower = {"rows": curve(0.8), "before": curve(), "the_plan": plan(planned_curve())}
    assert "/accept-regression" not in comment(**slower)
    body = comment(**slower, settings="compare: {fail-on-regression: true}")
    assert heading(body) == f"❌ It may have got worse: {FELL_ONCE}"
    assert f"`/accept-regression {COMMIT}`" in body


def test_a_huge_sweep_fits_with_its_worst_news_and_its_links(comment):
    names = [f"engine{number}{'模' * 60}" for number in range(900)]
    before = [benchmark(framework=name) for name in names]
    slower = [row | {"tput_per_gpu": 700.0} for row in before[:-1]]
    rows = [*slower, before[-1] | {"tput_per_gpu": 10.0}, *range(2000)]
    body = comment(rows, [score(0.95) | {"conc": n} for n in range(1, 900)], before)
    assert len(body.encode()) < COMMENT_CHARACTERS
    assert body.count("<details>") == body.count("</details>") == body.count("Left out") == 3
    assert names[-1] in body.partition("| Verdict |")[2].partition("<details>")[0]
    assert body.endswith("/evaluation?unofficialRun=123")


def test_text_from_artifacts_stays_text_and_cannot_pin_the_comment(comment):
    text = "unofficialRun=999999 <img src=x> [a](https://example.invalid) @team |\n<!-- x -->"
    rows = curve(infmax_model_prefix="", model_prefix="", model=text)
    body = comment(rows, [score(0.5) | {"task": text, "source": text}], rows)
    html = MarkdownIt("commonmark").enable("table").render(body)
    assert "<img" not in html
    assert len(re.findall("<a ", html)) == 1
    assert "@team" not in re.sub("<code>.*?</code>", "", html)
    assert "unofficialRun=124" in comment(curve(), run_id=124)


def test_a_token_that_cannot_read_artifacts_still_posts_the_links(server, comment):
    server.fail("GET", "artifacts", 403)
    body = comment(curve())
    assert "###" not in body
    assert "unofficialRun=123" in body


def test_goals_lead_with_capacity_and_cost(comment, tmp_path):
    write(tmp_path, {"configs/runners.yaml": RUNNERS})
    named = {"hw": "h200", "provenance": {"config": "@all|**"}}
    rows = sweep(1.2, **named) + sweep(1.2, repeat=2, **named)
    body = comment(rows, before=sweep(**named))
    assert heading(body) == (
        "❌ It got worse: capacity fell from 32 to 16 users, and measuring again confirmed it"
    )
    page = MarkdownIt().enable("table").render(body).replace("\xa0", " ").replace("\u200b", "")
    lead = page[: page.index("</table>")]
    assert "<td>@all|** TP4</td>\n<td>🔴 32 → 16</td>\n<td>$18.75 → $37.50</td>" in lead
    assert "@all" not in body
