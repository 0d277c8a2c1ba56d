"""The tables of the results commands."""

from collections.abc import Iterable, Mapping, Sequence

from infx_actions.evals.judge import row_failure
from infx_actions.evals.tables import Table, percent
from infx_actions.evals.traits import describe, result_traits
from infx_actions.evals.values import positive
from infx_actions.matrix.rows import Row
from infx_actions.results.baseline import Change, Pair
from infx_actions.results.metrics import latency, throughput
from infx_actions.results.pareto import CurveVerdict

STATISTICS = ("median", "p90", "p99", "p99.9")
# A heading, and the factor from the row's unit to the heading's.
_LATENCIES = {"ttft": ("TTFT (ms)", 1000), "intvty": ("interactivity", 1), "e2el": ("E2EL (s)", 1)}
_THROUGHPUT = "Tokens/s/GPU"


def figure(value: object, factor: float = 1) -> str:
    found = positive(value)
    return f"{float(found) * factor:,.2f}" if found else "N/A"


def point_table(rows: Iterable[Row]) -> Table:
    cells = [
        [
            describe(result_traits(row)),
            figure(throughput(row)),
            *(figure(latency(row, "median", m), factor) for m, (_, factor) in _LATENCIES.items()),
        ]
        for row in rows
    ]
    return Table("Benchmark results", ["Point", _THROUGHPUT, *_headings("median")], cells)


def curve_table(verdicts: Iterable[CurveVerdict]) -> Table:
    cells = [[verdict.status, verdict.curve.key, verdict.reason] for verdict in verdicts]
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


def change_table(pairs: Sequence[Pair], statistic: str) -> Table:
    """The largest loss of throughput first, and points that the baseline lacks last."""

    def order(pair: Pair) -> float:
        return change.ratio if (change := pair.throughput()) else float("inf")

    cells = [
        [
            describe(result_traits(pair.row)),
            _changed(throughput(pair.row), pair.throughput(), 1),
            *(
                _changed(latency(pair.row, statistic, m), pair.latency(statistic, m), factor)
                for m, (_, factor) in _LATENCIES.items()
            ),
        ]
        for pair in sorted(pairs, key=order)
    ]
    headers = ["Point", _THROUGHPUT, *_headings(statistic)]
    return Table(f"Against the baseline ({statistic})", headers, cells)


def score_change_table(pairs: Iterable[Pair]) -> Table:
    cells = [
        [
            describe(result_traits(pair.row)),
            pair.row["task"],
            percent(pair.baseline["score"]),
            percent(pair.row["score"]),
            f"{(pair.row['score'] - pair.baseline['score']) * 100:+.2f}",
        ]
        for pair in pairs
        if pair.baseline and not row_failure(pair.row)
    ]
    headers = ["Point", "Task", "Baseline", "Score", "Change (points)"]
    return Table("Eval scores against the baseline", headers, cells)


def _headings(statistic: str) -> list[str]:
    return [f"{statistic.capitalize()} {heading}" for heading, _ in _LATENCIES.values()]


def _changed(value: object, change: Change | None, factor: float) -> str:
    if not change:
        return f"{figure(value, factor)} (N/A)" if positive(value) else "N/A"
    difference = float(change.after - change.before) * factor
    return f"{figure(value, factor)} ({difference:+,.2f}, {change.ratio:+.1%})"
