"""Writing a job's provenance into the files that hold its rows."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json, write_bytes
from infx_actions.jobs.machine.host import PROVENANCE_FILE, Host
from infx_actions.jobs.running.files import JobFiles
from infx_actions.jobs.running.judge import RESULT_BYTES
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.measurements.evals.metadata import METADATA_FILE
from infx_actions.measurements.points.provenance import PROVENANCE, Provenance
from infx_actions.measurements.points.validity import is_result_row


def add_provenance(host: Host, job: PreparedJob, files: JobFiles, paths: Iterable[Path]) -> None:
    """Stamps those of `paths` that are a result row or an eval's metadata."""
    left = _object_in(job.folder / PROVENANCE_FILE) if files.fresh(PROVENANCE_FILE) else {}
    for path in paths:
        row = _object_in(path)
        own = row.get(PROVENANCE) or {}
        if row and (is_result_row(row) or path.name == METADATA_FILE) and isinstance(own, dict):
            row[PROVENANCE] = own | host.provenance(job, Provenance.stated(left | own)).to_json()
            # Not `write_json`: a NaN in it is for the measurement rule to judge.
            write_bytes(path, json.dumps(row, indent=2).encode())


def _object_in(path: Path) -> dict[str, Any]:
    """Empty for a missing or damaged file. Those who need it say what is wrong with it."""
    with suppress(InputError):
        if isinstance(data := read_json(path, path.name, RESULT_BYTES), dict):
            return data
    return {}
