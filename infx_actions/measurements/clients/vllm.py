"""`vllm bench serve --save-result`, and what the clients that descend from it have in common."""

import re
from collections.abc import Mapping
from dataclasses import replace

from infx_actions.core.document import dig
from infx_actions.measurements.clients.summary import (
    ClientSummary,
    Interval,
    Record,
    Spread,
    difference,
    in_seconds,
    mean_in_flight,
)
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.values import number, positive, whole
from infx_actions.measurements.points.work import Work

_CALLS_ITSELF_FAILED = "Its `benchmark_outcome.status` is `failed`. Read its output."


def read(record: Record) -> list[ClientSummary]:
    if not {"completed", "output_throughput", "total_token_throughput"} <= record.keys():
        return []
    # InferenceX's client, and vLLM's before it became a command, write the same figures.
    client = "vllm bench serve" if "endpoint_type" in record else "benchmark_serving"
    latencies = {name: latency(record, name) for name in ("ttft", "tpot", "itl", "e2el")}
    output = number(record["output_throughput"])
    summary = ClientSummary(
        asked=asked_load(record),
        work=stated_work(record, client, latencies),
        input_throughput=difference(number(record["total_token_throughput"]), output),
        output_throughput=output,
        latencies=latencies,
        fault=_CALLS_ITSELF_FAILED
        if dig(record, "benchmark_outcome", "status") == "failed"
        else "",
        # Only InferenceX's client states these.
        interval=Interval.stated(
            record.get("benchmark_start_time_unix"), record.get("benchmark_end_time_unix")
        ),
    )
    return [without_empty_answers(summary, record)]


def asked_load(record: Record) -> PlannedWork:
    """The load that the client was asked for.

    An unlimited request rate is written as `inf` or `Infinity`.
    """
    rate = positive(record.get("request_rate"))
    return PlannedWork(conc=whole(record.get("max_concurrency")), request_rate=rate)


def latency(record: Record, metric: str) -> Spread:
    """From keys such as `p99.9_ttft_ms`."""
    pattern = re.compile(rf"(mean|median|std|p[0-9]+(?:\.[0-9]+)?)_{metric}_ms")
    matches = filter(None, map(pattern.fullmatch, record))
    return in_seconds({match[1]: record[match[0]] for match in matches}, 1000)


def stated_work(record: Record, client: str, latencies: Mapping[str, Spread]) -> Work:
    work = Work(
        client=client,
        succeeded=whole(record["completed"]),
        failed=_failed_requests(record),
        input_tokens=whole(record.get("total_input_tokens")),
        output_tokens=whole(record.get("total_output_tokens")),
        seconds=positive(record.get("duration")),
        # Counted by the second, so it is never too low, and too high for short requests.
        peak_conc=whole(record.get("max_concurrent_requests")) or None,
    )
    mean = mean_in_flight(work.succeeded, _mean_latency(latencies, work), work.seconds)
    return replace(work, mean_conc=mean)


def _mean_latency(latencies: Mapping[str, Spread], work: Work) -> float | None:
    """By default, vLLM's client writes only the two parts of it."""
    whole_request, wait, pace = (latencies[name].get("mean") for name in ("e2el", "ttft", "tpot"))
    if whole_request or not (wait and pace and work.mean_output):
        return whole_request
    return wait + pace * (work.mean_output - 1)


def _failed_requests(record: Record) -> int | None:
    """Older versions state only how many were sent, or list an error, often empty, for each."""
    for stated in (record.get("failed"), dig(record, "benchmark_outcome", "failed")):
        if (failed := whole(stated)) is not None:
            return failed
    errors = record.get("errors")
    sent = len(errors) if isinstance(errors, list) else whole(record.get("num_prompts"))
    succeeded = whole(record["completed"])
    return None if sent is None or succeeded is None else max(sent - succeeded, 0)


def without_empty_answers(summary: ClientSummary, record: Record) -> ClientSummary:
    """The run with the successes that brought no token as failures, if the file lists requests.

    Such a request has a length of 0, or, where the client credits it with all that it asked for,
    no first token. A failed request has a length of 0 too, and not always an error.
    """
    lengths, succeeded = record.get("output_lens"), summary.work.succeeded
    if not isinstance(lengths, list) or not succeeded or len(lengths) < succeeded:
        return summary

    def column(name: str) -> list[object]:
        values = record.get(name)
        is_whole = isinstance(values, list) and len(values) == len(lengths)
        return record[name] if is_whole else [None] * len(lengths)

    answered = prompt_tokens = credited = 0
    columns = zip(lengths, *map(column, ("input_lens", "ttfts", "generated_texts")), strict=True)
    for length, prompt, ttft, generated in columns:
        if length == 0 or (ttft == 0 and not generated):
            credited += whole(length) or 0
        else:
            answered += 1
            prompt_tokens += whole(prompt) or 0
    empty, all_prompts = max(succeeded - answered, 0), summary.work.input_tokens or 0
    unanswered = all_prompts - prompt_tokens if prompt_tokens else all_prompts * empty // succeeded
    return summary.with_empty(empty, max(unanswered, 0), credited)
