"""The tables of the results commands."""

from collections.abc import Iterable, Mapping, Sequence

from infx_actions.core.tables import Table
from infx_actions.core.text import in_number_order, plural
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.metrics import P99_TTFT, failed_share
from infx_actions.measurements.compare.pairs import (
    BaselinePair,
    Difference,
    latency_difference,
    throughput_difference,
)
from infx_actions.measurements.compare.points import Repeats, repeats_of
from infx_actions.measurements.compare.scores import ScoreComparison
from infx_actions.measurements.evals.tables import percent
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.values import positive
from infx_actions.sweeps.results.pareto import CurveVerdict
from infx_actions.sweeps.results.trend import PastRun

STATISTICS = ("median", "p90", "p99", "p99.9")
# A heading, and the factor from the row's unit to the heading's.
_LATENCIES = {"ttft": ("TTFT (ms)", 1000), "intvty": ("interactivity", 1), "e2el": ("E2EL (s)", 1)}
_THROUGHPUT = "Total tokens/s/GPU"


def figure(value: object, factor: float = 1) -> str:
    found = positive(value)
    return f"{float(found) * factor:,.2f}" if found else "N/A"


def point_table(measurements: Iterable[Measurement]) -> Table:
    """A line for each point. One that was repeated shows its middle measurement."""
    points = sorted(repeats_of(measurements), key=lambda each: in_number_order(str(each.first)))
    headers = ["Point", _THROUGHPUT, *_headings("median")]
    cells = [_point_cells(each.middle, "median") for each in points]
    if any(tails := [P99_TTFT.of(each.middle) for each in points]):
        headers.append("P99 TTFT (ms)")
        cells = [[*own, figure(tail, 1000)] for own, tail in zip(cells, tails, strict=True)]
    if any(len(each.rows) > 1 for each in points):
        headers.append("Measured")
        cells = [[*own, _times_measured(each)] for own, each in zip(cells, points, strict=True)]
    return Table("Benchmark results", headers, cells)


def _times_measured(point: Repeats) -> str:
    if len(point.rows) == 1:
        return "once"
    said = plural(len(point.rows), "time")
    if failed := len(point.rows) - len(point.sound):
        said += f", {failed:,} failed"
    if len(ordered := sorted(row.throughput or 0 for row in point.sound)) > 1:
        said += f": {figure(ordered[0])} to {figure(ordered[-1])}"
    return said


def curve_table(verdicts: Iterable[CurveVerdict]) -> Table:
    cells = [[verdict.status, verdict.curve.name, verdict.reason] for verdict in verdicts]
    return Table("Pareto coverage", ["Verdict", "Curve", "Why"], cells)


def rate_table(rates: Mapping[str, Mapping[str, int]]) -> Table:
    cells = [
        [
            name,
            f"{rate['n_success']} of {rate['total']}",
            f"{rate['n_success'] / rate['total']:.0%}",
        ]
        for name, rate in rates.items()
        if rate["total"]
    ]
    return Table("Success rate", ["Hardware", "Jobs that passed", "Rate"], cells)


def change_table(pairs: Sequence[BaselinePair[Measurement]], statistic: str) -> Table:
    """The largest loss of throughput first, and points that the baseline lacks last."""

    def order(pair: BaselinePair[Measurement]) -> tuple[float, str]:
        change = throughput_difference(pair)
        return round(change.ratio, 3) if change else float("inf"), in_number_order(str(pair.result))

    cells = []
    for pair in sorted(pairs, key=order):
        result = pair.result
        throughput = _changed(result.throughput, throughput_difference(pair), 1)
        latencies = (
            _changed(result.latency(statistic, m), latency_difference(pair, statistic, m), factor)
            for m, (_, factor) in _LATENCIES.items()
        )
        cells.append([str(result), _beside_failures(throughput, result), *latencies])
    headers = ["Point", _THROUGHPUT, *_headings(statistic)]
    return Table(f"Against the baseline ({statistic})", headers, cells)


def score_change_table(scores: Iterable[ScoreComparison]) -> Table:
    cells = []
    for each in scores:
        result, before = each.result, each.baseline.score if each.baseline else None
        task, after = result.task, result.score
        if each.metric and each.difference is not None:
            task, after, before = f"{task}, {each.metric}", each.value, each.value - each.difference
        if before is not None and after is not None and not result.defects:
            figures = [percent(after), percent(before), f"{(after - before) * 100:+.2f}"]
            cells.append([each.direction, *figures, task, str(result)])
    headers = ["Verdict", "Score", "Baseline", "Change (points)", "Task", "Point"]
    return Table("Eval scores against the baseline", headers, cells)


def comparison_table(curves: Iterable[CurveComparison]) -> Table:
    cells = [[curve.direction, curve.name, curve.sentence] for curve in curves]
    return Table("Curves against the baseline", ["Verdict", "Curve", "Why"], cells)


def curve_point_table(curves: Sequence[CurveComparison]) -> Table:
    """The points of curves that share a workload, and so a statistic."""
    statistic = curves[0].results[0].curve_statistic
    cells = [_point_cells(each, statistic) for c in curves for each in _in_order(c.results)]
    return Table(plural(len(cells), "point"), ["Point", _THROUGHPUT, *_headings(statistic)], cells)


def trend_table(trends: Iterable[tuple[CurveComparison, Sequence[PastRun]]]) -> Table:
    """Each curve's newest run first."""
    cells = [
        [
            curve.name,
            origin.date[:10],
            origin.commit[:12],
            f"{share:.1%}",
            str(points),
            "step" if is_step else "",
        ]
        for curve, runs in trends
        for origin, share, points, is_step in reversed(runs)
    ]
    headers = ["Curve", "Date", "Commit", "Throughput, as a share of this run's", "Points", ""]
    return Table("Earlier runs", headers, cells)


def _in_order(measurements: Iterable[Measurement]) -> list[Measurement]:
    return sorted(measurements, key=lambda each: in_number_order(str(each)))


def _point_cells(measurement: Measurement, statistic: str) -> list[str]:
    throughput = _beside_failures(figure(measurement.throughput), measurement)
    latencies = (
        figure(measurement.latency(statistic, metric), factor)
        for metric, (_, factor) in _LATENCIES.items()
    )
    return [str(measurement), throughput, *latencies]


def _beside_failures(throughput: str, result: Measurement) -> str:
    """Requests that fail leave more room for the others, so they flatter a row's figures."""
    if result.defects:
        return "failed"
    share = failed_share(result)
    return f"{throughput}; {share:.1%} of requests failed" if share else throughput


def _headings(statistic: str) -> list[str]:
    return [f"{statistic.capitalize()} {heading}" for heading, _ in _LATENCIES.values()]


def _changed(value: object, change: Difference | None, factor: float) -> str:
    if not change:
        return f"{figure(value, factor)} (N/A)" if positive(value) else "N/A"
    difference = float(change.after - change.before) * factor
    return f"{figure(value, factor)} ({difference:+,.2f}, {change.ratio:+.1%})"
