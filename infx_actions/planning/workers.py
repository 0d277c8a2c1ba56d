"""A job's layout: how the model is split over GPUs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

ROLES = ("prefill", "decode")


class Worker(NamedTuple):
    """The server of a single-node job, or the workers of one role of a multi-node job."""

    # One of `ROLES`; empty on one node.
    role: str
    replicas: int
    tp: int
    pp: int
    dcp_size: int
    pcp_size: int
    dwdp_size: int
    ep: int
    dp_attention: bool
    # Of one replica.
    gpus: int
    # The role's own runner label, if it has one.
    hardware: str
    # Its `additional-settings`, each `NAME=value`.
    settings: Sequence[str]

    @classmethod
    def from_json(cls, data: Mapping[str, Any], role: str = "") -> "Worker":
        get = data.get
        tp, pp, pcp, dwdp = get("tp", 1), get("pp", 1), get("pcp-size", 1), get("dwdp-size", 1)
        return cls(
            role,
            get("num-worker", 1),
            tp,
            pp,
            get("dcp-size", 1),
            pcp,
            dwdp,
            get("ep", 1),
            get("dp-attn", False),
            get("gpus-per-worker") or get("gpus") or tp * pp * pcp * dwdp,
            get("hardware", ""),
            get("additional-settings", ()),
        )

    @property
    def sizes(self) -> dict[str, int]:
        """Each size of parallelism, under its name in a config."""
        return {
            "tp": self.tp,
            "pp": self.pp,
            "dcp-size": self.dcp_size,
            "pcp-size": self.pcp_size,
            "dwdp-size": self.dwdp_size,
            "ep": self.ep,
        }

    @property
    def all_gpus(self) -> int:
        return self.replicas * self.gpus

    def __str__(self) -> str:
        """Such as `TP8 EP8 DPA`."""
        words = [
            f"{name.removesuffix('-size').upper()}{size}"
            for name, size in self.sizes.items()
            if size != 1 or name == "tp"
        ]
        return " ".join([*words, "DPA"] if self.dp_attention else words)
