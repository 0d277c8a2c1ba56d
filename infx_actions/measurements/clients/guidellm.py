"""guidellm's `benchmarks.json`, which may hold several runs."""

from infx_actions.core.document import dig
from infx_actions.measurements.clients.summary import ClientSummary, Record, Spread, in_seconds
from infx_actions.measurements.points.values import number, whole

_PERCENTILES = {"p90": "p90", "p95": "p95", "p99": "p99", "p99.9": "p999"}


def read(record: Record) -> list[ClientSummary]:
    benchmarks = record.get("benchmarks")
    if not isinstance(benchmarks, list):
        return []
    return [_summary(each) for each in benchmarks if dig(each, "metrics", "request_latency")]


def _summary(benchmark: Record) -> ClientSummary:
    def successful(metric: str) -> object:
        return dig(benchmark, "metrics", metric, "successful")

    # Up to version 0.3, the counts and the strategy stand elsewhere.
    totals = dig(benchmark, "metrics", "request_totals") or benchmark.get("request_totals")
    strategy = dig(benchmark, "config", "strategy") or dig(benchmark, "args", "strategy")
    return ClientSummary(
        client="guidellm",
        conc=1 if dig(strategy, "type_") == "synchronous" else whole(dig(strategy, "streams")),
        succeeded=whole(dig(totals, "successful")),
        # An `incomplete` request was cut off by the time limit, which is no fault of the server.
        failed=whole(dig(totals, "errored")),
        input_tokens=whole(dig(successful("prompt_token_count"), "total_sum")),
        output_tokens=whole(dig(successful("output_token_count"), "total_sum")),
        total_throughput=number(dig(successful("tokens_per_second"), "mean")),
        output_throughput=number(dig(successful("output_tokens_per_second"), "mean")),
        latencies={
            "ttft": _latency(successful("time_to_first_token_ms"), 1000),
            # Its own `time_per_output_token_ms` includes the wait for the first token.
            "tpot": _latency(successful("inter_token_latency_ms"), 1000),
            "e2el": _latency(successful("request_latency"), 1),
        },
    )


def _latency(metric: object, units_a_second: float) -> Spread:
    statistics = {
        "mean": dig(metric, "mean"),
        "median": dig(metric, "median"),
        "std": dig(metric, "std_dev"),
        **{ours: dig(metric, "percentiles", theirs) for ours, theirs in _PERCENTILES.items()},
    }
    return in_seconds(statistics, units_a_second)
