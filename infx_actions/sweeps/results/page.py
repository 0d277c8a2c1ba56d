"""The report as one HTML page that runs no script and loads nothing."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from infx_actions.core.findings import in_reading_order
from infx_actions.core.tables import Table
from infx_actions.core.text import in_number_order, listing, plural
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.metrics import (
    E2EL,
    INTERACTIVITY,
    P99_TTFT,
    THROUGHPUT,
    TTFT,
)
from infx_actions.measurements.points.deployment import WORKLOAD_LABELS
from infx_actions.measurements.points.synthetic import marked
from infx_actions.measurements.ranking.rank import Ranking
from infx_actions.sweeps.results.pareto import CurveVerdict
from infx_actions.sweeps.results.provenance import ReportSubject, images_of
from infx_actions.sweeps.results.ranking import USERS
from infx_actions.sweeps.results.review import SweepReview
from infx_actions.sweeps.results.tables import (
    STATISTICS,
    change_table,
    curve_point_table,
    curve_table,
    score_change_table,
    trend_table,
)
from infx_actions.sweeps.results.trend import trend_of

# Each card has up to four plots, and one for each goal.
MOST_PLOTTED_CARDS = 75
MOST_GOAL_PLOTS = 3
MOST_BARS = 30
# A card has as many curves as there are colours that can be told apart.
_COLORS = ("#0969da", "#d95f02", "#1a7f37", "#8250df", "#bf3989", "#1b9aaa", "#7d4e00", "#24292f")

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Sweep report</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff;
  max-width: 1240px; margin: 20px auto; padding: 0 16px; }
h1 { font-size: 24px; margin: 0; }
h2 { font-size: 18px; margin: 22px 0 4px; }
h3 { font-size: 15px; margin: 0; overflow-wrap: anywhere; }
p, small, dt { margin: 4px 0; color: #59636e; overflow-wrap: anywhere; }
dl { display: flex; flex-wrap: wrap; gap: 0 28px; margin: 4px 0 12px; }
dt, dd { display: inline; margin: 0; overflow-wrap: anywhere; }
img { width: 100%; }
summary { cursor: pointer; color: #0969da; }
.card { border: 1px solid #d1d9e0; border-radius: 6px; padding: 10px 12px; margin: 12px 0; }
.row { display: grid; gap: 0 12px; margin-top: 8px;
  grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr)); }
.row img { max-width: 460px; }
.answers { grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); }
.answers .card { margin: 4px 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 4px 8px;
  border-bottom: 1px solid #e6eaef; }
.figures td, .legend td:first-child, .legend td:nth-last-child(2) { white-space: nowrap; }
.legend td:last-child { min-width: 240px; }
.badge { font-size: 12px; padding: 1px 7px; border-radius: 9px; background: #e6eaef; }
.PASS, .better { background: #dafbe1; color: #116329; }
.WARN, .warning, .mixed, .unclear { background: #fff8c5; color: #7d4e00; }
.FAIL, .error, .worse { background: #ffebe9; color: #a40e26; }
.lead h3 { font-size: 17px; margin: 2px 0 8px; }
.lead p { font-size: 12px; }
.lead b { white-space: nowrap; }
.stacked i { display: none; }
@media (max-width: 700px) {
  .stacked tr:first-child, .stacked td:empty { display: none; }
  .stacked tr { display: block; padding: 6px 0; border-top: 1px solid #e6eaef; }
  .stacked td, .legend .stacked tr td { display: flex; gap: 8px; padding: 1px 0; border: 0;
    white-space: normal; min-width: 0; overflow-wrap: anywhere; }
  .stacked i { display: block; flex: 0 0 140px; font-style: normal; color: #59636e; }
}
</style>
<h1>Sweep report</h1>
"""
_BADGES = (
    "PASS",
    "WARN",
    "FAIL",
    "error",
    "warning",
    "notice",
    "worse",
    "mixed",
    "unclear",
    "better",
)
_HEADINGS = {
    THROUGHPUT: "Total throughput",
    INTERACTIVITY: "Interactivity",
    E2EL: "E2EL",
    TTFT: "TTFT",
    P99_TTFT: "P99 TTFT",
}
_KEY = (
    "<p>Solid line: this run's frontier. Hollow circle: a point off it. Dashed line: the baseline. "
    "A change is coloured if it is more than noise.</p>"
)


def render_page(review: SweepReview, subject: ReportSubject, with_plots: bool) -> str:
    facts = (
        f"<div><dt>{name}</dt> <dd>{escape(value)}</dd></div>"
        for name, value in subject.facts(review.comparison).items()
    )
    answers = (
        f'<div class="card"><h3>{_badge(each.status)} {each.question}</h3>'
        f"<p>{escape(each.reason)}</p></div>"
        for each in review.answers
    )
    parts = [
        f"<dl>{''.join(facts)}</dl>",
        *_lead(review),
        f'<div class="row answers">{"".join(answers)}</div>',
        *_carried(review),
        *_findings(review),
        *_scores(review, with_plots),
        *_curves(review, subject, with_plots),
        *_changes(review),
    ]
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _lead(review: SweepReview) -> Iterator[str]:
    lead = review.lead
    for ranking, table, sentence in zip(lead.rankings, lead.tables, lead.sentences, strict=True):
        rows = []
        for standing, cells in zip(ranking.standings, table.rows, strict=True):
            shown, users = list(map(escape, cells)), table.headers.index(USERS)
            shown[users] = f'<b class="{lead.changes[standing].direction}">{shown[users]}</b>'
            rows.append(shown)
        yield f'<div class="card lead"><h3>{escape(sentence)}</h3>{_stacked(table.headers, rows)}'
        yield f"<p>{escape(_lead_key(ranking))}</p></div>"


def _lead_key(ranking: Ranking) -> str:
    return (
        f"Ranked by {ranking.ranked_by}, each at its best point within the goals. Users is the "
        "highest concurrency that met them; + means that no higher one was measured. "
        "An arrow leads from the baseline to this run."
    )


def _carried(review: SweepReview) -> Iterator[str]:
    """The page is headed by one commit, so what was measured at another must be in sight."""
    if rows := [[each.message] for each in review.findings if each.rule == "carried"]:
        title = f"{plural(len(rows), 'job')} carried over from earlier runs, not measured again"
        yield "<p></p>" + _folded(Table(title, ["Origin"], rows), False)


def _findings(review: SweepReview) -> Iterator[str]:
    if findings := in_reading_order(each for each in review.findings if each.rule != "carried"):
        rows = [[finding.level, finding.message, finding.file] for finding in findings]
        table = Table(plural(len(rows), "finding"), ["Level", "What", "File"], rows)
        yield "<p></p>" + _folded(table, findings[0].level == "error" and len(rows) <= 20)


def _scores(review: SweepReview, with_plots: bool) -> Iterator[str]:
    if not review.evals:
        return
    yield "<h2>Eval scores</h2>"
    gated = review.judgement.gated if review.judgement and with_plots else []
    gated.sort(key=lambda verdict: (verdict.margin, in_number_order(str(verdict.score))))
    if len(gated) > MOST_BARS:
        yield f"<p>The plot shows the {MOST_BARS} with the least margin; the table has all.</p>"
    if gated:
        from infx_actions.sweeps.results.plots import score_plot

        yield _image(score_plot(gated[:MOST_BARS]), "Each eval's lowest score and its threshold")
    yield _folded(review.eval_table(), not gated)
    if (changes := score_change_table(review.comparison.scores)).rows:
        yield _folded(changes, True)


def _curves(review: SweepReview, subject: ReportSubject, with_plots: bool) -> Iterator[str]:
    cards = list(_cards(review.comparison.curves))
    if not cards:
        return
    yield "<h2>Curves</h2>" + (_KEY if with_plots else "")
    coverage: dict[object, list[CurveVerdict]] = {}
    for verdict in review.curves:
        key, _run = verdict.curve.key
        coverage.setdefault(key, []).append(verdict)
    for number, (title, curves) in enumerate(cards, 1):
        yield f'<div class="card"><h3>{escape(title)}</h3>'
        yield _legend(curves, coverage, review.baseline.framework_aliases)
        trends = {color: trend_of(curve, review.baseline) for color, curve in curves.items()}
        # One earlier run is the baseline, which the card shows already.
        trends = {color: runs for color, runs in trends.items() if len(runs) > 1}
        is_plotted = with_plots and number <= MOST_PLOTTED_CARDS
        if is_plotted:
            from infx_actions.sweeps.results.plots import trend_plot

            yield f'<div class="row">{"".join(_plots(title, curves))}</div>'
            if trends:
                yield _image(trend_plot(trends, subject.date), f"Throughput over time: {title}")
        elif with_plots:
            yield f"<p>Only the first {MOST_PLOTTED_CARDS} groups of curves are plotted.</p>"
        yield '<div class="figures">'
        yield _folded(curve_point_table(list(curves.values())), not is_plotted)
        if trends:
            yield _folded(trend_table((curves[color], runs) for color, runs in trends.items()))
        yield "</div></div>"
    yield _folded(curve_table(review.curves))


def _cards(curves: Sequence[CurveComparison]) -> Iterator[tuple[str, dict[str, CurveComparison]]]:
    """The curves of each model and workload, by colour. The worst news stays first."""
    groups: dict[object, list[CurveComparison]] = {}
    for curve in curves:
        key = curve.results[0].deployment.key(WORKLOAD_LABELS)
        groups.setdefault(key, []).append(curve)
    for group in groups.values():
        deployment = group[0].results[0].deployment
        title = f"{deployment.model or 'unknown'} / {deployment.workload_name}"
        for start in range(0, len(group), len(_COLORS)):
            colored = dict(zip(_COLORS, group[start:], strict=False))
            yield f"{title}, continued" if start else title, colored


def _plots(title: str, curves: Mapping[str, CurveComparison]) -> Iterator[str]:
    from infx_actions.sweeps.results.plots import curves_plot, goal_plot

    goals = (goal for c in curves.values() for each in c.capacities for goal in each.now.goals)
    for goal in list(dict.fromkeys(goals))[:MOST_GOAL_PLOTS]:
        if plot := goal_plot(curves, goal):
            yield _image(plot, f"{goal.figure} against concurrency, and the goal {goal}: {title}")
    for metric in (INTERACTIVITY, E2EL, TTFT):
        if plot := curves_plot(curves, metric):
            yield _image(plot, f"Throughput against {metric.title}: {title}")


def _legend(
    curves: Mapping[str, CurveComparison],
    coverage: Mapping[object, Sequence[CurveVerdict]],
    aliases: Mapping[str, str],
) -> str:
    metrics = tuple(_HEADINGS) if any(curve.moves for curve in curves.values()) else ()
    rows = []
    for color, curve in curves.items():
        name = marked(curve.results[0].on_curve(aliases).engine_name, curve.is_synthetic)
        moves = {move.metric: move for move in curve.moves}
        changes = [
            f'<span class="{move.direction}">{move.amount}</span>' if move else ""
            for move in map(moves.get, metrics)
        ]
        frontiers = "<br>".join(
            f"{_badge(verdict.status)} {len(verdict.frontier)} of {len(verdict.curve.points)}"
            for verdict in coverage.get(curve.key, ())
        )
        why = f"{escape(curve.sentence)} <small>{escape(_images(curve))}</small>"
        swatch = f'<span style="color: {color}">&#9679;</span>'
        rows.append([f"{swatch} {escape(name)}", _badge(curve.direction), *changes, frontiers, why])
    headers = ["Curve", "Verdict", *(_HEADINGS[each] for each in metrics), "On frontier", "Why"]
    return f'<div class="legend">{_stacked(headers, rows)}</div>'


def _images(curve: CurveComparison) -> str:
    now, before = listing(images_of(curve.results), 3), listing(images_of(curve.baseline), 3)
    if before and now and before != now:
        return f"{now}; the baseline ran {before}"
    return now


def _changes(review: SweepReview) -> Iterator[str]:
    if not review.points:
        return
    yield '<h2>Every point against the baseline</h2><div class="figures">'
    for statistic in STATISTICS:
        yield _folded(change_table(review.points, statistic))
    yield "</div>"


def _badge(status: str) -> str:
    return f'<b class="badge {status if status in _BADGES else ""}">{status}</b>'


def _image(svg: bytes, description: str) -> str:
    # An SVG in `img` can run nothing, whatever text it holds.
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def _folded(table: Table, unfolded: bool = False) -> str:
    rows = [[_badge(c) if c in _BADGES else escape(c) for c in row] for row in table.rows]
    return (
        f"<details{' open' if unfolded else ''}><summary>{escape(table.title)}</summary>"
        f"{html_table(table.headers, rows)}</details>"
    )


def _stacked(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table that a narrow window shows as one list for each row, so that nothing is hidden."""
    named = [
        [
            cell and f"<i>{escape(header)}</i><span>{cell}</span>"
            for header, cell in zip(headers, row, strict=True)
        ]
        for row in rows
    ]
    return f'<div class="stacked">{html_table(headers, named)}</div>'


def html_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<div class="scroll"><table><tr>{head}</tr>\n{body}</table></div>'
