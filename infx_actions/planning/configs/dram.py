"""How much DRAM a worker may offload its KV cache to."""

from fractions import Fraction
from typing import NamedTuple

MIB = 1024 * 1024
GB = 1_000_000_000


class Budget(NamedTuple):
    available_mib: int
    # 0 for none.
    cap_mib: int
    utilization: float
    gpus_used: int
    gpus_per_node: int

    @property
    def capped(self) -> bool:
        return 0 < self.cap_mib < self.available_mib

    @property
    def usable_mib(self) -> int:
        return self.cap_mib if self.capped else self.available_mib

    @property
    def total_gb(self) -> int:
        # The share as it was written, not the nearest binary fraction, which may round down.
        share = Fraction(str(self.utilization)) * Fraction(self.gpus_used, self.gpus_per_node)
        return self.usable_mib * MIB * share // GB

    @property
    def per_rank_gb(self) -> int:
        return self.total_gb // self.gpus_used


def gpus_on_a_node(worker_gpus: int, gpus_per_node: int) -> int | None:
    """A multi-node worker's part of each node; None unless it tiles nodes evenly."""
    if worker_gpus % gpus_per_node == 0:
        return gpus_per_node
    return worker_gpus if gpus_per_node % worker_gpus == 0 else None
