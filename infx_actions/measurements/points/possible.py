"""Whether a row's throughput can be true beside its own latency.

By Little's law, throughput times latency is the number of requests in flight, and a client keeps
no more of them than its concurrency.
"""

from collections.abc import Iterator

from infx_actions.core.document import dig
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.values import positive

# Of the concurrency. A median can be twice the mean; 7,218 published rows reach 1.04 at most.
_MOST_IN_FLIGHT = 2
# An agentic session may have several requests open at once.
_MOST_IN_FLIGHT_PER_SESSION = 10


def why_impossible(measurement: Measurement) -> str:
    """Why a row's figures cannot be true; empty if they can, or it states too little."""
    is_agentic = measurement.deployment.workload.is_timed
    most = measurement.conc * (_MOST_IN_FLIGHT_PER_SESSION if is_agentic else _MOST_IN_FLIGHT)
    in_flight = max(_requests_in_flight(measurement), default=0)
    if in_flight <= most:
        return ""
    return (
        f"At its latency, its throughput needs {in_flight:,.0f} requests in flight, and its "
        f"concurrency is {measurement.conc:,}."
    )


def _requests_in_flight(measurement: Measurement) -> Iterator[float]:
    """One figure for each pair of a throughput and a latency that the row states."""
    deployment, row = measurement.deployment, measurement.raw
    # A figure may be per GPU of one role or of all, so the smallest role's GPUs are counted.
    sizes = [(w.num_workers or 1) * w.tp for w in deployment.workers if w.tp]
    gpus = min(sizes, default=1)
    nested = dig(row, "request_metrics", "throughput", "per_gpu", "output_tput_tps")
    output = positive(row.get("output_tput_per_gpu", nested))
    if output and (per_user := measurement.latency("median", "intvty")):
        yield output * gpus / per_user
    work = PlannedWork.of(deployment, measurement.conc)
    seconds = measurement.latency("mean", "e2el") or measurement.latency("median", "e2el")
    if not (seconds and work.isl and work.osl):
        return
    if output:
        yield output * gpus * seconds / work.osl
    if measurement.throughput:
        tokens = work.isl + work.osl + (work.shared_prefix or 0)
        yield measurement.throughput * gpus * seconds / tokens
