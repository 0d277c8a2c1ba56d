"""The report as one HTML page that runs no script and loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from html import escape

from infx_actions.core.findings import in_reading_order
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.results.pareto import CurveVerdict
from infx_actions.results.review import SweepReview
from infx_actions.results.tables import (
    STATISTICS,
    change_table,
    curve_table,
    figure,
    score_change_table,
)

MOST_PLOTS = 300
MOST_BARS = 30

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
h1 { font-size: 24px; margin: 0 0 12px; }
h2 { font-size: 18px; margin: 22px 0 8px; }
h3 { font-size: 14px; margin: 0; overflow-wrap: anywhere; }
p { margin: 4px 0; color: #59636e; }
img { max-width: 100%; }
summary { cursor: pointer; color: #0969da; }
.cards { display: grid; gap: 12px; align-items: start;
  grid-template-columns: repeat(auto-fill, minmax(min(360px, 100%), 1fr)); }
.answers { align-items: stretch; grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); }
.cards > div { border: 1px solid #d1d9e0; border-radius: 6px; padding: 10px 12px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 4px 8px; border-bottom: 1px solid #e6eaef; }
.changes td + td { white-space: nowrap; }
.badge { font-size: 12px; padding: 1px 7px; border-radius: 9px; background: #e6eaef; }
.PASS { background: #dafbe1; color: #116329; }
.WARN, .warning { background: #fff8c5; color: #7d4e00; }
.FAIL, .error { background: #ffebe9; color: #a40e26; }
</style>
<h1>Sweep report</h1>
"""
_BADGES = ("PASS", "WARN", "FAIL", "error", "warning", "notice")


def render_page(
    review: SweepReview, baseline_curves: Sequence[CurveVerdict], with_plots: bool
) -> str:
    answers = (
        f"<div><h3>{_badge(a.status)} {a.question}</h3><p>{escape(a.reason)}</p></div>"
        for a in review.answers
    )
    parts = [
        f'<div class="cards answers">{"".join(answers)}</div>',
        *_findings(review),
        *_scores(review, with_plots),
        *_curves(review.curves, baseline_curves, with_plots),
        *_changes(review),
    ]
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _findings(review: SweepReview) -> Iterator[str]:
    if findings := in_reading_order(review.findings):
        rows = [[finding.level, finding.message, finding.file] for finding in findings]
        table = Table(plural(len(rows), "finding"), ["Level", "What", "File"], rows)
        yield "<p></p>" + _folded(table, findings[0].level == "error" and len(rows) <= 20)


def _scores(review: SweepReview, with_plots: bool) -> Iterator[str]:
    if not review.evals:
        return
    yield "<h2>Eval scores against their thresholds</h2>"
    gated = review.judgement.gated if review.judgement and with_plots else []
    gated.sort(key=lambda verdict: verdict.margin)
    if len(gated) > MOST_BARS:
        yield f"<p>The plot shows the {MOST_BARS} with the least margin; the table has all.</p>"
    if gated:
        from infx_actions.results.plots import score_plot

        yield _image(score_plot(gated[:MOST_BARS]), "Each eval's lowest score and its threshold")
    yield _folded(review.eval_table(), not gated)


def _curves(
    curves: Sequence[CurveVerdict], baseline: Sequence[CurveVerdict], with_plots: bool
) -> Iterator[str]:
    if not curves:
        return
    earlier = {verdict.curve.key: verdict for verdict in baseline}
    yield '<h2>Throughput against latency</h2><div class="cards">'
    in_order = sorted(curves, key=lambda v: (not v.verifiable, v.status == "PASS"))
    for verdict in in_order[:MOST_PLOTS]:
        name, reason = verdict.curve.name, escape(verdict.reason)
        yield f"<div><h3>{_badge(verdict.status)} {escape(name)}</h3><p>{reason}</p>"
        if verdict.verifiable and with_plots:
            from infx_actions.results.plots import curve_plot

            plot = curve_plot(verdict, earlier.get(verdict.curve.key))
            yield _image(plot, f"Throughput against latency: {name}")
        yield _folded(_point_table(verdict), not with_plots) + "</div>"
    yield "</div>"
    if len(curves) > MOST_PLOTS:
        yield f"<p>Not plotted: {plural(len(curves) - MOST_PLOTS, 'more curve')}.</p>"
        yield _folded(curve_table(curves))


def _point_table(verdict: CurveVerdict) -> Table:
    chosen = set(map(id, verdict.frontier))
    rows = []
    for point in sorted(verdict.curve.points, key=lambda point: (point["layout"], point["conc"])):
        figures = [str(point["conc"]), figure(point["x"]), figure(point["y"])]
        rows.append([point["layout"], *figures, "yes" if id(point) in chosen else ""])
    return Table("Points", ["Layout", "Conc", "E2EL (s)", "Tokens/s/GPU", "Frontier"], rows)


def _changes(review: SweepReview) -> Iterator[str]:
    scores = score_change_table(review.scores)
    if not (review.points or scores.rows):
        return
    yield '<h2>Changes</h2><div class="changes">'
    for statistic in STATISTICS if review.points else ():
        yield _folded(change_table(review.points, statistic), statistic == STATISTICS[0])
    if scores.rows:
        yield _folded(scores, True)
    yield "</div>"


def _badge(status: str) -> str:
    return f'<b class="badge {status if status in _BADGES else ""}">{status}</b>'


def _image(svg: bytes, description: str) -> str:
    # An SVG in `img` can run nothing, whatever text it holds.
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def _folded(table: Table, unfolded: bool = False) -> str:
    head = "".join(f"<th>{escape(header)}</th>" for header in table.headers)
    body = "\n".join(
        "<tr>"
        + "".join(f"<td>{_badge(c) if c in _BADGES else escape(c)}</td>" for c in row)
        + "</tr>"
        for row in table.rows
    )
    return (
        f"<details{' open' if unfolded else ''}><summary>{escape(table.title)}</summary>"
        f'<div class="scroll"><table><tr>{head}</tr>\n{body}</table></div></details>'
    )
