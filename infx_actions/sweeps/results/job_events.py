"""The records that a run's launchers left of their jobs, gathered into one file."""

import json
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json, write_bytes
from infx_actions.core.findings import Finding

EVENT_FILE = "job_event.json"
_EVENT_BYTES = 1024 * 1024


def gather_events(folder: Path, target: Path) -> tuple[int, list[Finding]]:
    """Write one line for each record below `folder`. A damaged one costs only a warning."""
    lines: list[str] = []
    findings: list[Finding] = []
    for path in sorted(folder.rglob(EVENT_FILE)):
        try:
            event = read_json(path, str(path), _EVENT_BYTES)
            if not isinstance(event, dict):
                raise InputError.at("schema", str(path), 1, "A job's record is a JSON object.")
        except InputError as error:
            findings += (each.at_most_warning("It is left out.") for each in error.findings)
            continue
        lines.append(json.dumps(event, separators=(",", ":")) + "\n")
    if lines:
        write_bytes(target, "".join(lines).encode())
    return len(lines), findings
