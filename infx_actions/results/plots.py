"""The report's plots, as SVG. This is the only module that imports matplotlib."""

import io
import warnings
from collections.abc import Callable, Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from infx_actions.core.text import shorten
from infx_actions.evals.judge import ScoreVerdict
from infx_actions.evals.tables import eval_place, percent
from infx_actions.results.pareto import CurvePoint, CurveVerdict

_BLUE, _GREY, _ORANGE, _RED, _GREEN = "#0969da", "#8c959f", "#bc6c00", "#cf222e", "#1a7f37"
# The room that a label needs, as shares of the plot's width and height.
_LABEL_ROOM = (0.12, 0.07)
# The axes' arithmetic overflows far outside this range, and no measurement lies there.
_DRAWABLE = (1e-12, 1e15)


def curve_plot(verdict: CurveVerdict, baseline: CurveVerdict | None) -> bytes:
    def draw(axes: Axes) -> None:
        chosen = set(map(id, verdict.frontier))
        others = [point for point in verdict.curve.valid if id(point) not in chosen]
        earlier = baseline.frontier if baseline else ()
        series = [
            (earlier, "baseline frontier", "s--", _ORANGE, "none"),
            (others, "off the frontier", "o", _GREY, "none"),
            (verdict.frontier, "frontier", "o-", _BLUE, _BLUE),
        ]
        for points, label, style, color, fill in series:
            if places := _places(points):
                xs, ys = zip(*places, strict=True)
                axes.plot(xs, ys, style, color=color, markerfacecolor=fill, ms=5, label=label)
        if latencies := [x for x, _ in _places([*verdict.curve.valid, *earlier])]:
            axes.legend(loc="lower right", fontsize=8)
            if max(latencies) > 20 * min(latencies):
                axes.set_xscale("log")
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axes.xaxis.set_minor_formatter(NullFormatter())
                axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.12)
        axes.set_ylim(bottom=0)
        axes.set_xlabel(f"{verdict.curve.statistic.capitalize()} end-to-end latency (s)")
        axes.set_ylabel("Tokens/s per GPU")
        axes.grid(alpha=0.25)
        _label(axes, verdict.frontier)

    return _svg((4.4, 2.9), draw)


def score_plot(verdicts: Sequence[ScoreVerdict]) -> bytes:
    """Each row's lowest gated score beside its threshold."""

    def draw(axes: Axes) -> None:
        places = range(len(verdicts))
        colors = [{"PASS": _GREEN, "FAIL": _RED}.get(verdict.status, _GREY) for verdict in verdicts]
        axes.barh(places, [verdict.lowest or 0 for verdict in verdicts], 0.55, color=colors)
        bars = [verdict.threshold.value for verdict in verdicts]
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


def _label(axes: Axes, frontier: Sequence[CurvePoint]) -> None:
    """Name each point's concurrency, unless that would cover the label before it."""
    axes.autoscale_view()
    to_share = axes.transData + axes.transAxes.inverted()
    last = (-1.0, -1.0)
    for point in frontier:
        for place in _places([point]):
            x, y = to_share.transform(place)
            if x - last[0] > _LABEL_ROOM[0] or y - last[1] > _LABEL_ROOM[1]:
                name, last = f"c{point['conc']}", (x, y)
                axes.annotate(name, place, (-3, 5), textcoords="offset points", ha="right", size=8)


def _safe(name: str) -> str:
    """XML has no place for control characters or lone surrogates."""
    return "".join(character if character.isprintable() else " " for character in name)


def _places(points: Sequence[CurvePoint]) -> list[tuple[float, float]]:
    places = ((float(point["x"]), float(point["y"])) for point in points)
    return [place for place in places if _DRAWABLE[0] < min(place) and max(place) < _DRAWABLE[1]]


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
