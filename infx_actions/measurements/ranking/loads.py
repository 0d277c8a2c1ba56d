"""One deployment at one concurrency, with each figure as the middle of its repeats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import final

from infx_actions.measurements.points.figures import output_per_gpu
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.values import number, positive, text, whole
from infx_actions.planning.configs.prices import Prices
from infx_actions.planning.goals import Goal
from infx_actions.planning.workers import ROLES

_MILLIONS_AN_HOUR = 3600 / 1e6


@final
@dataclass(frozen=True, slots=True)
class MeasuredLoad:
    conc: int
    # Its repeats, failed ones too.
    rows: Sequence[Measurement]

    @property
    def counts(self) -> bool:
        """Whether at least half of its rows are measurements."""
        return sum(not row.defects for row in self.rows) * 2 >= len(self.rows)

    def meets(self, goals: Iterable[Goal]) -> bool:
        return self.counts and all(goal.is_met(self) for goal in goals)

    def latency(self, statistic: str, metric: str) -> float | None:
        return self.middle(lambda row: row.latency(statistic, metric))

    @property
    def throughput(self) -> float | None:
        return self.middle(lambda row: row.throughput)

    @property
    def output_throughput(self) -> float | None:
        """Output tokens a second for each GPU of the deployment, prefill's included."""
        return self.middle(_output_throughput)

    @property
    def joules_per_output_token(self) -> float | None:
        return self.middle(lambda row: row.joules_per_output_token)

    def dollars_per_million_output_tokens(self, prices: Prices) -> float | None:
        price, output = _mean_price(self.rows[0], prices), self.output_throughput
        return positive(price / output / _MILLIONS_AN_HOUR) if price and output else None

    def middle(self, figure: Callable[[Measurement], float | None]) -> float | None:
        values = [value for row in self.rows if not row.defects and (value := figure(row))]
        return number(median(values)) if values else None


def loads_of(rows: Iterable[Measurement]) -> list[MeasuredLoad]:
    """One deployment's rows by concurrency, the lowest first."""
    by_conc: dict[int, list[Measurement]] = {}
    for row in rows:
        by_conc.setdefault(row.conc, []).append(row)
    return [MeasuredLoad(conc, by_conc[conc]) for conc in sorted(by_conc)]


def _output_throughput(row: Measurement) -> float | None:
    """A disaggregated row divides its output by the decode GPUs alone, which would flatter it."""
    output = output_per_gpu(row.raw)
    if not (output and row.deployment.is_multinode) or "request_metrics" in row.raw:
        return output
    prefill, decode = _role_gpus(row)
    return output * decode / (prefill + decode) if decode else output


def _mean_price(row: Measurement, prices: Prices) -> float | None:
    """Of one GPU-hour. Prefill and decode may run on different GPUs."""
    label = row.deployment.hardware or ""
    first, second = (prices.of_label(text(row.raw.get(f"{role}_hw")) or label) for role in ROLES)
    if first is None or second is None:
        return None
    if first == second:
        return first
    prefill, decode = _role_gpus(row)
    return (first * prefill + second * decode) / (prefill + decode) if prefill + decode else None


def _role_gpus(row: Measurement) -> tuple[int, int]:
    """The GPUs of prefill and of decode: as the row counts them, or else by its layout."""
    counts = dict.fromkeys(ROLES, 0)
    for each in row.deployment.workers:
        replicas = 1 if each.num_workers is None else each.num_workers
        laid_out = (each.tp or 0) * (each.pp or 1) * (each.pcp_size or 1) * (each.dwdp_size or 1)
        stated = whole(row.raw.get(f"num_{each.role}_gpu"))
        counts[each.role] = replicas and (replicas * laid_out if stated is None else stated)
    return counts["prefill"], counts["decode"]
