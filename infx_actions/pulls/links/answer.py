"""The answer that leads a run's comment. All that the run's artifacts say stays text."""

from collections.abc import Iterator, Sequence

from infx_actions.core.findings import Finding, errors, in_reading_order
from infx_actions.core.text import (
    fit_together,
    markdown_code,
    markdown_message,
    markdown_table,
    markdown_text,
    plural,
    shorten,
)
from infx_actions.github.comments import COMMENT_CHARACTERS
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.metrics import P99_TTFT
from infx_actions.measurements.compare.scores import ScoreComparison
from infx_actions.measurements.evals.judge import ScoreVerdict
from infx_actions.measurements.evals.tables import eval_place, percent
from infx_actions.measurements.points.synthetic import marked
from infx_actions.pulls.status.acceptance import ACCEPT_REGRESSION
from infx_actions.sweeps.results.headline import headline
from infx_actions.sweeps.results.provenance import baseline_name
from infx_actions.sweeps.results.ranking import USERS, ranking_sentence, ranking_table
from infx_actions.sweeps.results.review import SweepReview

# The rest of a list is folded.
SHOWN_LINES = 12
# For the lists. The remainder is for the heading, the folds and the links.
_ROOM = COMMENT_CHARACTERS - 8_000
_SHOWN_RANKINGS, _RANKING_ROOM = 4, 5_000
_VERDICTS = {
    "worse": "🔴 worse",
    "mixed": "🟠 mixed",
    "unclear": "🟡 unclear",
    "better": "🟢 better",
    "unchanged": "⚪ unchanged",
    "not compared": "not compared",
}
_LEVELS = {"error": "❌", "warning": "⚠️"}
_CURVE_HEADERS = (
    "Verdict",
    "Curve",
    "Change",
    "Peak total tokens/s/GPU",
    "P99 TTFT there",
    "Failed requests",
)
_SCORE_HEADERS = ("Eval", "Score", "Threshold", "Against baseline", "Point")

# Headings, and lines of cells that are safe Markdown.
Lines = tuple[Sequence[str], list[list[str]]]


def answer_text(review: SweepReview, commit: str, run_url: str) -> str:
    """The answer that leads a run's comment.

    `commit` is the full id of what was swept, or empty.
    """
    tables: list[Lines] = [
        (_CURVE_HEADERS, [_curve_line(curve) for curve in review.comparison.curves]),
        (_SCORE_HEADERS, _score_lines(review)),
    ]
    problems = (("", "What failed or is missing"), _problem_lines(review.findings))
    tables.insert(0 if errors(review.findings) else len(tables), problems)
    parts = [
        f"### {headline(review)}",
        *(lead := _lead(review)),
        _context(review, commit, run_url),
        *_gate_notice(review, commit),
        *_fitted([table for table in tables if table[1]], _ROOM - len("".join(lead).encode())),
    ]
    return "\n\n".join(parts)


def no_results_text(reason: str) -> str:
    return f"### ❌ There are no results to judge\n\n{markdown_message(reason)}"


def nothing_selected_text(reason: str) -> str:
    return f"### ℹ️ The label selected nothing to measure\n\n{markdown_message(reason)}"


def _lead(review: SweepReview) -> list[str]:
    """Capacity and cost for each model and workload that has goals. Those that moved come first."""
    lead = review.lead
    rankings = sorted(
        lead.rankings, key=lambda each: not any(lead.changes[s].has_moved for s in each.standings)
    )
    parts = []
    for ranking in rankings[:_SHOWN_RANKINGS]:
        table = ranking_table(ranking, lead.changes)
        lines, users = [list(map(_cell, row)) for row in table.rows], table.headers.index(USERS)
        # The notes are in the last column, which a narrow window hides.
        for line, standing in zip(lines, ranking.standings, strict=True):
            change = lead.changes[standing]
            sign = f"{_VERDICTS[change.direction][0]} " if change.has_moved else ""
            line[users] = (sign + line[users]).replace(" ", "&nbsp;")
        parts.append(f"**{_cell(ranking_sentence(ranking, lead.changes))}**")
        parts += _fitted([(list(map(_cell, table.headers)), lines)], _RANKING_ROOM)
    if others := rankings[_SHOWN_RANKINGS:]:
        parts.append(f"The report has {plural(len(others), 'more ranking')}.")
    return parts


def _context(review: SweepReview, commit: str, run_url: str) -> str:
    subject = f"Commit {markdown_code(commit[:12])}" if commit else "This run"
    baseline = markdown_text(baseline_name(review.comparison))
    return (
        f"{subject}, against {baseline or 'no baseline'}. "
        f"{markdown_text(review.answers.complete.reason)} "
        f"The plots are in the run's artifact [sweep-report]({run_url}#artifacts)."
    )


def _gate_notice(review: SweepReview, commit: str) -> Iterator[str]:
    if review.comparison.blocks and review.comparison.fail_on_regression:
        command = markdown_code(f"{ACCEPT_REGRESSION} {commit or 'COMMIT'}")
        yield f"A regression fails the sweep's status until a maintainer comments {command}."


def _curve_line(curve: CurveComparison) -> list[str]:
    sound = (each for each in curve.results if not each.defects)
    peak = max(sound, key=lambda each: each.throughput or 0, default=None)
    tail = P99_TTFT.of(peak) if peak else None
    _, failed = curve.failed_shares
    return [
        _VERDICTS[curve.direction].replace(" ", "&nbsp;"),
        _cell(marked(curve.name, curve.is_synthetic)),
        _cell(curve.sentence),
        _cell(f"{peak.throughput:,.0f}" if peak and peak.throughput else "N/A"),
        _cell(f"{tail:,.2f} s" if tail else "N/A"),
        "N/A" if failed is None else f"{failed:.1%}",
    ]


def _score_lines(review: SweepReview) -> list[list[str]]:
    """Failures first, then losses. A subtask that its group answers for is shown if it fell."""
    verdicts = {each.score: each for each in review.judgement.verdicts} if review.judgement else {}
    ranked = []
    for score in review.comparison.scores:
        verdict = verdicts.get(score.result)
        failed = bool(score.result.defects or (verdict and verdict.status == "FAIL"))
        if not verdict or verdict.status != "GROUP" or score.direction == "worse":
            ranked.append((not failed, _score_line(score, verdict)))
    return [line for _, line in sorted(ranked, key=lambda pair: pair[0])]


def _score_line(score: ScoreComparison, verdict: ScoreVerdict | None) -> list[str]:
    result = score.result
    threshold = "not checked"
    if verdict and verdict.bar is not None:
        sign = {"PASS": "✅ ", "FAIL": "❌ "}.get(verdict.status, "")
        threshold = f"{sign}{percent(verdict.bar)}"
    elif verdict and verdict.status != "GROUP":
        threshold = "❌ none" if verdict.status == "FAIL" else "none"
        if verdict.status == "NOT JUDGED" and score.difference is None:
            threshold = "none, so not judged"
    change = _VERDICTS[score.direction]
    if score.difference is not None:
        change += f", {score.difference * 100:+.2f} points"
    shown = "failed" if result.defects else percent(result.score, result.standard_error)
    return [_cell(result.task), _cell(shown), threshold, change, _cell(eval_place(result))]


def _problem_lines(findings: Sequence[Finding]) -> list[list[str]]:
    """A failed result is reported by itself and against the plan. The graver one is enough."""
    failed = {each.identity for each in errors(findings) if each.subject}
    lines = []
    for each in in_reading_order(findings):
        if each.level == "error" or (each.level == "warning" and each.identity not in failed):
            place = f"{markdown_code(shorten(each.file, 120))}: " if each.file else ""
            message = markdown_message(shorten(each.message, 400))
            lines.append([_LEVELS[each.level], place + message])
    return lines


def _cell(text: str) -> str:
    return markdown_text(shorten(text, 400))


def _fitted(tables: Sequence[Lines], room: int) -> Iterator[str]:
    """Each table's first lines, and its others in a fold. A cut takes a table's last lines."""
    parts: list[tuple[str, str]] = []
    for headers, lines in tables:
        parts.append(("", markdown_table(headers, lines[:SHOWN_LINES])))
        if rest := lines[SHOWN_LINES:]:
            parts.append((f"{len(rest):,} more", markdown_table(headers, rest)))
    texts = fit_together([text for _, text in parts], room)
    for (fold, _), text in zip(parts, texts, strict=True):
        yield f"<details><summary>{fold}</summary>\n\n{text}\n\n</details>" if fold else text
