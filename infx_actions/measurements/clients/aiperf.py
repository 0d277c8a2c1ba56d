"""aiperf's `profile_export_aiperf.json`."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from infx_actions.core.document import dig
from infx_actions.core.text import listing
from infx_actions.measurements.clients.summary import (
    ClientSummary,
    Interval,
    Record,
    Spread,
    difference,
    in_seconds,
    mean_in_flight,
)
from infx_actions.measurements.points.planned_work import TEMPLATE_TOKENS, PlannedWork
from infx_actions.measurements.points.values import number, positive, text, whole
from infx_actions.measurements.points.work import Work

# What aiperf calls inter-token latency is a mean for each request, which vLLM calls TPOT.
_METRICS = {
    "ttft": "time_to_first_token",
    "tpot": "inter_token_latency",
    "itl": "inter_chunk_latency",
    "e2el": "request_latency",
}
_STATISTICS = {"mean": "avg", "median": "p50"} | {s: s for s in ("std", "p90", "p95", "p99")}
_UNITS_A_SECOND = {"sec": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read(record: Record) -> list[ClientSummary]:
    counts = (record.get("request_count"), record.get("error_request_count"))
    if "input_config" not in record or not any(isinstance(count, dict) for count in counts):
        return []
    latencies = {ours: _latency(record.get(theirs)) for ours, theirs in _METRICS.items()}
    # InferenceX's fork also times the tokens that show no text.
    if whole_response := _latency(record.get("full_response_inter_token_latency")):
        latencies["tpot"] = whole_response
    summary = ClientSummary(
        asked=_asked(record["input_config"]),
        work=_work(record, latencies["e2el"].get("mean")),
        input_throughput=_input_throughput(record),
        output_throughput=_value(record, "output_token_throughput"),
        latencies=latencies,
        fault=_fault(record),
        interval=_interval(record),
    )
    return [_with_server_counts(summary, record)]


def _interval(record: Record) -> Interval | None:
    """aiperf writes local time, with no zone."""
    with suppress(ValueError, OverflowError):
        times = (datetime.fromisoformat(text(record.get(n))) for n in ("start_time", "end_time"))
        return Interval.stated(*(each.timestamp() for each in times))
    return None


def _value(record: Record, metric: str) -> float | None:
    return number(dig(record, metric, "avg"))


def _request_count(record: Record, metric: str) -> int | None:
    """A count of zero is left out, or null."""
    return 0 if record.get(metric) is None else whole(_value(record, metric))


def _tokens(record: Record, total: str, mean: str) -> int | None:
    """Tokens of all successful requests. A total may cover only those that reported a count."""
    each, requests = _value(record, mean), _request_count(record, "request_count")
    summed = number(float(each) * requests) if each is not None and requests else None
    return whole(_value(record, total)) if summed is None else whole(round(summed))


def _asked(config: object) -> PlannedWork:
    phases = dig(config, "phases")
    if not isinstance(phases, list):
        phases = [dig(config, "loadgen")]
    measured = [p for p in phases if "warmup" not in (dig(p, "kind"), dig(p, "name"))]
    limits = {whole(dig(phase, "concurrency")) for phase in measured}
    rates = (positive(dig(phase, name)) for phase in measured for name in ("rate", "request_rate"))
    conc = limits.pop() if len(limits) == 1 else None
    return PlannedWork(conc=conc, request_rate=next(filter(None, rates), None))


def _work(record: Record, mean_latency: float | None) -> Work:
    succeeded, units = (
        _request_count(record, "request_count"),
        _units(record.get("benchmark_duration")),
    )
    duration = _value(record, "benchmark_duration")
    seconds = positive(duration / units) if duration and units else None
    in_flight = positive(_value(record, "effective_concurrency"))
    return Work(
        client="aiperf",
        client_version=text(record.get("aiperf_version")) or None,
        succeeded=succeeded,
        # It counts an answer without a token as an error itself.
        failed=_request_count(record, "error_request_count"),
        input_tokens=_tokens(record, "total_isl", "input_sequence_length"),
        output_tokens=_tokens(record, "total_osl", "output_sequence_length"),
        cached_tokens=_cached_tokens(record),
        seconds=seconds,
        mean_conc=in_flight or mean_in_flight(succeeded, mean_latency, seconds),
        peak_conc=whole(dig(record, "effective_concurrency", "max")) or None,
    )


def _cached_tokens(record: Record) -> int | None:
    """Not from the mean: a server may report a count only where it is above 0."""
    total = whole(_value(record, "total_usage_prompt_cache_read_tokens"))
    return whole(dig(record, "usage_prompt_cache_read_tokens", "sum")) if total is None else total


def _with_server_counts(summary: ClientSummary, record: Record) -> ClientSummary:
    """The run with the server's own counts of tokens, where the file has them.

    aiperf counts the text that it sent and saw, so it misses reasoning that is not streamed. Its
    count of the prompts stands unless more than a chat template lies between the two.
    """
    work = summary.work
    read_tokens = _tokens(record, "total_usage_prompt_tokens", "usage_prompt_tokens")
    made = _tokens(record, "total_usage_completion_tokens", "usage_completion_tokens")
    prompts = work.input_tokens
    if (
        prompts
        and read_tokens
        and abs(read_tokens - prompts) > TEMPLATE_TOKENS * (work.succeeded or 0)
    ):
        prompts = read_tokens
    if not (made and work.output_tokens):
        return summary.with_tokens(prompts, work.output_tokens)
    with_hidden = replace(work, hidden_tokens=max(made - work.output_tokens, 0))
    return replace(summary, work=with_hidden).with_tokens(prompts, made)


def _input_throughput(record: Record) -> float | None:
    if "total_token_throughput" in record:
        total = _value(record, "total_token_throughput")
        return difference(total, _value(record, "output_token_throughput"))
    # Early versions do not write it.
    requests = _value(record, "request_throughput")
    length = _value(record, "input_sequence_length")
    return None if requests is None or length is None else number(float(requests) * length)


def _fault(record: Record) -> str:
    if record.get("was_cancelled") is True:
        return "It was cancelled before its end. Run the job again."
    if record.get("is_complete") is False:
        return "It says that some of its records were lost. Read its output, and run the job again."
    unknown = [
        f"`{name}`" for name in _METRICS.values() if record.get(name) and not _units(record[name])
    ]
    return (
        f"The unit of {listing(unknown)} is not sec, ms, us or ns. Correct it." if unknown else ""
    )


def _units(metric: object) -> float | None:
    return _UNITS_A_SECOND.get(text(dig(metric, "unit")))


def _latency(metric: object) -> Spread:
    units = _units(metric)
    statistics = {ours: dig(metric, theirs) for ours, theirs in _STATISTICS.items()}
    return in_seconds(statistics, units) if units else {}
