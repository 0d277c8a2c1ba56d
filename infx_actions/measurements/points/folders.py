"""Walking a folder of downloaded artifacts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from infx_actions.core.findings import Finding
from infx_actions.measurements.points.attempts import attempt_of, superseded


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


def artifact_folder(file: Path) -> Path | None:
    """The folder of the job's artifact that a file is in, if its name shows one."""
    return next((folder for folder in file.parents if attempt_of(folder.name)), None)


def by_run(folders: Iterable[Path]) -> dict[Path, list[str]]:
    """Artifacts by the folder that holds them, since two runs of one plan have the same job ids."""
    runs: dict[Path, list[str]] = {}
    for folder in dict.fromkeys(folders):
        runs.setdefault(folder.parent, []).append(folder.name)
    return runs


def earlier_attempts(
    files: Iterable[Path], created: Mapping[str, str], findings: list[Finding]
) -> set[Path]:
    """The artifact folders of these files that a later attempt replaces. Each gets a notice."""
    earlier = set()
    for run, names in by_run(filter(None, map(artifact_folder, files))).items():
        for old, new in superseded(names, created).items():
            earlier.add(run / old)
            findings.append(rerun_notice(run / old, f"the newest attempt is `{new}`"))
    return earlier


def rerun_notice(folder: Path, reason: str) -> Finding:
    message = f"The job was run again, so this artifact is not used: {reason}."
    return Finding("rerun", "notice", folder.as_posix(), 1, message, folder.name)
