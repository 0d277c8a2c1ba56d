"""`params`: a user's own knobs. A row has one value of each."""

import json
import re
from collections.abc import Mapping
from typing import Any

from infx_actions.core.text import shorten

PARAMS = "params"
_VALUE_CHARACTERS = 32

# The built-in launcher gives these to its client. All others are the server's.
REQUESTS_PER_USER, REQUEST_RATE = "requests-per-user", "request-rate"
PROMPTS, TRACE, SHARED_PREFIX = "prompts", "trace", "shared-prefix"
# One start of the client can vary these from point to point.
LOAD_PARAMS = (REQUESTS_PER_USER, REQUEST_RATE)
CLIENT_PARAMS = (*LOAD_PARAMS, SHARED_PREFIX, PROMPTS, TRACE)

# Names and values, as text and in order of name.
ParamsKey = tuple[tuple[str, str], ...]


def param_variable(name: str) -> str:
    return f"PARAM_{re.sub('[-.]', '_', name.upper())}"


def value_key(value: object) -> str:
    """Equal for `2`, `2.0` and `"2"`, which a launcher may write back for one another."""
    text = value if isinstance(value, str) else json.dumps(value)
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", text)


def params_key(holder: Mapping[str, Any]) -> ParamsKey:
    """The params of a row or a result as a key; empty if it has none."""
    params = holder.get(PARAMS)
    if not isinstance(params, dict):
        return ()
    return tuple(sorted((name, value_key(value)) for name, value in params.items()))


def traffic_key(key: ParamsKey) -> ParamsKey:
    """The params that make a workload of its own. All request rates are points of one."""
    of_prompts = [pair for pair in key if pair[0] in (PROMPTS, TRACE, SHARED_PREFIX)]
    by_rate = [("arrivals", "poisson")] if REQUEST_RATE in dict(key) else []
    return tuple(pair for pair in (*of_prompts, *by_rate) if pair != (SHARED_PREFIX, "0"))


def params_name(key: ParamsKey) -> str:
    """Such as `eager=true max-num-seqs=64`, for people."""
    words = (f"{name}={shorten(value, _VALUE_CHARACTERS)}" for name, value in key)
    return " ".join(" ".join(words).split())
