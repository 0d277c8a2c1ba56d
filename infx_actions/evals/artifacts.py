"""Finding and reading the files of downloaded eval artifacts. Sample files are never opened."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.findings import Finding
from infx_actions.evals.metadata import METADATA_FILE
from infx_actions.evals.scores import RESULT_FORMAT, TaskScores, is_result, task_scores
from infx_actions.evals.values import positive

_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)(\.\d+)?")
_CONCURRENCY = re.compile(r"_conc(\d+)(?:_(\d+))?\.json$")
# The aggregate is among the downloads when a run is tried again.
_NEVER_RESULTS = ("sample", "agg_", METADATA_FILE)


@dataclass(slots=True)
class EvalSet:
    """The files below one `meta_env.json`, or those of one folder that has none above it."""

    metadata: Path | None
    files: list[Path] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ResultFile:
    name: str
    conc: int | None
    recorded: float | None
    # Larger is newer.
    age: tuple[bool, float, int]
    scores: tuple[TaskScores, ...] = ()
    faults: tuple[Finding, ...] = ()
    # The first task that a damaged file names, if that much can be read.
    legible_task: str = ""


def json_files(root: Path, problems: list[Finding]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder, parents first, with its JSON files. What cannot be entered is a problem."""

    def unreadable(error: OSError) -> None:
        message = f"The folder cannot be read: {error.strerror}. Check its permissions."
        problems.append(Finding("unreadable", "error", str(error.filename), 1, message))

    for parent, folders, names in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for link in (path for name in folders if (path := Path(parent, name)).is_symlink()):
            message = "A link to a folder is not followed. Copy the folder here to use it."
            problems.append(Finding("file-not-used", "warning", str(link), 1, message))
        found = (name for name in sorted(names) if name.lower().endswith(".json"))
        yield Path(parent), [Path(parent, name) for name in found if not name.startswith(".")]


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
    """None for a sound JSON file that neither is a result nor is named as one."""
    name, content = path.as_posix(), b""
    suffix = _CONCURRENCY.search(path.name)
    conc, rerun = (int(suffix[1]), int(suffix[2] or 0)) if suffix else (None, 0)
    recorded = _time_in_name(path.name)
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
        age = (recorded is not None, recorded or 0, rerun)
        return ResultFile(name, conc, recorded, age, faults=error.findings, legible_task=task)
    recorded = recorded or positive(data.get("date"))
    # A download resets file times, so they only order files that record no time at all.
    age = (recorded is not None, recorded or path.stat().st_mtime, rerun)
    return ResultFile(name, conc, recorded, age, tuple(scores))


def _time_in_name(name: str) -> float | None:
    if not (found := _TIME.search(name)):
        return None
    try:
        moment = datetime.strptime(found[1], "%Y-%m-%dT%H-%M-%S").replace(tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() + float(found[2] or 0)
