"""The files that a job has written in the project's folder."""

import glob
import time
from collections.abc import Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError


class JobFiles:
    """The files that a job has written.

    A runner is used again and again. What stood here at the start is no result of this job.
    """

    def __init__(self, folder: Path, wait_seconds: int, required: Sequence[str]) -> None:
        """`required` may name folders, and files below the top."""
        self.folder = folder
        self.wait_seconds = wait_seconds
        watched = [path for path in folder.iterdir() if path.is_file()]
        for pattern in required:
            watched += (file for path in self._matches(pattern) for file in _files_of(path))
        self._before = {path: _stamp(path) for path in watched}

    def fresh(self, *patterns: str) -> list[Path]:
        """What matches and is new. As in upload-artifact, `!` excludes."""
        found: set[Path] = set()
        for pattern in patterns:
            matches = self._matches(pattern.removeprefix("!"))
            found = found - matches if pattern.startswith("!") else found | matches
        return sorted(filter(self._is_new, found))

    def _matches(self, pattern: str) -> set[Path]:
        # `Path.glob` raises an error for patterns that people write, such as `**.log`.
        names = glob.glob(pattern, root_dir=self.folder, recursive=True, include_hidden=True)
        return {self.folder / name for name in names}

    def _is_new(self, path: Path) -> bool:
        return any(_stamp(file) != self._before.get(file) for file in _files_of(path))

    def wait_for(self, writer: str, *patterns: str) -> list[Path]:
        """The job's files that match a pattern, once they show.

        A network file system may show a file seconds after it was written.
        """
        deadline = time.monotonic() + self.wait_seconds
        while not (found := self.fresh(*patterns)):
            if time.monotonic() >= deadline:
                raise InfxError(
                    f"The {writer} command ended without writing `{patterns[0]}` in {self.folder}, "
                    "so the job has no result. See its output above and the server logs."
                )
            time.sleep(0.5)
        return found


def _files_of(path: Path) -> list[Path]:
    """The file itself, or all that a folder holds."""
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_ctime_ns, status.st_size
