"""Finding and reading the files of downloaded eval artifacts. Sample files are never opened."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.findings import Finding
from infx_actions.measurements.evals.metadata import METADATA_FILE
from infx_actions.measurements.evals.scores import RESULT_FORMAT, TaskScores, is_result, task_scores
from infx_actions.measurements.points.folders import json_files
from infx_actions.measurements.points.values import positive

_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)(\.\d+)?")
_CONCURRENCY = re.compile(r"_conc(\d+)(?:_(\d+))?\.json$")
# The aggregate is among the downloads when a run is tried again.
_NEVER_RESULTS = ("sample", "agg_", METADATA_FILE)


@dataclass(slots=True)
class EvalSet:
    """The files below one `meta_env.json`, or those of one folder that has none above it."""

    metadata: Path | None
    files: list[Path] = field(default_factory=list)

    @property
    def first_file(self) -> Path:
        return self.metadata or self.files[0]


class FileAge(NamedTuple):
    """When a result file was written. Larger is newer."""

    is_recorded: bool
    # The harness's `date`, else the time in the name, else the file's own time.
    time: float
    # The time in the file's name, which is in its runner's time zone; 0 if it has none.
    named: float
    # A batch numbers the files of one concurrency.
    rerun: int


@dataclass(frozen=True, slots=True)
class ResultFile:
    name: str
    conc: int | None
    age: FileAge
    scores: tuple[TaskScores, ...] = ()
    faults: tuple[Finding, ...] = ()
    # The first task that a damaged file names, if that much can be read.
    legible_task: str = ""


def find_sets(root: Path, problems: list[Finding], *, deep: bool = True) -> list[EvalSet]:
    sets: list[EvalSet] = []
    owners: dict[Path, EvalSet] = {}
    for folder, files in json_files(root, problems):
        owner = owners.get(folder.parent)
        if (folder / METADATA_FILE) in files:
            sets.append(owner := EvalSet(folder / METADATA_FILE))
        candidates = [file for file in files if not file.name.startswith(_NEVER_RESULTS)]
        if owner:
            owners[folder] = owner
            owner.files += candidates
        elif candidates:
            sets.append(EvalSet(None, candidates))
        if not deep:
            break
    return sets


def is_named_as_result(path: Path) -> bool:
    return path.name.startswith("results")


def read_result(path: Path) -> ResultFile | None:
    """An eval's result file, parsed.

    None for a sound JSON file that neither is a result nor is named as one.
    """
    name, content = path.as_posix(), b""
    suffix = _CONCURRENCY.search(path.name)
    conc, rerun = (int(suffix[1]), int(suffix[2] or 0)) if suffix else (None, 0)
    named_time = _time_in_name(path.name) or 0
    try:
        data = parse_json(content := read_bytes(path, name), name)
        if not (is_result(data) or is_named_as_result(path)):
            return None
        if not (scores := task_scores(data) if is_result(data) else []):
            message = (
                f"The file holds no scores in the format of lm-eval or `{RESULT_FORMAT}`. "
                "Run the eval again, or give the file a name that does not start with `results`."
            )
            raise InputError.at("eval-format", name, 1, message)
    except InputError as error:
        first = re.search(rb'"results"\s*:\s*\{\s*"([^"\\]+)"', content)
        task = first[1].decode(errors="replace") if first else ""
        age = FileAge(bool(named_time), named_time, named_time, rerun)
        return ResultFile(name, conc, age, faults=error.findings, legible_task=task)
    recorded = positive(data.get("date")) or named_time
    # A download resets file times, so they only order files that record no time at all.
    age = FileAge(bool(recorded), recorded or path.stat().st_mtime, named_time, rerun)
    return ResultFile(name, conc, age, tuple(scores))


def _time_in_name(name: str) -> float | None:
    if not (found := _TIME.search(name)):
        return None
    try:
        moment = datetime.strptime(found[1], "%Y-%m-%dT%H-%M-%S").replace(tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() + float(found[2] or 0)
