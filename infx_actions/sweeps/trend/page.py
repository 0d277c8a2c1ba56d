"""The trend page: one HTML file that runs no script and loads nothing."""

from collections.abc import Iterator, Sequence
from functools import partial
from html import escape

from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.github.events import is_sha
from infx_actions.sweeps.results.page import html_table
from infx_actions.sweeps.trend.chart import chart
from infx_actions.sweeps.trend.curves import CurveStep, CurveTrend

# The older falls are folded.
_SHOWN_FALLS = 8

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Trend</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff;
  max-width: 1240px; margin: 20px auto; padding: 0 16px; overflow-wrap: break-word; }
h1, h3 { margin: 0; }
h3 { font-size: 15px; }
p { margin: 4px 0; color: #59636e; }
a, summary { color: #0969da; cursor: pointer; }
.charts { display: grid; gap: 12px; align-items: start;
  grid-template-columns: repeat(auto-fill, minmax(min(480px, 100%), 1fr)); }
section { border: 1px solid #d1d9e0; border-radius: 6px; padding: 10px 12px;
  content-visibility: auto; contain-intrinsic-size: auto 310px; }
section:target { border-color: #0969da; box-shadow: 0 0 0 2px #0969da; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { text-align: left; padding: 3px 16px 3px 0; border-bottom: 1px solid #e6eaef; }
svg { font-size: 12px; fill: #59636e; }
polyline, .grid { fill: none; stroke: #e6eaef; }
.point { stroke: #c2d6f0; }
.curve { stroke: #0969da; stroke-width: 2; }
circle { fill: #0969da; stroke: transparent; stroke-width: 6; }
.middle { text-anchor: middle; }
.fall { fill: #cf222e; color: #cf222e; font-weight: 600; }
.gain { fill: #1a7f37; color: #1a7f37; }
.guide { stroke: #cf222e; stroke-dasharray: 2 3; }
</style>
<h1>Trend</h1>
"""
_KEY = (
    "<p>Total throughput, as a share of the newest run's. The thick line is the median of a "
    "curve's points, which are the thin ones. A step is a lasting "
    '<span class="fall">▼ fall</span> or <span class="gain">▲ gain</span> of half or more of them. '
    "A single run far off is drawn at the edge, with its figure. Days are in UTC.</p>"
)
_STEP_HEADERS = ("First measured", "Change", "Points", "Run before", "Commits")


def render_trend(trends: Sequence[CurveTrend], rankings: Sequence[Table], home: str) -> str:
    """`home` is the repository's address on GitHub. Without it, commits are only named."""
    runs = sorted({run for trend in trends for run in trend.middle})
    parts = [
        f"<p>{plural(len(trends), 'curve')} in {plural(len(runs), 'run')}, from "
        f"{runs[0].date[:10]} to {runs[-1].date[:10]}. Go to the "
        '<a href="#curves">curves</a> or to <a href="#ranking">today\'s ranking</a>.</p>',
        "<h2>Newest falls</h2>",
        *_falls(trends, home),
        f'<h2 id="curves">Curves</h2>{_KEY}<div class="charts">',
        *(_card(number, trend, home) for number, trend in enumerate(trends)),
        '</div><h2 id="ranking">Today\'s ranking</h2>',
        "<p>Each deployment as it was last measured.</p>",
    ]
    for ranking in rankings:
        cells = [[*map(escape, row)] for row in ranking.rows]
        parts.append(f"<h3>{escape(ranking.title)}</h3>{html_table(ranking.headers, cells)}<br>")
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _falls(trends: Sequence[CurveTrend], home: str) -> Iterator[str]:
    falls = [
        (step, f'<a href="#curve-{number}">{escape(trend.name)}</a>')
        for number, trend in enumerate(trends)
        for step in trend.steps
        if step.change < 0
    ]
    falls.sort(key=lambda fall: (fall[0].origin, -fall[0].change), reverse=True)
    rows = [[curve, *_step_cells(step, home)] for step, curve in falls]
    headers = ("Curve", *_STEP_HEADERS)
    yield html_table(headers, rows[:_SHOWN_FALLS]) if rows else "<p>No curve has fallen.</p>"
    if older := rows[_SHOWN_FALLS:]:
        yield _folded(plural(len(older), "older fall"), html_table(headers, older))


def _card(number: int, trend: CurveTrend, home: str) -> str:
    newest = max(trend.peaks)
    rows = [_step_cells(step, home) for step in reversed(trend.steps)]
    steps = _folded(plural(len(rows), "step"), html_table(_STEP_HEADERS, rows))
    return (
        f'<section id="curve-{number}"><h3>{escape(trend.name)}</h3>'
        f"<p>At most {trend.peaks[newest]:,.0f} tokens/s/GPU on {escape(newest.date[:10])}.</p>"
        f"{chart(trend, partial(_address, home=home))}"
        f"{steps if rows else '<p>No step.</p>'}</section>"
    )


def _step_cells(step: CurveStep, home: str) -> list[str]:
    before, after = step.before.commit, step.origin.commit
    commits = escape(f"{before[:9]}..{after[:9]}" if before not in ("", after) else after[:9])
    if address := _address(step, home):
        commits = f'<a href="{escape(address)}">{commits}</a>'
    return [
        escape(step.origin.date[:10]),
        f'<span class="{"fall" if step.change < 0 else "gain"}">{step.change:+.1%}</span>',
        f"{step.moved} of {step.points}",
        escape(step.before.date[:10]),
        f"{commits}, as before" if after and before == after else commits or "not recorded",
    ]


def _address(step: CurveStep, home: str) -> str:
    before, after = step.before.commit, step.origin.commit
    if not (home and is_sha(after)):
        return ""
    is_range = is_sha(before) and before != after
    return f"{home}/compare/{before}...{after}" if is_range else f"{home}/commit/{after}"


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{title}</summary>{html}</details>"
