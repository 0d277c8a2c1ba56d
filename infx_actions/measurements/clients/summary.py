"""One run of a load generator, in the same units whichever program it was."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.measurements.points.values import number

Record = Mapping[str, Any]
# Seconds by statistic, such as `median` or `p99`.
Spread = Mapping[str, float]
# Below any clock's tick. Interactivity divides by a latency.
_LEAST_SECONDS = 1e-12


@dataclass(frozen=True, slots=True)
class ClientSummary:
    """None is a figure that the file does not state."""

    client: str
    # The most requests that were allowed at once.
    conc: int | None
    succeeded: int | None
    failed: int | None
    input_tokens: int | None
    output_tokens: int | None
    # Tokens a second, for the whole server.
    total_throughput: float | None
    output_throughput: float | None
    # By `ttft`, `tpot` (a request's mean time a token, after its first), `itl` and `e2el`.
    latencies: Mapping[str, Spread]
    cancelled: bool = False
    # The client's names of the latencies whose unit is not known.
    unknown_units: tuple[str, ...] = ()


def in_seconds(statistics: Mapping[str, object], units_a_second: float) -> Spread:
    """Clients write 0 or NaN for a latency that they could not measure. Those are left out."""
    seconds = {}
    for name, written in statistics.items():
        value = number(written)
        if value is not None and (value / units_a_second >= _LEAST_SECONDS or name == "std"):
            seconds[name] = value / units_a_second
    return seconds if seconds.keys() - {"std"} else {}
