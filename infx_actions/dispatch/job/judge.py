"""Holding a job's result files to the rule for what is a measurement."""

import contextlib
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.dispatch.job.prepare import PreparedJob
from infx_actions.points.validity import job_findings, seconds_given

# A raw result may hold the timing of every request.
RESULT_BYTES = 512 * 1024 * 1024


def require_measurements(job: PreparedJob, results: list[Path], raw_files: list[Path]) -> None:
    """Raises an `InputError` with the figures unless every concurrency was measured."""
    seconds = seconds_given(job.row, job.limits, job.run.agentx_fast)
    rows = {path.name: _read_result(path) for path in results}
    findings = job_findings(job.row, rows, job.limits, seconds)
    # Post-processing drops the client's request counts.
    for path in [] if findings else sorted(set(raw_files) - set(results)):
        # Only the post-processor needs to be able to read a raw file.
        with contextlib.suppress(InputError):
            found = job_findings(job.row, {path.name: _read_result(path)}, job.limits, seconds)
            findings += (finding for finding in found if finding.file == path.name)
    if findings:
        raise InputError(findings)


def _read_result(path: Path) -> dict[str, Any]:
    data = read_json(path, path.name, RESULT_BYTES)
    if not isinstance(data, dict) or not data:
        message = "The file holds no result. Write one JSON object a point."
        raise InputError.at("result-format", path.name, 1, message)
    return data
