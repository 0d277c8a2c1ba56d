"""Results and their comparison as flat records, which `pandas.DataFrame` takes."""

from collections.abc import Iterator
from typing import TypedDict

from infx_actions.measurements.compare.capacity import CapacityChange
from infx_actions.measurements.compare.curves import PointComparison
from infx_actions.measurements.compare.metrics import failed_share
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.values import text
from infx_actions.measurements.ranking.loads import MeasuredLoad
from infx_actions.planning.configs.prices import Prices


class LabelRecord(TypedDict):
    config: str | None
    model: str | None
    workload: str
    hw: str | None
    framework: str | None
    precision: str | None
    spec_decoding: str | None
    layout: str
    image: str | None


class ResultRecord(LabelRecord):
    """One benchmark row. Latencies are in seconds, and None is unknown."""

    conc: int
    repeat: int
    date: str | None
    # Why it is no measurement, in which case it has no figures.
    defect: str | None
    synthetic: bool
    failed_requests: float | None
    tput_per_gpu: float | None
    output_tput_per_gpu: float | None
    dollars_per_million_output_tokens: float | None
    joules_per_output_token: float | None
    median_ttft: float | None
    p90_ttft: float | None
    p99_ttft: float | None
    median_tpot: float | None
    p90_tpot: float | None
    p99_tpot: float | None
    median_e2el: float | None
    p90_e2el: float | None
    p99_e2el: float | None
    median_intvty: float | None
    p90_intvty: float | None
    p99_intvty: float | None


class ChangeRecord(LabelRecord):
    """One figure beside its baseline. A `change` of 0.1 is a tenth more."""

    conc: int | None
    metric: str
    before: float | None
    after: float | None
    change: float | None
    uncertainty: float | None
    direction: str
    verdict: str | None
    # That of the whole comparison.
    status: str


def result_record(row: Measurement, prices: Prices) -> ResultRecord:
    load = MeasuredLoad(row.conc, [row])
    return {
        **_labels(row),
        "conc": row.conc,
        "repeat": row.repeat,
        "date": text(row.raw.get("date")) or row.provenance.time or None,
        "defect": sentences(row.defects) or None,
        "synthetic": row.is_synthetic,
        "failed_requests": failed_share(row),
        "tput_per_gpu": load.throughput,
        "output_tput_per_gpu": load.output_throughput,
        "dollars_per_million_output_tokens": load.dollars_per_million_output_tokens(prices),
        "joules_per_output_token": load.joules_per_output_token,
        "median_ttft": load.latency("median", "ttft"),
        "p90_ttft": load.latency("p90", "ttft"),
        "p99_ttft": load.latency("p99", "ttft"),
        "median_tpot": load.latency("median", "tpot"),
        "p90_tpot": load.latency("p90", "tpot"),
        "p99_tpot": load.latency("p99", "tpot"),
        "median_e2el": load.latency("median", "e2el"),
        "p90_e2el": load.latency("p90", "e2el"),
        "p99_e2el": load.latency("p99", "e2el"),
        "median_intvty": load.latency("median", "intvty"),
        "p90_intvty": load.latency("p90", "intvty"),
        "p99_intvty": load.latency("p99", "intvty"),
    }


def change_records(comparison: BaselineComparison) -> list[ChangeRecord]:
    """The capacities, then each figure of each point."""
    status = comparison.status
    records = [_of_capacity(each, status) for each in comparison.capacities]
    points = (point for curve in comparison.curves for point in curve.points)
    return records + [record for point in points for record in _of_point(point, status)]


def _of_capacity(change: CapacityChange, status: str) -> ChangeRecord:
    before, after = change.before and change.before.capacity, change.now.capacity
    return _uncompared(change.now.first, "capacity", status) | {
        "conc": None,
        "before": before,
        "after": after,
        "change": after / before - 1 if before else None,
        "direction": change.direction,
        "verdict": change.verdict,
    }


def _of_point(point: PointComparison, status: str) -> Iterator[ChangeRecord]:
    result = point.pair.result
    now = MeasuredLoad(result.conc, point.repeats.rows)
    for move in point.moves:
        yield _uncompared(result, move.metric.key, status) | {
            "before": move.metric.of(point.pair.baseline) if point.pair.baseline else None,
            "after": now.middle(move.metric.of),
            "change": move.change,
            "uncertainty": move.uncertainty,
            "direction": move.direction,
            "verdict": move.verdict,
        }
    if not point.moves:
        yield _uncompared(result, "throughput", status) | {
            "before": point.pair.baseline.throughput if point.pair.baseline else None,
            "after": now.throughput,
            "direction": "worse" if point.broke else "not compared",
            "verdict": next(iter(point.verdicts), None),
        }


def _uncompared(row: Measurement, metric: str, status: str) -> ChangeRecord:
    return {
        **_labels(row),
        "conc": row.conc,
        "metric": metric,
        "before": None,
        "after": None,
        "change": None,
        "uncertainty": None,
        "direction": "not compared",
        "verdict": None,
        "status": status,
    }


def _labels(row: Measurement) -> LabelRecord:
    each = row.deployment
    return {
        "config": row.provenance.config or None,
        "model": each.model,
        "workload": each.workload_name,
        "hw": each.hardware,
        "framework": each.framework,
        "precision": each.precision,
        "spec_decoding": each.spec_decoding,
        "layout": each.layout_name,
        "image": each.image,
    }
