"""The latencies in a result row, flat or nested, and the interactivity of the whole response."""

from collections.abc import Mapping
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.values import positive

# InferenceX's agentic rows state these beside the figures for the visible text alone.
_OF_WHOLE_RESPONSE = {"intvty": "full_response_intvty", "tpot": "full_response_itl"}
# A stream was held back if its tokens came faster than this, in under this share of the wait for
# the first. The fastest of 7,215 published results takes over five times as long for a token.
_BUFFERED_SECONDS_A_TOKEN = 0.0005
_BUFFERED_SHARE = 0.1
_TAIL_STATISTICS = ("p99.9", "p99", "p95", "p90", "median")


def written_latency(row: Mapping[str, Any], statistic: str, metric: str) -> object:
    if "request_metrics" in row:
        percentile = "p50" if statistic == "median" else statistic
        if (nested := dig(row, "request_metrics", "latency", metric, percentile)) is not None:
            return nested
    return row.get(f"{statistic}_{metric}")


def row_latency(
    row: Mapping[str, Any], statistic: str, metric: str, answer_tokens: float | None
) -> float | None:
    """A latency of the row. `tpot` and `intvty` are those of the whole response.

    A stream that was held back shows nothing of the pace of its tokens, so the whole time of the
    request is shared among them.
    """
    if metric not in _OF_WHOLE_RESPONSE:
        return _latency(row, statistic, metric)
    if stated := _latency(row, statistic, _OF_WHOLE_RESPONSE[metric]):
        return stated
    if not (answer_tokens and _was_buffered(row, answer_tokens)):
        return _latency(row, statistic, metric)
    seconds = _latency(row, statistic, "e2el") or _latency(row, statistic, "ttft")
    if seconds is None:
        return None
    return positive(seconds / answer_tokens if metric == "tpot" else answer_tokens / seconds)


def slowest_request(row: Mapping[str, Any]) -> float | None:
    """The highest percentile of end-to-end latency that the row states."""
    return next(filter(None, (_latency(row, each, "e2el") for each in _TAIL_STATISTICS)), None)


def _was_buffered(row: Mapping[str, Any], answer_tokens: float) -> bool:
    for statistic in ("median", "mean"):
        rate, wait = _latency(row, statistic, "intvty"), _latency(row, statistic, "ttft")
        pace = _latency(row, statistic, "tpot") or (1 / rate if rate else None)
        if pace and wait:
            is_instant = pace * answer_tokens < wait * _BUFFERED_SHARE
            return is_instant and pace < _BUFFERED_SECONDS_A_TOKEN
    return False


def _latency(row: Mapping[str, Any], statistic: str, metric: str) -> float | None:
    return positive(written_latency(row, statistic, metric))
