"""Rows: the JSON objects in which jobs are stored. `Job` reads them."""

import json
from collections.abc import Collection
from typing import Any

Row = dict[str, Any]

FINGERPRINT = "recipe-fingerprint"
EVAL_FIELDS = frozenset(
    {"run-eval", "eval-only", "eval-conc", "eval-all-concs", "eval-framework", "eval-suite"}
)
# These tell the points of one deployment apart; all other fields describe the deployment.
POINT_FIELDS = frozenset({"conc", "conc-list", "exp-name", FINGERPRINT})

# Compact, key-sorted, ASCII JSON.
canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def without(row: Row, fields: Collection[str]) -> Row:
    rest = dict(row)
    for field in fields:
        rest.pop(field, None)
    return rest


def digest(value: Any) -> str:
    """The SHA-256 of a value's canonical JSON."""
    import hashlib  # A classic sweep needs none, and it loads OpenSSL.

    return hashlib.sha256(canonical(value).encode()).hexdigest()
