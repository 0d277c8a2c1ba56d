"""What a recipe states about one role (prefill, decode or agg), whatever its engine and schema."""

import re
from typing import Any, NamedTuple

from infx_actions.core.document import dig

# Each engine's names for one thing, with `_` written as `-`.
SIZE_ARGUMENTS = {
    "tp": ("tensor-parallel-size", "tp-size", "tp"),
    "pp": ("pipeline-parallel-size", "pp-size"),
    "dcp-size": ("decode-context-parallel-size", "dcp-size"),
    "ep": ("expert-parallel-size", "ep-size", "moe-expert-parallel-size"),
}
_DP_ATTENTION = ("enable-dp-attention", "enable-attention-dp")
_CONTEXT = ("max-model-len", "context-length", "max-seq-len")
_OFFLOAD_SWITCHES = ("enable-hierarchical-cache", "enable-lmcache", "kv-offloading-size")
_OFFLOAD_CONNECTOR = re.compile(
    r"(?:SimpleCPUOffload|Offloading|MooncakeStore|LMCache\w*)Connector"
)


class Role(NamedTuple):
    arguments: dict[str, Any]
    # None where the recipe gives no number. `gpus` is those of one worker.
    workers: int | None
    gpus: int | None
    nodes: int | None

    def size(self, field: str) -> int | None:
        """The role's `tp`, `pp`, `ep` or `dcp-size`, if the recipe states it."""
        return self._number(*SIZE_ARGUMENTS[field])

    @property
    def replicas(self) -> int:
        return self._number("data-parallel-size") or 1

    @property
    def context(self) -> int | None:
        """The longest sequence that the server takes."""
        return self._number(*_CONTEXT)

    @property
    def switches_on_dp_attention(self) -> bool:
        return any(self.arguments.get(name) for name in _DP_ATTENTION)

    @property
    def uses_dp(self) -> bool:
        replicas = self._number("data-parallel-size", "dp-size") or 1
        return self.switches_on_dp_attention or replicas > 1

    @property
    def speculates(self) -> bool:
        return any("speculative" in name and value for name, value in self.arguments.items())

    @property
    def offload(self) -> str | None:
        """The argument or connector that puts KV cache in host memory."""
        if dig(self.arguments, "kv-cache-config", "host_cache_size"):
            return "host_cache_size"
        if connector := _OFFLOAD_CONNECTOR.search(str(self.arguments.get("kv-transfer-config"))):
            return connector[0]
        return next((name for name in _OFFLOAD_SWITCHES if self.arguments.get(name)), None)

    def _number(self, *names: str) -> int | None:
        numbers = (whole_number(self.arguments.get(name)) for name in names)
        return next((number for number in numbers if number is not None), None)


def read_role(recipe: dict[str, Any], name: str) -> Role:
    """A role from `roles` (schema 2), or from `backend` and `resources` (before it)."""
    role, resources = dig(recipe, "roles", name), recipe.get("resources")
    engine = f"{dig(recipe, 'backend', 'type') or 'sglang'}_config"
    older = dig(recipe, "backend", engine, "aggregated" if name == "agg" else name)
    written = dig(role, "args") or older
    arguments = written if isinstance(written, dict) else {}
    return Role(
        {key.lstrip("-").replace("_", "-"): value for key, value in arguments.items()},
        workers=whole_number(dig(role, "workers") or dig(resources, f"{name}_workers")),
        gpus=whole_number(dig(role, "gpus") or dig(resources, f"gpus_per_{name}")),
        nodes=whole_number(dig(role, "nodes") or dig(resources, f"{name}_nodes")),
    )


def whole_number(value: object) -> int | None:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 10 else None
