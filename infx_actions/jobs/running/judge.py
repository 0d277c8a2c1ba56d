"""Holding a job's result files to the row's schema and the rule for what is a measurement."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.schemas import check_shape
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.measurements.clients.files import CLIENT_NAMES
from infx_actions.measurements.points.validity import is_result_row, job_findings, seconds_given

# A raw result may hold the timing of every request.
RESULT_BYTES = 512 * 1024 * 1024


def require_measurements(
    job: PreparedJob, results: list[Path], raw_files: list[Path], say: Callable[[str], None]
) -> None:
    """Raises an `InputError` with the figures unless every concurrency was measured."""
    seconds = seconds_given(job, job.limits, job.run.agentx_fast)
    rows = {path.name: _read_result(path) for path in results}
    findings = job_findings(job, rows, job.limits, seconds)
    # Post-processing drops the client's request counts.
    for path in [] if findings else sorted(set(raw_files) - set(results)):
        # Only the post-processor needs to be able to read a raw file.
        with contextlib.suppress(InputError):
            found = job_findings(job, {path.name: _read_result(path)}, job.limits, seconds)
            findings += (finding for finding in found if finding.file == path.name)
    if findings:
        raise InputError(findings)
    for name, row in rows.items():
        _check_format(job, name, row, say)


def _check_format(
    job: PreparedJob, name: str, row: Mapping[str, Any], say: Callable[[str], None]
) -> None:
    if is_result_row(row):
        check_shape("result", row, name, "docs/operators/launchers.md describes a result row.")
        return
    message = (
        f"`{name}` is no result row, which has `hw`, `conc` and a model, so no collector will use "
        f"it. Write a row; or, with an empty `dispatch.post-process`, the file of {CLIENT_NAMES}."
    )
    if job.settings.require_rows:
        raise InputError.at("result-format", name, 1, message)
    say(f"warning: {message}")


def _read_result(path: Path) -> dict[str, Any]:
    data = read_json(path, path.name, RESULT_BYTES)
    if not isinstance(data, dict) or not data:
        message = "The file holds no result. Write one JSON object a point."
        raise InputError.at("result-format", path.name, 1, message)
    return data
