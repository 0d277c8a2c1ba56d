"""The records that a run's launchers left of their jobs, gathered into one file."""

import json
from pathlib import Path

from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.records import read_records

EVENT_FILE = "job_event.json"


def gather_events(folder: Path, target: Path) -> tuple[int, list[Finding]]:
    """Write one line for each record below `folder`. A damaged one costs only a warning."""
    findings: list[Finding] = []
    events = read_records(folder, EVENT_FILE, findings)
    lines = [json.dumps(event, separators=(",", ":")) + "\n" for event in events]
    if lines:
        write_bytes(target, "".join(lines).encode())
    return len(lines), findings
