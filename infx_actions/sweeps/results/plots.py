"""The report's plots, as SVG. This is the only module that imports matplotlib."""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import cycle
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from infx_actions.core.text import shorten
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.frontier import frontier_of
from infx_actions.measurements.compare.metrics import E2EL, INTERACTIVITY, TTFT, Metric
from infx_actions.measurements.evals.judge import ScoreVerdict
from infx_actions.measurements.evals.tables import eval_place, percent
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.ranking.standing import Standing
from infx_actions.planning.goals import Goal
from infx_actions.sweeps.results.trend import PastRun

_GREY, _RED, _GREEN = "#8c959f", "#cf222e", "#1a7f37"
_AXES = {
    INTERACTIVITY: "interactivity (tokens/s per user)",
    E2EL: "end-to-end latency (s)",
    TTFT: "TTFT (s)",
}
# The room that a label needs, as shares of the plot's width and height.
_LABEL_ROOM = (0.12, 0.07)
# They tell apart the deployments of one curve, which share its colour.
_MARKERS = "o^DvPX"
# The axes' arithmetic overflows far outside this range, and no measurement lies there.
_DRAWABLE = (1e-12, 1e15)


class Dot(NamedTuple):
    x: float
    throughput: float
    conc: int


def curves_plot(curves: Mapping[str, CurveComparison], metric: Metric) -> bytes | None:
    """Throughput against a metric, for curves by their colours. None if no point has both."""
    now = {color: _dots(curve.results, metric) for color, curve in curves.items()}
    before = {color: _dots(curve.baseline, metric) for color, curve in curves.items()}
    if not any(now.values()):
        return None
    statistic = next(iter(curves.values())).results[0].curve_statistic
    stated = (goal for c in curves.values() for each in c.capacities for goal in each.now.goals)
    on_axis = (goal for goal in stated if goal.figure == f"{statistic}_{metric.latency}")
    goals = [goal for goal in on_axis if _is_drawable(goal.limit)]

    def draw(axes: Axes) -> None:
        for color in curves:
            frontier = _frontier(now[color], metric)
            others = [dot for dot in now[color] if dot not in frontier]
            _line(axes, _frontier(before[color], metric), "s--", color, "none", alpha=0.6)
            _line(axes, others, "o", color, "none")
            _line(axes, frontier, "o-", color, color)
        places = [dot.x for dots in (*now.values(), *before.values()) for dot in dots]
        if max(places) > 20 * min(places):
            axes.set_xscale("log")
            is_wide = max(places) > 300 * min(places)
            axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 5)))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.1)
        axes.set_ylim(bottom=0)
        for goal in goals[:1]:
            _mark_goal(axes, goal, across=False)
        axes.set_xlabel(f"{statistic.capitalize()} {_AXES[metric]}")
        axes.set_ylabel("Total tokens/s per GPU")
        axes.grid(alpha=0.25)
        if len(now) == 1:
            _label(axes, _frontier(next(iter(now.values())), metric))

    return _svg((4.4, 3.1), draw)


def goal_plot(curves: Mapping[str, CurveComparison], goal: Goal) -> bytes | None:
    """The goal's figure against concurrency, for each deployment that has the goal."""
    changes = [
        (color, each)
        for color, curve in curves.items()
        for each in curve.capacities
        if goal in each.now.goals and _figures(each.now, goal)
    ]
    if not (changes and _is_drawable(goal.limit)):
        return None

    def draw(axes: Axes) -> None:
        for (color, change), marker in zip(changes, cycle(_MARKERS)):
            now, users = _figures(change.now, goal), change.now.capacity
            before = _figures(change.before, goal) if change.before else {}
            thin: dict[str, Any] = {"color": color, "marker": marker, "ms": 4.5, "lw": 1.3}
            axes.plot([*before], [*before.values()], "--", mfc="none", alpha=0.6, **thin)
            # A legend leaves out a label that starts with `_`.
            name = shorten(_safe(change.now.name), 30).lstrip("_")
            axes.plot([*now], [*now.values()], label=f"{name}: {users:,}", **thin)
            if users in now:
                axes.plot([users], [now[users]], "o", color=color, mfc="none", ms=11)
        if len(changes) <= len(_MARKERS):
            axes.legend(fontsize=8, frameon=False, handlelength=1.2, labelspacing=0.2)
        axes.set(xscale="log", yscale="log")
        axes.set(xlabel="Concurrency", ylabel=f"{goal.figure} ({goal.unit})")
        axes.margins(0.15)
        _mark_goal(axes, goal, across=True)
        axes.xaxis.set_major_locator(LogLocator(2, numticks=9))
        low, high = axes.get_ylim()
        subs = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
        axes.yaxis.set_major_locator(LogLocator(subs=subs))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.25)

    return _svg((4.4, 3.1), draw)


def trend_plot(trends: Mapping[str, Sequence[PastRun]], date: str) -> bytes:
    """Each curve's past, by its colour, up to the run of `date`, which is 100%."""

    def draw(axes: Axes) -> None:
        for color, runs in trends.items():
            dates = [*(run.origin.date for run in runs), date]
            days = date2num([datetime.fromisoformat(each) for each in dates])  # type: ignore[no-untyped-call]
            axes.plot(days, [*(run.share for run in runs), 1], ".-", color=color, lw=1)
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        # Without a least range, noise would fill the plot and look like a change.
        low, high = axes.get_ylim()
        axes.set_ylim(min(low, 0.95), max(high, 1.05))
        axes.set_ylabel("Throughput, as a\nshare of this run's")
        axes.grid(alpha=0.25)

    return _svg((13.2, 1.8), draw)


def score_plot(verdicts: Sequence[ScoreVerdict]) -> bytes:
    """Each row's lowest gated score beside its threshold."""

    def draw(axes: Axes) -> None:
        places = range(len(verdicts))
        colors = [{"PASS": _GREEN, "FAIL": _RED}.get(verdict.status, _GREY) for verdict in verdicts]
        axes.barh(places, [verdict.lowest or 0 for verdict in verdicts], 0.55, color=colors)
        bars = [math.nan if verdict.bar is None else verdict.bar for verdict in verdicts]
        axes.plot(bars, places, "|", color="black", ms=14, mew=2, label="threshold")
        names = [f"{v.score.task} on {eval_place(v.score)}" for v in verdicts]
        axes.set_yticks(places, [shorten(" ".join(name.split()), 90) for name in map(_safe, names)])
        axes.set(xlim=(0, 1), ylim=(len(verdicts) - 0.5, -0.5))
        # A score of 0 and an invalid one both have no bar.
        for place, verdict in zip(places, verdicts, strict=True):
            score = "invalid" if verdict.lowest is None else percent(verdict.lowest)
            beside = axes.get_yaxis_transform()
            axes.text(1.01, place, score, color=colors[place], va="center", transform=beside)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)

    return _svg((12, 0.75 + 0.24 * len(verdicts)), draw)


def _figures(standing: Standing, goal: Goal) -> dict[int, float]:
    values = ((load.conc, goal.value(load)) for load in standing.loads if load.counts)
    return {conc: value for conc, value in values if value and _is_drawable(value)}


def _is_drawable(value: float) -> bool:
    return _DRAWABLE[0] < value < _DRAWABLE[1]


def _mark_goal(axes: Axes, goal: Goal, across: bool) -> None:
    """A line at its limit, with a tint on the side that misses it."""
    line, span = (axes.axhline, axes.axhspan) if across else (axes.axvline, axes.axvspan)
    line(goal.limit, color=_RED, lw=1)
    low, high = axes.get_ylim() if across else axes.get_xlim()
    span(goal.limit, high if goal.is_ceiling else low, color=_RED, alpha=0.06, lw=0)
    axes.set(**{"ylim" if across else "xlim": (low, high)})
    axes.set_title(f"Goal: {goal}", color=_RED, fontsize=9, loc="left")


def _dots(measurements: Iterable[Measurement], metric: Metric) -> list[Dot]:
    dots = []
    for each in measurements:
        x, y = metric.of(each), each.throughput
        if x and y and not each.defects and _is_drawable(x) and _is_drawable(y):
            dots.append(Dot(x, y, each.conc))
    return dots


def _frontier(dots: Sequence[Dot], metric: Metric) -> list[Dot]:
    return frontier_of(dots, lambda dot: (-metric.merit(dot.x), dot.throughput))


def _line(
    axes: Axes, dots: Sequence[Dot], style: str, color: str, fill: str, alpha: float = 1
) -> None:
    xs, ys = [dot.x for dot in dots], [dot.throughput for dot in dots]
    axes.plot(xs, ys, style, color=color, markerfacecolor=fill, ms=4.5, lw=1.3, alpha=alpha)


def _label(axes: Axes, frontier: Sequence[Dot]) -> None:
    """Name each point's concurrency, unless that would cover the label before it."""
    axes.autoscale_view()
    to_share = axes.transData + axes.transAxes.inverted()
    last_x, last_y = -1.0, -1.0
    for dot in frontier:
        place = (dot.x, dot.throughput)
        x, y = to_share.transform(place)
        if abs(x - last_x) > _LABEL_ROOM[0] or abs(y - last_y) > _LABEL_ROOM[1]:
            axes.annotate(f"c{dot.conc}", place, (0, 6), textcoords="offset points", ha="center")
            last_x, last_y = x, y


def _safe(name: str) -> str:
    """XML has no place for control characters or lone surrogates."""
    return "".join(character if character.isprintable() else " " for character in name)


def _svg(inches: tuple[float, float], draw: Callable[[Axes], None]) -> bytes:
    style = {
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "infx",
    }
    with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the text, with fonts that matplotlib does not have.
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(inches, layout="constrained")
        draw(figure.subplots())
        figure.savefig(data := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return data.getvalue()
