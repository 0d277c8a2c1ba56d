"""The work that a benchmark really did, as its client reports it and its row states it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.values import (
    first_stated,
    number,
    positive,
    text,
    whole,
    without_unknowns,
)

_SUCCEEDED = (
    ("num_requests_successful",),
    ("request_accounting", "records_profiled"),
    ("benchmark_outcome", "completed"),
    ("completed",),
)
_FAILED = (("benchmark_outcome", "failed"), ("failed",))
_REQUESTED = (("benchmark_outcome", "requested"), ("num_prompts",))
_SECONDS = (("request_metrics", "throughput", "duration_seconds"), ("duration_seconds",))
_PEAK_CONC = (("peak_concurrency",), ("max_concurrent_requests",))


@dataclass(frozen=True, slots=True)
class Work:
    """What happened in one run of a client. None is what the file does not say."""

    client: str | None = None
    client_version: str | None = None
    succeeded: int | None = None
    # With the empty ones: those that the client took for successes, though they brought no token.
    failed: int | None = None
    empty: int | None = None
    # Still running when the client's time was up, which is neither a success nor a failure.
    cut_off: int | None = None
    # Tokens in all, of the requests that succeeded.
    input_tokens: int | None = None
    output_tokens: int | None = None
    # Input tokens that came from the server's prefix cache.
    cached_tokens: int | None = None
    # Output tokens that the server made but did not stream, such as hidden reasoning.
    hidden_tokens: int | None = None
    seconds: float | None = None
    # Requests in flight: on average over the run, and at most.
    mean_conc: float | None = None
    peak_conc: int | None = None

    @classmethod
    def stated(cls, row: Mapping[str, Any]) -> "Work":
        """What a result row says. `row_keys` writes the same."""
        succeeded, failed = _request_counts(row)
        return cls(
            client=text(row.get("client")) or None,
            client_version=text(row.get("client_version")) or None,
            succeeded=succeeded,
            failed=failed,
            empty=whole(dig(row, "benchmark_outcome", "empty")),
            cut_off=whole(dig(row, "benchmark_outcome", "cut_off")),
            input_tokens=whole(row.get("total_input_tokens")),
            output_tokens=whole(row.get("total_output_tokens")),
            cached_tokens=whole(row.get("total_cached_tokens")),
            hidden_tokens=whole(row.get("total_hidden_tokens")),
            seconds=number(first_stated(row, _SECONDS)),
            mean_conc=positive(row.get("mean_concurrency")),
            peak_conc=whole(first_stated(row, _PEAK_CONC)) or None,
        )

    def row_keys(self) -> dict[str, Any]:
        """The keys of a result row that state it. What is unknown is left out."""
        outcome = {
            "completed": self.succeeded,
            "failed": self.failed,
            "empty": self.empty or None,
            "cut_off": self.cut_off or None,
        }
        keys = {
            "client": self.client,
            "client_version": self.client_version,
            "benchmark_outcome": without_unknowns(outcome),
            "total_input_tokens": self.input_tokens,
            "total_output_tokens": self.output_tokens,
            "total_cached_tokens": self.cached_tokens,
            "total_hidden_tokens": self.hidden_tokens,
            "duration_seconds": self.seconds,
            "mean_concurrency": self.mean_conc,
            "peak_concurrency": self.peak_conc,
        }
        return without_unknowns(keys)

    @property
    def sent(self) -> int | None:
        if self.succeeded is None or self.failed is None:
            return None
        return self.succeeded + self.failed + (self.cut_off or 0)

    @property
    def failed_share(self) -> float | None:
        """The share of failures among the requests that ended."""
        if self.succeeded is None or self.failed is None or not self.succeeded + self.failed:
            return None
        return self.failed / (self.succeeded + self.failed)

    @property
    def mean_input(self) -> float | None:
        """The real mean length of a prompt, in tokens."""
        return self._for_each_success(self.input_tokens)

    @property
    def mean_output(self) -> float | None:
        """The real mean length of an answer, in tokens."""
        return self._for_each_success(self.output_tokens)

    def _for_each_success(self, tokens: int | None) -> float | None:
        return tokens / self.succeeded if tokens and self.succeeded else None


def _request_counts(row: Mapping[str, Any]) -> tuple[int | None, int | None]:
    """How many requests succeeded, and how many failed. `num_requests_total` holds the warm-up."""
    succeeded = whole(first_stated(row, _SUCCEEDED))
    failed = _measured_errors(row.get("request_accounting"))
    if failed is None:
        failed = whole(first_stated(row, _FAILED))
    requested = whole(first_stated(row, _REQUESTED))
    if failed is None and requested is not None and succeeded is not None:
        cut_off = whole(dig(row, "benchmark_outcome", "cut_off")) or 0
        failed = max(requested - succeeded - cut_off, 0)
    return succeeded, failed


def _measured_errors(accounting: object) -> int | None:
    """An agentic row counts its warm-up's errors too. Where its sums show them, they are spared."""
    if accounting is None:
        return None
    errors, total, profiled, dropped, warm_up = (
        whole(dig(accounting, f"records_{name}"))
        for name in ("error_dropped", "total", "profiled", "dropped_total", "warmup_dropped")
    )
    if errors is None or profiled is None or dropped is None or warm_up is None:
        return errors
    adds_up = total == profiled + dropped and max(errors, warm_up) <= dropped
    return min(errors, dropped - warm_up) if adds_up else errors
