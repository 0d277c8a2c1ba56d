"""Reading results from a file or folder. A damaged file costs only its own rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, json_lines, read_bytes, read_json
from infx_actions.core.findings import Finding, Level, errors
from infx_actions.core.text import listing
from infx_actions.core.yaml_errors import too_deep
from infx_actions.measurements.points.attempts import repeated_jobs
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore, is_eval_row
from infx_actions.measurements.points.folders import (
    artifact_folder,
    by_run,
    earlier_attempts,
    json_files,
    rerun_notice,
)
from infx_actions.measurements.points.latencies import written_latency
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.sheets import csv_rows
from infx_actions.measurements.points.validity import is_result_row

# An aggregate of the whole of InferenceX's sweep is a tenth of this.
AGGREGATE_BYTES = 128 * 1024 * 1024
RUN_STATS_FILE = "run_stats.json"
CHANGELOG_METADATA_FILE = "changelog_metadata.json"
_COMPANIONS = {RUN_STATS_FILE, CHANGELOG_METADATA_FILE, "plan.json", "decision.json"}
_SHEETS, _JSON_LINES = (".csv", ".tsv"), (".jsonl", ".ndjson")
# With more, it is the file that is wrong.
_MOST_DAMAGED_LINES = 20
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(slots=True)
class Results:
    settings: MeasurementSettings
    benchmarks: list[Measurement] = field(default_factory=list)
    evals: list[EvalScore] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, value: Any, name: str) -> None:
        """One row or a list of rows. Numbers that JSON cannot hold become null."""
        for subject, result in parse_results(value, name, self.settings, self.findings):
            if isinstance(result, EvalScore):
                self.evals.append(result)
                continue
            # It was judged as written: a figure that has become null would count as not stated.
            replaced: list[str] = []
            raw = _strict(result.raw, (), replaced, name)
            if replaced:
                self.findings.append(_not_finite(result, subject, replaced))
            self.benchmarks.append(replace(result, raw=raw))


def parse_results(
    value: Any, name: str, settings: MeasurementSettings, findings: list[Finding]
) -> Iterator[tuple[str, Measurement | EvalScore]]:
    """Each row of a file's JSON, after the words by which a message calls it."""
    for place, item in enumerate(value if isinstance(value, list) else [value], 1):
        subject = f"Item {place}" if isinstance(value, list) else "The file"
        if is_eval_row(item):
            yield subject, EvalScore.parse(item, settings)
        elif is_result_row(item):
            yield subject, Measurement.parse(item, name, settings)
        else:
            message = (
                f"{subject} is no result row, which has `hw`, `conc` and a model. "
                "It is not used; check what the launcher wrote."
            )
            findings.append(Finding("result-format", "error", name, 1, message))


def read_results(
    paths: Iterable[Path],
    settings: MeasurementSettings,
    skip: Path | None = None,
    artifact_times: Callable[[], Mapping[str, str]] = dict,
) -> Results:
    """Every row in these files and below these folders, in the order of their paths.

    Of a job's attempts only the newest is read. `artifact_times` is asked if there are several.
    """
    results = Results(settings)
    for path in paths:
        files = [path]
        if path.is_dir():
            files = list(_files_below(path, skip, results.findings))
            files = _of_newest_attempts(files, artifact_times, results)
        _read_into(results, files)
    return results


def read_rows(path: Path, damaged: list[Finding] | None = None) -> Any:
    """What a JSON file holds, or by its suffix the rows of a CSV or JSON lines file.

    A line that is no row is an error. With `damaged`, the first few are named there and left out.
    """
    name, suffix = path.as_posix(), path.suffix.lower()
    if suffix in _WORKBOOKS:
        raise InputError.at("result-format", name, 1, "This is a workbook. Save its sheet as CSV.")
    if suffix not in (*_SHEETS, *_JSON_LINES):
        return read_json(path, name, AGGREGATE_BYTES)

    def leave_out(error: InputError) -> None:
        if damaged is None or len(damaged) == _MOST_DAMAGED_LINES:
            raise error
        damaged.extend(error.findings)

    text, rows = decode(read_bytes(path, name, AGGREGATE_BYTES), name), []
    for line, row in (
        csv_rows(text, name) if suffix in _SHEETS else json_lines(text, name, leave_out)
    ):
        if is_result_row(row) or is_eval_row(row):
            rows.append(row)
        else:
            message = "The line is no result row, which has `hw`, `conc` and a model. Remove it."
            leave_out(InputError.at("result-format", name, line, message))
    return rows


def measurement_findings(measurements: Iterable[Measurement]) -> Iterator[Finding]:
    """Results that do not count, and points that have two with one `repeat`."""
    first: dict[Key, Measurement] = {}
    for each in measurements:
        key = (each.point_key, each.repeat)
        if each.defects:
            message = f"`{each}` failed. {sentences(each.defects)} Read its job's log."
            cause = each.defects[0].cause
            yield Finding("failed-result", "warning", each.source, 1, message, str(each), cause)
        elif each.fingerprint and (other := first.setdefault(key, each)) is not each:
            message = (
                f"`{each}` is in `{other.source}` too, and nothing says which is newer, so both "
                "rows are kept. If a job was rerun, delete its older artifact."
            )
            yield Finding("repeated-result", "warning", each.source, 1, message, str(each))


def _read_into(results: Results, files: Iterable[Path]) -> None:
    for file in files:
        try:
            results.add(read_rows(file), file.as_posix())
        except InputError as error:
            results.findings += error.findings


def _files_below(root: Path, skip: Path | None, findings: list[Finding]) -> Iterator[Path]:
    skipped = skip and skip.resolve()
    for file in sorted(file for _, files in json_files(root, findings) for file in files):
        if file.name in _COMPANIONS or file.resolve() == skipped:
            message = "The file is not a job's result, and is not used."
            findings.append(Finding("file-not-used", "notice", file.as_posix(), 1, message))
        else:
            yield file


def _of_newest_attempts(
    files: list[Path], artifact_times: Callable[[], Mapping[str, str]], results: Results
) -> list[Path]:
    artifacts: dict[Path, list[Path]] = {}
    for file in files:
        if folder := artifact_folder(file):
            artifacts.setdefault(folder, []).append(file)
    if not _repeated(artifacts):
        return files
    unused = earlier_attempts(files, artifact_times(), results.findings)
    # Where the order is not known, the attempt that failed is why there is another.
    for attempts in _repeated(folder for folder in artifacts if folder not in unused):
        failed = [f for f in attempts if not _is_sound(artifacts[f], results.settings)]
        if len(failed) < len(attempts):
            unused.update(failed)
            reason = "it failed, and another attempt did not"
            results.findings += (rerun_notice(folder, reason) for folder in failed)
    return [file for file in files if artifact_folder(file) not in unused]


def _repeated(folders: Iterable[Path]) -> list[list[Path]]:
    return [
        [run / attempt.artifact for attempt in attempts]
        for run, names in by_run(folders).items()
        for attempts in repeated_jobs(names)
    ]


def _is_sound(files: Sequence[Path], settings: MeasurementSettings) -> bool:
    _read_into(own := Results(settings), files)
    return not errors(own.findings) and not any(each.defects for each in own.benchmarks)


def _strict(value: Any, path: tuple[str, ...], replaced: list[str], name: str) -> Any:
    if len(path) > limits.NESTING:
        raise too_deep(name, 1)
    if isinstance(value, dict):
        return {key: _strict(item, (*path, key), replaced, name) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item, (*path, str(n)), replaced, name) for n, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        replaced.append(".".join(path))
        return None
    return value


def _not_finite(measurement: Measurement, subject: str, keys: list[str]) -> Finding:
    latency = written_latency(measurement.raw, measurement.curve_statistic, "e2el")
    axes = (measurement.figures.throughput, latency)
    plotted = any(isinstance(value, float) and not math.isfinite(value) for value in axes)
    level: Level = "error" if plotted else "warning"
    message = (
        f"{subject} has NaN or Infinity in {listing((f'`{key}`' for key in keys), 4)}, "
        "which is read as null. Check the job's log."
    )
    return Finding("not-finite", level, measurement.source, 1, message, str(measurement))
