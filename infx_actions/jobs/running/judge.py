"""Holding a job's result files to the row's schema and the rule for what is a measurement."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes, read_json
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import check_shape
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.measurements.clients.files import (
    CLIENT_NAMES,
    fault_of,
    read_client_file,
    refusal,
    run_for,
)
from infx_actions.measurements.clients.rows import RoleGpus, result_row
from infx_actions.measurements.points.deployment import Deployment
from infx_actions.measurements.points.planned_work import PlannedWork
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
    # Post-processing drops what the client says of its work.
    finished = {path for path in results if is_result_row(rows[path.name])}
    for path in [] if findings else sorted({*raw_files, *results} - finished):
        findings += _raw_findings(job, path, seconds)
    if findings:
        raise InputError(findings)
    for name, row in rows.items():
        _check_format(job, name, row, say)


def planned_works(job: PreparedJob) -> list[PlannedWork]:
    """What the job asks of its client at each of its concurrencies."""
    deployment = Deployment.planned(job, job.limits)
    return [replace(PlannedWork.of(deployment, conc), conc=conc) for conc in job.concurrencies]


def _raw_findings(job: PreparedJob, path: Path, seconds: float | None) -> list[Finding]:
    """Why a file that is no row, such as a client's own, is no measurement."""

    def findings_of(result: Mapping[str, Any]) -> list[Finding]:
        found = job_findings(job, {path.name: result}, job.limits, seconds)
        return [finding for finding in found if finding.file == path.name]

    try:
        file = read_client_file(read_bytes(path, path.name, RESULT_BYTES), path.name)
        if file is None:
            return findings_of(_read_result(path))
    except InputError:
        # Only the post-processor needs to be able to read a raw file.
        return []
    works, limits = planned_works(job), {run.asked.conc for run in file.runs}
    if job.is_multinode:
        # A file at none of the job's concurrencies is judged on all but its load.
        works = [each for each in works if each.conc in limits] or [replace(works[0], conc=None)]
    findings: list[Finding] = []
    for planned in works:
        run = run_for(file.runs, planned)
        found = findings_of(result_row(job, run, RoleGpus.planned(job)) | {"conc": planned.conc})
        fault = fault_of(run, planned)
        findings += refusal(file, fault).findings if fault and not found else found
    return findings


def _check_format(
    job: PreparedJob, name: str, row: Mapping[str, Any], say: Callable[[str], None]
) -> None:
    if is_result_row(row):
        check_shape("result", row, name, "docs/measure/launchers.md describes a result row.")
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
