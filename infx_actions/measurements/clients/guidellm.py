"""guidellm's `benchmarks.json`, which may hold several runs."""

from dataclasses import replace

from infx_actions.core.document import dig
from infx_actions.measurements.clients.summary import (
    ClientSummary,
    Interval,
    Record,
    Spread,
    difference,
    in_seconds,
)
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.values import number, positive, text, whole
from infx_actions.measurements.points.work import Work

_PERCENTILES = {"p90": "p90", "p95": "p95", "p99": "p99", "p99.9": "p999"}


def read(record: Record) -> list[ClientSummary]:
    benchmarks = record.get("benchmarks")
    if not isinstance(benchmarks, list):
        return []
    version = text(dig(record, "metadata", "guidellm_version")) or None
    runs = (each for each in benchmarks if dig(each, "metrics", "request_latency"))
    return [
        _with_cut_off_work(_without_empty_answers(_summary(run, version), run), run) for run in runs
    ]


def _summary(benchmark: Record, version: str | None) -> ClientSummary:
    def successful(metric: str) -> object:
        return dig(benchmark, "metrics", metric, "successful")

    # Up to version 0.3, the counts and the strategy stand elsewhere.
    totals = dig(benchmark, "metrics", "request_totals") or benchmark.get("request_totals")
    strategy = dig(benchmark, "config", "strategy") or dig(benchmark, "args", "strategy")
    in_flight = dig(benchmark, "metrics", "request_concurrency", "total")
    input_tokens = whole(dig(successful("prompt_token_count"), "total_sum"))
    output = number(dig(successful("output_tokens_per_second"), "mean"))
    return ClientSummary(
        asked=PlannedWork(conc=_limit(strategy), request_rate=positive(dig(strategy, "rate"))),
        work=Work(
            client="guidellm",
            client_version=version,
            succeeded=whole(dig(totals, "successful")),
            failed=whole(dig(totals, "errored")),
            cut_off=whole(dig(totals, "incomplete")),
            input_tokens=input_tokens,
            output_tokens=whole(dig(successful("output_token_count"), "total_sum")),
            cached_tokens=_cached_tokens(_successes(benchmark), input_tokens),
            seconds=positive(benchmark.get("duration")),
            mean_conc=positive(dig(in_flight, "mean")),
            peak_conc=whole(dig(in_flight, "max")) or None,
        ),
        input_throughput=difference(number(dig(successful("tokens_per_second"), "mean")), output),
        output_throughput=output,
        latencies={
            "ttft": _latency(successful("time_to_first_token_ms"), 1000),
            # Its own `time_per_output_token_ms` includes the wait for the first token.
            "tpot": _latency(successful("inter_token_latency_ms"), 1000),
            "e2el": _latency(successful("request_latency"), 1),
        },
        interval=Interval.stated(benchmark.get("start_time"), benchmark.get("end_time")),
    )


def _limit(strategy: object) -> int | None:
    if dig(strategy, "type_") == "synchronous":
        return 1
    return whole(dig(strategy, "streams")) or whole(dig(strategy, "max_concurrency"))


def _successes(benchmark: Record) -> list[object]:
    """The successful requests that the file lists, which may be only a sample."""
    listed = dig(benchmark, "requests", "successful")
    return listed if isinstance(listed, list) else []


def _cached_tokens(requests: list[object], input_tokens: int | None) -> int | None:
    counts = [whole(dig(each, "input_metrics", "cached_tokens")) for each in requests]
    prompts = sum(whole(dig(each, "prompt_tokens")) or 0 for each in requests)
    if not (input_tokens and prompts) or all(count is None for count in counts):
        return None
    return whole(input_tokens * sum(filter(None, counts)) // prompts)


def _without_empty_answers(summary: ClientSummary, benchmark: Record) -> ClientSummary:
    requests = _successes(benchmark)
    if len(requests) != summary.work.succeeded:
        return summary
    empty = [each for each in requests if dig(each, "output_tokens") == 0]
    prompts = sum(whole(dig(each, "prompt_tokens")) or 0 for each in empty)
    return summary.with_empty(len(empty), prompts, 0)


def _with_cut_off_work(summary: ClientSummary, benchmark: Record) -> ClientSummary:
    """The run with the tokens that the server made for requests that the time limit cut off.

    Their prompts count in the same proportion: guidellm credits them whole, even if never read.
    """
    made = positive(dig(benchmark, "metrics", "output_tokens_per_second", "total", "mean"))
    reading, writing = summary.input_throughput, summary.output_throughput
    if not (summary.work.cut_off and made and reading and writing) or made <= writing:
        return summary
    return replace(
        summary, input_throughput=number(reading * (made / writing)), output_throughput=made
    )


def _latency(metric: object, units_a_second: float) -> Spread:
    statistics = {
        "mean": dig(metric, "mean"),
        "median": dig(metric, "median"),
        "std": dig(metric, "std_dev"),
        **{ours: dig(metric, "percentiles", theirs) for ours, theirs in _PERCENTILES.items()},
    }
    return in_seconds(statistics, units_a_second)
