"""The tables of the results commands."""

from collections.abc import Iterable, Mapping, Sequence

from infx_actions.compare.pairs import (
    BaselinePair,
    Difference,
    latency_difference,
    throughput_difference,
)
from infx_actions.core.tables import Table
from infx_actions.evals.tables import percent
from infx_actions.points.eval_score import EvalScore
from infx_actions.points.measurement import Measurement
from infx_actions.points.values import positive
from infx_actions.results.pareto import CurveVerdict

STATISTICS = ("median", "p90", "p99", "p99.9")
# A heading, and the factor from the row's unit to the heading's.
_LATENCIES = {"ttft": ("TTFT (ms)", 1000), "intvty": ("interactivity", 1), "e2el": ("E2EL (s)", 1)}
_THROUGHPUT = "Tokens/s/GPU"


def figure(value: object, factor: float = 1) -> str:
    found = positive(value)
    return f"{float(found) * factor:,.2f}" if found else "N/A"


def point_table(measurements: Iterable[Measurement]) -> Table:
    cells = [
        [
            str(each),
            "failed" if each.defects else figure(each.throughput),
            *(figure(each.latency("median", m), factor) for m, (_, factor) in _LATENCIES.items()),
        ]
        for each in measurements
    ]
    return Table("Benchmark results", ["Point", _THROUGHPUT, *_headings("median")], cells)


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
    return Table("Success rate", ["Hardware", "Jobs", "Rate"], cells)


def change_table(pairs: Sequence[BaselinePair[Measurement]], statistic: str) -> Table:
    """The largest loss of throughput first, and points that the baseline lacks last."""

    def order(pair: BaselinePair[Measurement]) -> float:
        return change.ratio if (change := throughput_difference(pair)) else float("inf")

    cells = []
    for pair in sorted(pairs, key=order):
        result = pair.result
        throughput = _changed(result.throughput, throughput_difference(pair), 1)
        latencies = (
            _changed(result.latency(statistic, m), latency_difference(pair, statistic, m), factor)
            for m, (_, factor) in _LATENCIES.items()
        )
        cells.append([str(result), "failed" if result.defects else throughput, *latencies])
    headers = ["Point", _THROUGHPUT, *_headings(statistic)]
    return Table(f"Against the baseline ({statistic})", headers, cells)


def score_change_table(pairs: Iterable[BaselinePair[EvalScore]]) -> Table:
    cells = []
    for pair in pairs:
        result, before = pair.result, pair.baseline.score if pair.baseline else None
        if before is not None and result.score is not None and not result.defects:
            change = f"{(result.score - before) * 100:+.2f}"
            cells.append([str(result), result.task, percent(before), percent(result.score), change])
    headers = ["Point", "Task", "Baseline", "Score", "Change (points)"]
    return Table("Eval scores against the baseline", headers, cells)


def _headings(statistic: str) -> list[str]:
    return [f"{statistic.capitalize()} {heading}" for heading, _ in _LATENCIES.values()]


def _changed(value: object, change: Difference | None, factor: float) -> str:
    if not change:
        return f"{figure(value, factor)} (N/A)" if positive(value) else "N/A"
    difference = float(change.after - change.before) * factor
    return f"{figure(value, factor)} ({difference:+,.2f}, {change.ratio:+.1%})"
