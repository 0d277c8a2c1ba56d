"""One run of a load generator, in the same units whichever program it was."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.values import number, positive, whole
from infx_actions.measurements.points.work import Work

Record = Mapping[str, Any]
# Seconds by statistic, such as `median` or `p99`.
Spread = Mapping[str, float]
# Below any clock's tick. Interactivity divides by a latency.
_LEAST_SECONDS = 1e-12


class Interval(NamedTuple):
    """When a client measured, in Unix seconds."""

    start: float
    end: float

    @classmethod
    def stated(cls, start: object, end: object) -> "Interval | None":
        first, last = positive(start), positive(end)
        return cls(first, last) if first and last and first < last else None

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class ClientSummary:
    """What a client was asked to do, and what happened. None is what the file does not state."""

    # Its `conc` is the most requests that were allowed at once.
    asked: PlannedWork
    work: Work
    # Tokens a second, for the whole server.
    input_throughput: float | None
    output_throughput: float | None
    # By `ttft`, `tpot` (a request's mean time a token, after its first), `itl` and `e2el`.
    latencies: Mapping[str, Spread]
    # Why the file gives no figures that can be used, and the remedy.
    fault: str = ""
    interval: Interval | None = None

    @property
    def total_throughput(self) -> float | None:
        if self.input_throughput is None or self.output_throughput is None:
            return None
        return number(self.input_throughput + self.output_throughput)

    def with_tokens(self, input_tokens: int | None, output_tokens: int | None) -> "ClientSummary":
        """The same run with truer counts of its tokens, and the throughput that follows."""
        work = self.work
        return replace(
            self,
            work=replace(work, input_tokens=input_tokens, output_tokens=output_tokens),
            input_throughput=_scaled(self.input_throughput, input_tokens, work.input_tokens),
            output_throughput=_scaled(self.output_throughput, output_tokens, work.output_tokens),
        )

    def with_empty(self, empty: int, input_tokens: int, output_tokens: int) -> "ClientSummary":
        """The same run with this many successes as failures, less the tokens credited to them."""
        work, succeeded = self.work, self.work.succeeded
        if not empty or succeeded is None:
            return self
        failed = (work.failed or 0) + empty
        recounted = replace(work, succeeded=succeeded - empty, failed=failed, empty=empty)
        return replace(self, work=recounted).with_tokens(
            work.input_tokens and whole(max(work.input_tokens - input_tokens, 0)),
            work.output_tokens and whole(max(work.output_tokens - output_tokens, 0)),
        )


def _scaled(rate: float | None, tokens: int | None, counted: int | None) -> float | None:
    if rate is None or tokens is None or not counted or tokens == counted:
        return rate
    return number(rate * (tokens / counted))


def difference(total: float | None, part: float | None) -> float | None:
    return None if total is None or part is None else number(float(total) - part)


def mean_in_flight(
    requests: int | None, mean_latency: float | None, seconds: float | None
) -> float | None:
    """How many requests were in flight on average, by Little's law."""
    return (
        positive(requests * mean_latency / seconds)
        if requests and mean_latency and seconds
        else None
    )


def in_seconds(statistics: Mapping[str, object], units_a_second: float) -> Spread:
    """A latency's statistics, in seconds.

    Clients write 0 or NaN for a latency that they could not measure. Those are left out.
    """
    seconds = {}
    for name, written in statistics.items():
        value = number(written)
        if value is not None and (value / units_a_second >= _LEAST_SECONDS or name == "std"):
            seconds[name] = value / units_a_second
    return seconds if seconds.keys() - {"std"} else {}
