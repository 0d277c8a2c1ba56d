"""aiperf's `profile_export_aiperf.json`."""

from infx_actions.core.document import dig
from infx_actions.measurements.clients.summary import ClientSummary, Record, Spread, in_seconds
from infx_actions.measurements.points.values import number, text, whole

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
    summary = ClientSummary(
        client="aiperf",
        conc=_concurrency(record["input_config"]),
        succeeded=_request_count(record, "request_count"),
        failed=_request_count(record, "error_request_count"),
        input_tokens=whole(_value(record, "total_isl")),
        output_tokens=whole(_value(record, "total_osl")),
        total_throughput=_total_throughput(record),
        output_throughput=_value(record, "output_token_throughput"),
        latencies={ours: _latency(record.get(theirs)) for ours, theirs in _METRICS.items()},
        cancelled=record.get("was_cancelled") is True,
        unknown_units=tuple(
            name for name in _METRICS.values() if record.get(name) and not _units(record[name])
        ),
    )
    return [summary]


def _value(record: Record, metric: str) -> float | None:
    return number(dig(record, metric, "avg"))


def _request_count(record: Record, metric: str) -> int | None:
    """A count of zero is left out, or null."""
    return 0 if record.get(metric) is None else whole(_value(record, metric))


def _concurrency(config: object) -> int | None:
    phases = dig(config, "phases")
    if not isinstance(phases, list):
        return whole(dig(config, "loadgen", "concurrency"))
    measured = (p for p in phases if "warmup" not in (dig(p, "kind"), dig(p, "name")))
    limits = {whole(dig(phase, "concurrency")) for phase in measured}
    return limits.pop() if len(limits) == 1 else None


def _total_throughput(record: Record) -> float | None:
    if "total_token_throughput" in record:
        return _value(record, "total_token_throughput")
    # Early versions do not write it.
    requests = _value(record, "request_throughput")
    length = _value(record, "input_sequence_length")
    output = _value(record, "output_token_throughput")
    if requests is None or length is None or output is None:
        return None
    return number(float(requests) * length + output)


def _units(metric: object) -> float | None:
    return _UNITS_A_SECOND.get(text(dig(metric, "unit")))


def _latency(metric: object) -> Spread:
    units = _units(metric)
    statistics = {ours: dig(metric, theirs) for ours, theirs in _STATISTICS.items()}
    return in_seconds(statistics, units) if units else {}
