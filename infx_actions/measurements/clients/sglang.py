"""A line of `python -m sglang.bench_serving --output-file`. It descends from vLLM's client."""

from infx_actions.measurements.clients.summary import ClientSummary, Record
from infx_actions.measurements.clients.vllm import failed_requests, latency
from infx_actions.measurements.points.values import number, whole

_KEYS = {"completed", "input_throughput", "output_throughput", "median_e2e_latency_ms"}
_METRICS = {"ttft": "ttft", "tpot": "tpot", "itl": "itl", "e2el": "e2e_latency"}


def read(record: Record) -> list[ClientSummary]:
    if not record.keys() >= _KEYS:
        return []
    # Only newer versions write the sum.
    reading, writing = number(record["input_throughput"]), number(record["output_throughput"])
    summary = ClientSummary(
        client="sglang.bench_serving",
        # Its `concurrency` is a measured mean, not the limit.
        conc=whole(record.get("max_concurrency")),
        succeeded=whole(record["completed"]),
        failed=failed_requests(record),
        input_tokens=whole(record.get("total_input_tokens")),
        output_tokens=whole(record.get("total_output_tokens")),
        total_throughput=None if reading is None or writing is None else number(reading + writing),
        output_throughput=writing,
        latencies={ours: latency(record, theirs) for ours, theirs in _METRICS.items()},
    )
    return [summary]
