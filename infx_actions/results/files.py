"""Reading result rows from a file or folder. A damaged file costs only its own rows."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing
from infx_actions.core.yaml_errors import too_deep
from infx_actions.evals.artifacts import json_files
from infx_actions.evals.values import number, text, whole
from infx_actions.matrix.rows import Row
from infx_actions.results.metrics import curve_statistic, latency, throughput

# An aggregate of the whole of InferenceX's sweep is a tenth of this.
AGGREGATE_BYTES = 128 * 1024 * 1024
RUN_STATS_FILE = "run_stats.json"
CHANGELOG_METADATA_FILE = "changelog_metadata.json"
_COMPANIONS = {RUN_STATS_FILE, CHANGELOG_METADATA_FILE, "plan.json", "decision.json"}


@dataclass(slots=True)
class Results:
    benchmarks: list[Row] = field(default_factory=list)
    # The file of each benchmark row.
    sources: list[str] = field(default_factory=list)
    evals: list[Row] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, value: Any, name: str) -> None:
        """One row or a list of rows. Numbers that JSON cannot hold become null."""
        for place, item in enumerate(value if isinstance(value, list) else [value], 1):
            subject = f"Item {place}" if isinstance(value, list) else "The file"
            if isinstance(item, dict) and text(item.get("task")) and "score" in item:
                self.evals.append(item)
            elif not _is_benchmark_row(item):
                message = (
                    f"{subject} is no result row, which has `hw`, `conc` and a model. "
                    "It is not used; check what the launcher wrote."
                )
                self.findings.append(Finding("result-format", "error", name, 1, message))
            else:
                replaced: list[str] = []
                self.benchmarks.append(_strict(item, (), replaced, name))
                self.sources.append(name)
                if replaced:
                    self.findings.append(_not_finite(item, subject, replaced, name))


def read_results(paths: Iterable[Path], skip: Path | None = None) -> Results:
    """Every row in these files and below these folders, in the order of their paths."""
    results = Results()
    for path in paths:
        for file in _files_below(path, skip, results.findings) if path.is_dir() else [path]:
            try:
                results.add(read_json(file, file.as_posix(), AGGREGATE_BYTES), file.as_posix())
            except InputError as error:
                results.findings += error.findings
    return results


def _files_below(root: Path, skip: Path | None, findings: list[Finding]) -> Iterator[Path]:
    skipped = skip and skip.resolve()
    for file in sorted(file for _, files in json_files(root, findings) for file in files):
        if file.name in _COMPANIONS or file.resolve() == skipped:
            message = "The file is not a job's result, and is not used."
            findings.append(Finding("file-not-used", "notice", file.as_posix(), 1, message))
        else:
            yield file


def _is_benchmark_row(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    model = text(item.get("infmax_model_prefix")) or text(item.get("model"))
    return bool(model and text(item.get("hw")) and whole(item.get("conc", item.get("users"))))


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


def _not_finite(row: Row, subject: str, keys: list[str], name: str) -> Finding:
    axes = (throughput(row), latency(row, curve_statistic(row), "e2el"))
    plotted = any(isinstance(value, float) and number(value) is None for value in axes)
    level: Level = "error" if plotted else "warning"
    message = (
        f"{subject} has NaN or Infinity in {listing((f'`{key}`' for key in keys), 4)}, "
        "which is read as null. Check the job's log."
    )
    return Finding("not-finite", level, name, 1, message)
