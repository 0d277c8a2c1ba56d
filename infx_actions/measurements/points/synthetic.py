"""Results that say that their numbers are made up, as the example launcher's do."""

from collections.abc import Mapping
from typing import Any

from infx_actions.core.text import plural
from infx_actions.measurements.points.values import flag


def is_marked_synthetic(result: Mapping[str, Any]) -> bool:
    return bool(flag(result.get("synthetic")))


def marked(shown: str, is_synthetic: bool) -> str:
    return f"{shown} (synthetic)" if is_synthetic else shown


def synthetic_sentence(count: int, noun: str = "result") -> str:
    """A sentence on the results whose numbers are made up; empty if there are none."""
    if not count:
        return ""
    return (
        f"{plural(count, noun)} {'is' if count == 1 else 'are'} synthetic: made up, not measured."
    )
