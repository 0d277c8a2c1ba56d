"""Small JSON files that jobs leave to explain a run, and that must never fail it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding

_RECORD_BYTES = 1024 * 1024


def read_records(folder: Path, pattern: str, findings: list[Finding]) -> Iterator[dict[str, Any]]:
    """The object in each matching file below `folder`. A damaged one adds a warning.

    NaN and Infinity become null, so that what is written of a record is JSON.
    """
    for path in sorted(folder.rglob(pattern)):
        try:
            record = read_json(path, str(path), _RECORD_BYTES)
            if not isinstance(record, dict):
                raise InputError.at("schema", str(path), 1, "A record is a JSON object.")
        except InputError as error:
            findings += (each.at_most_warning("It is left out.") for each in error.findings)
        else:
            yield json.loads(json.dumps(record), parse_constant=lambda _: None)
