"""The GPUs that a server's flags make it take, held against those of the item's layout.

Figures per GPU are divided by the layout's count, so a flag that changes it would falsify them.
"""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from infx_actions.core.text import listing, plural

# The flags of vLLM, SGLang and TensorRT-LLM whose product is the server's GPUs, by dimension.
_DIMENSIONS = {
    spelling: dimension
    for dimension, name in {
        "tp": "tensor",
        "pp": "pipeline",
        "dp": "data",
        "pcp": "prefill-context",
    }.items()
    for spelling in (dimension, f"{dimension}-size", f"{name}-parallel", f"{name}-parallel-size")
}
_FLAG = re.compile(r"(?<!\S)--?([a-zA-Z_-]+)(?:=|\s+)[\"']?([0-9]{1,9})\b")
# Under it SGLang's data-parallel ranks divide the tensor-parallel GPUs, and add none.
_DP_ATTENTION = re.compile(r"enable[-_]dp[-_]attention")


def gpu_count_faults(
    worker: Mapping[str, Any], params: Mapping[str, list[Any]], command: str
) -> Iterator[tuple[str, str]]:
    """The param at fault (empty for the `serve` command), and the message. At most one."""
    if not (params or command):
        return
    layout = {"tp": worker["tp"], "pp": worker.get("pp", 1), "pcp": worker.get("pcp-size", 1)}
    planned = worker.get("gpus-per-worker") or math.prod(layout.values())
    if command:
        # A command of the user's own passes on only the sizes that it names.
        layout = {
            key: n for key, n in layout.items() if re.search(rf"\$\{{?{key.upper()}", command)
        }
    axes = {"": [command]} | dict(params)
    axes = {name: own for name, own in axes.items() if any(_flags(name, each) for each in own)}
    for values in product(*axes.values()) if axes else ():
        flags = {name: _flags(name, value) for name, value in zip(axes, values, strict=True)}
        stated = {key: size for own in flags.values() for key, size in own.items()}
        sizes = layout | stated
        if sizes.pop("dp-attention", 0) or worker.get("dp-attn"):
            sizes["tp"] = max(sizes.get("tp", 1), sizes.pop("dp", 1))
        if stated.keys() - {"dp-attention"} and (taken := math.prod(sizes.values())) != planned:
            culprit = next(name for name, own in flags.items() if own.keys() - {"dp-attention"})
            yield culprit, _message(culprit, sizes, taken, planned)
            return


def _flags(name: str, value: object) -> dict[str, int]:
    """The sizes that one param sets, by its name or as flags in its text."""
    pairs = [(name, str(value)), *_FLAG.findall(str(value))]
    sizes = {
        dimension: int(size)
        for flag, size in pairs
        if (dimension := _DIMENSIONS.get(re.sub("[_.]", "-", flag.lower())))
        and re.fullmatch("[0-9]{1,9}", size)
    }
    if _DP_ATTENTION.search(name.lower() if str(value).lower() == "true" else str(value)):
        sizes["dp-attention"] = 1
    return sizes


def _message(param: str, sizes: Mapping[str, int], taken: int, planned: int) -> str:
    factors = listing(f"{key.upper()} {size}" for key, size in sizes.items() if size != 1)
    remedy = "Give the sizes in the item's `tp` and `pp`."
    if sizes.get("dp", 1) > 1:
        remedy = (
            f"For data parallelism, write `tp: {taken}` for all the GPUs, and give the server "
            "its own `tensor-parallel-size` too."
        )
    return (
        f"With `{param or 'serve'}` the server takes {plural(taken, 'GPU')}"
        f"{f' ({factors})' if factors else ''}, and the layout has {planned}, so figures per GPU "
        f"would be wrong. {remedy}"
    )
