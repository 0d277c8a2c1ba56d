"""The figures that say whether a benchmark worked, from a result row or a client's own file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.values import number, whole

_PER_GPU = ("request_metrics", "throughput", "per_gpu")
# Where each format keeps a figure: result rows, then vLLM's client and its kin, then aiperf.
_THROUGHPUT_PER_GPU = ((*_PER_GPU, "total_tput_tps"), ("tput_per_gpu",))
_CLIENT_THROUGHPUT = (("total_token_throughput", "avg"), ("total_token_throughput",))
_OUTPUT = (
    (*_PER_GPU, "output_tput_tps"),
    ("output_tput_per_gpu",),
    ("total_output_tokens", "avg"),
    ("total_output_tokens",),
    ("output_throughput",),
    ("output_token_throughput", "avg"),
)
_SUCCEEDED = (
    ("num_requests_successful",),
    ("request_accounting", "records_profiled"),
    ("benchmark_outcome", "completed"),
    ("completed",),
    ("request_count", "avg"),
)
_FAILED = (("benchmark_outcome", "failed"), ("failed",), ("error_request_count", "avg"))
_REQUESTED = (("benchmark_outcome", "requested"), ("num_prompts",))
_SECONDS = (("request_metrics", "throughput", "duration_seconds"), ("duration_seconds",))


@dataclass(frozen=True, slots=True)
class Figures:
    """None is a figure that the result does not state."""

    # These three are as written, so they may be NaN or text. A row states its throughput for each
    # GPU, and a client for the whole server. The output is a rate or a count of tokens.
    throughput: object
    client_throughput: object
    output: object
    succeeded: int | None
    failed: int | None
    seconds: float | None
    calls_itself_failed: bool

    @classmethod
    def stated(cls, result: Mapping[str, Any]) -> "Figures":
        succeeded, failed = _request_counts(result)
        return cls(
            throughput=_first(result, _THROUGHPUT_PER_GPU),
            client_throughput=_first(result, _CLIENT_THROUGHPUT),
            output=_first(result, _OUTPUT),
            succeeded=succeeded,
            failed=failed,
            seconds=number(_first(result, _SECONDS)),
            calls_itself_failed=dig(result, "benchmark_outcome", "status") == "failed",
        )


def _request_counts(result: Mapping[str, Any]) -> tuple[int | None, int | None]:
    """How many requests succeeded, and how many failed. `num_requests_total` holds the warm-up."""
    if isinstance(benchmarks := result.get("benchmarks"), list):
        return _guidellm_count(benchmarks, "successful"), _guidellm_count(benchmarks, "errored")
    succeeded = whole(_first(result, _SUCCEEDED))
    failed = _measured_errors(result.get("request_accounting"))
    if failed is None:
        failed = whole(_first(result, _FAILED))
    requested = whole(_first(result, _REQUESTED))
    if failed is None and requested is not None and succeeded is not None:
        failed = max(requested - succeeded, 0)
    return succeeded, failed


def _measured_errors(accounting: object) -> int | None:
    """An agentic row counts its warm-up's errors too. Where its sums show them, they are spared."""
    errors, total, profiled, dropped, warm_up = (
        whole(dig(accounting, f"records_{name}"))
        for name in ("error_dropped", "total", "profiled", "dropped_total", "warmup_dropped")
    )
    if errors is None or profiled is None or dropped is None or warm_up is None:
        return errors
    adds_up = total == profiled + dropped and max(errors, warm_up) <= dropped
    return min(errors, dropped - warm_up) if adds_up else errors


def _guidellm_count(benchmarks: list[object], state: str) -> int | None:
    counts = [whole(dig(each, "metrics", "request_totals", state)) for each in benchmarks]
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _first(result: Mapping[str, Any], paths: tuple[tuple[str, ...], ...]) -> object:
    for path in paths:
        if (value := dig(result, *path)) is not None:
            return value
    return None
