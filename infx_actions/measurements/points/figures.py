"""The figures of a result that say whether its benchmark worked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.latencies import slowest_request
from infx_actions.measurements.points.values import first_stated, positive
from infx_actions.measurements.points.work import Work

_PER_GPU = ("request_metrics", "throughput", "per_gpu")
_THROUGHPUT_PER_GPU = ((*_PER_GPU, "total_tput_tps"), ("tput_per_gpu",))
# A result may keep the keys of the client that it was made from.
_CLIENT_THROUGHPUT = (("total_token_throughput", "avg"), ("total_token_throughput",))
_OUTPUT_PER_GPU = ((*_PER_GPU, "output_tput_tps"), ("output_tput_per_gpu",))
_OUTPUT = (
    *_OUTPUT_PER_GPU,
    ("total_output_tokens", "avg"),
    ("total_output_tokens",),
    ("output_throughput",),
)


@dataclass(frozen=True, slots=True)
class Figures:
    """The figures that say whether a benchmark worked. Those not stated are None."""

    # These three are as written, so they may be NaN or text. A row states its throughput for each
    # GPU, and a client for the whole server. The output is a rate or a count of tokens.
    throughput: object
    client_throughput: object
    output: object
    work: Work
    slowest_request: float | None
    calls_itself_failed: bool

    @classmethod
    def stated(cls, result: Mapping[str, Any]) -> "Figures":
        return cls(
            throughput=first_stated(result, _THROUGHPUT_PER_GPU),
            client_throughput=first_stated(result, _CLIENT_THROUGHPUT),
            output=first_stated(result, _OUTPUT),
            work=Work.stated(result),
            slowest_request=slowest_request(result),
            calls_itself_failed=dig(result, "benchmark_outcome", "status") == "failed",
        )


def output_per_gpu(row: Mapping[str, Any]) -> float | None:
    """Output tokens a second, as the row states them: with disaggregation, for a decode GPU."""
    return positive(first_stated(row, _OUTPUT_PER_GPU))
