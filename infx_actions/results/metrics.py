"""The measurements in a benchmark row, be it fixed-length or agentic, flat or nested."""

from typing import Any

from infx_actions.core.document import dig
from infx_actions.evals.traits import result_scenario
from infx_actions.evals.values import positive, shown, whole
from infx_actions.matrix.rows import AGENTIC, VIDEO, Row


def throughput(row: Row) -> Any:
    """Total tokens a second for each GPU, as written."""
    nested = dig(row, "request_metrics", "throughput", "per_gpu", "total_tput_tps")
    return row.get("tput_per_gpu") if nested is None else nested


def latency(row: Row, statistic: str, metric: str) -> Any:
    """Such as the `median` of `ttft`, as written."""
    nested = dig(row, "request_metrics", "latency", metric, statistic.replace("median", "p50"))
    return row.get(f"{statistic}_{metric}") if nested is None else nested


def curve_statistic(row: Row) -> str:
    """Which end-to-end latency a row is plotted by."""
    return "p90" if result_scenario(row) == AGENTIC else "median"


def point_failure(row: Row) -> str:
    """Why a row is no measurement; empty if it is one."""
    if whole(row.get("num_requests_successful")) == 0:
        return "No request succeeded."
    value = throughput(row)
    if positive(value) or result_scenario(row) == VIDEO:
        return ""
    return "It has no throughput." if value is None else f"Its throughput is {shown(value)}."
