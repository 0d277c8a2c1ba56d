"""One curve's trend as inline SVG, whose steps are links and whose runs explain themselves."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from html import escape
from statistics import median
from typing import NamedTuple

from infx_actions.measurements.compare.baseline import Origin
from infx_actions.sweeps.trend.curves import CurveStep, CurveTrend, Line

_WIDTH, _HEIGHT = 600, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 580, 22, 196
_MOST_POINT_LINES, _MOST_TICKS = 16, 6
# Labels of steps that are nearer than this would overlap.
_LABEL_WIDTH = 84


class _TimeSpan(NamedTuple):
    start: datetime
    end: datetime

    def x(self, moment: datetime) -> float:
        share = (moment - self.start) / (self.end - self.start) if self.end > self.start else 1
        return _LEFT + share * (_RIGHT - _LEFT)

    def ticks(self) -> Iterator[datetime]:
        midnight = self.start.replace(hour=0, minute=0, second=0)
        days = [midnight + timedelta(count) for count in range(1, (self.end - midnight).days + 1)]
        months = [day for day in days if day.day == 1]
        chosen = months if len(months) >= 3 else days or [self.end]
        yield from chosen[:: -(-len(chosen) // _MOST_TICKS)]


def _moment(run: Origin) -> datetime:
    return datetime.fromisoformat(run.date)


def chart(trend: CurveTrend, link: Callable[[CurveStep], str]) -> str:
    """`link` gives a step's address, or nothing."""
    span = _TimeSpan(_moment(min(trend.middle)), _moment(max(trend.middle)))
    low, high = _range_of(list(trend.middle.values()))

    def y(share: float) -> float:
        return _BOTTOM - (min(max(share, low), high) - low) / (high - low) * (_BOTTOM - _TOP)

    def place(run: Origin, share: float) -> tuple[float, float]:
        return round(span.x(_moment(run)), 1), round(y(share), 1)

    def polyline(line: Line, style: str) -> str:
        corners = " ".join("{},{}".format(*place(*each)) for each in line.items())
        return f'<polyline class="{style}" points="{corners}"/>'

    parts = [
        f'<path class="grid" d="M{_LEFT} {y(share):.1f}H{_RIGHT}"/>'
        f'<text x="{_LEFT - 5}" y="{y(share) + 4:.1f}" text-anchor="end">{share:.0%}</text>'
        for share in _round_shares(low, high)
    ]
    parts += (
        f'<path class="grid" d="M{span.x(day):.1f} {_TOP}V{_BOTTOM}"/>'
        f'<text x="{span.x(day):.1f}" y="{_BOTTOM + 16}" class="middle">{day:%Y-%m-%d}</text>'
        for day in span.ticks()
    )
    parts += (polyline(line, "point") for line in trend.points[:_MOST_POINT_LINES])
    parts.append(polyline(trend.middle, "curve"))
    for run, share in trend.middle.items():
        if not low <= share <= high:
            x, edge = place(run, share)
            parts.append(f'<text x="{x + 5:.1f}" y="{edge + 2:.1f}">{share:.0%}</text>')
        said = f"{_run_words(run)}: {share:.1%}, at most {trend.peaks[run]:,.0f} tokens/s/GPU"
        parts.append(
            '<circle cx="{}" cy="{}" r="2">'.format(*place(run, share))
            + f"<title>{escape(said)}</title></circle>"
        )
    labelled: list[float] = []
    for step in sorted(trend.steps, key=lambda step: step.change):
        x, height = place(step.origin, trend.middle[step.origin])
        has_room = step.change < 0 and all(abs(x - other) > _LABEL_WIDTH for other in labelled)
        labelled += [x] if has_room else []
        parts.append(_step(step, x, height, has_room, link(step)))
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-label="{escape(trend.name)} over time">'
        f"{''.join(parts)}</svg>"
    )


def _run_words(run: Origin) -> str:
    return f"{run.date[:10]} {run.commit[:12]}".strip()


def _step(step: CurveStep, x: float, y: float, is_labelled: bool, address: str) -> str:
    kind, rise = ("fall", -9) if step.change < 0 else ("gain", 9)
    mark = f"<title>{escape(_run_words(step.origin))}: {step.change:+.1%}</title>"
    if step.change < 0:
        mark += f'<path class="guide" d="M{x} {_TOP - 4}V{_BOTTOM}"/>'
    mark += f'<path d="M{x} {y}l-5 {rise}h10z"/>'
    if is_labelled:
        words = f"{_moment(step.origin):%m-%d} {step.change:+.1%}"
        mark += f'<text x="{min(x, _WIDTH - 40)}" y="{_TOP - 8}" class="middle">{words}</text>'
    mark = f'<g class="{kind}">{mark}</g>'
    return f'<a href="{escape(address)}">{mark}</a>' if address else mark


def _range_of(shares: list[float]) -> tuple[float, float]:
    """One broken night must not flatten the others, so it is drawn at the edge."""
    held = [shares[0], *map(median, zip(shares, shares[1:], shares[2:], strict=False)), shares[-1]]
    low, high = min(0.95, *held), max(1.05, *held)
    return low - (high - low) * 0.15, high + (high - low) * 0.15


def _round_shares(low: float, high: float) -> list[float]:
    gaps = (base * 10.0**power for power in range(-2, 300) for base in (1, 2, 5))
    gap = next(gap for gap in gaps if (high - low) / gap <= _MOST_TICKS)
    shares = (count * gap for count in range(int(high / gap) + 1))
    return [share for share in shares if share >= low]
