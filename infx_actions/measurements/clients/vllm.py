"""`vllm bench serve --save-result`, and InferenceX's client, which writes the same keys."""

import re

from infx_actions.core.document import dig
from infx_actions.measurements.clients.summary import ClientSummary, Record, Spread, in_seconds
from infx_actions.measurements.points.values import number, whole


def read(record: Record) -> list[ClientSummary]:
    if not {"completed", "output_throughput", "total_token_throughput"} <= record.keys():
        return []
    summary = ClientSummary(
        client="vllm bench serve" if "endpoint_type" in record else "benchmark_serving",
        conc=whole(record.get("max_concurrency")),
        succeeded=whole(record["completed"]),
        failed=failed_requests(record),
        input_tokens=whole(record.get("total_input_tokens")),
        output_tokens=whole(record.get("total_output_tokens")),
        total_throughput=number(record["total_token_throughput"]),
        output_throughput=number(record["output_throughput"]),
        latencies={name: latency(record, name) for name in ("ttft", "tpot", "itl", "e2el")},
    )
    return [summary]


def latency(record: Record, metric: str) -> Spread:
    """From keys such as `p99.9_ttft_ms`."""
    pattern = re.compile(rf"(mean|median|std|p[0-9]+(?:\.[0-9]+)?)_{metric}_ms")
    matches = filter(None, map(pattern.fullmatch, record))
    return in_seconds({match[1]: record[match[0]] for match in matches}, 1000)


def failed_requests(record: Record) -> int | None:
    """Older versions state only how many were sent, or list an error, often empty, for each."""
    for stated in (record.get("failed"), dig(record, "benchmark_outcome", "failed")):
        if (failed := whole(stated)) is not None:
            return failed
    errors = record.get("errors")
    sent = len(errors) if isinstance(errors, list) else whole(record.get("num_prompts"))
    succeeded = whole(record["completed"])
    return None if sent is None or succeeded is None else max(sent - succeeded, 0)
