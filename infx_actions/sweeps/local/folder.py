"""The folder that a local run fills, and its record of which jobs have ended."""

import fcntl
import os
import shutil
import weakref
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from infx_actions.core.errors import OutsideError, UsageError
from infx_actions.core.files import read_json, write_bytes, write_json
from infx_actions.core.schemas import check_shape
from infx_actions.jobs.running.uploads import Upload

RECORD_FILE = "run.json"
_LOCK_FILE = ".infx-lock"
# It is deleted after each run, so it has a name that nobody else would give a folder.
_WORK = "infx-work"
# All else that a run writes in its folder. In a folder with no record, these are somebody's own.
_WRITTEN = (
    *("benchmarks", "evals", "logs", "earlier", _WORK),
    *("plan.json", "decision.json", "report.html", "agg_bmk.json", "agg_eval_all.json"),
)


def is_run_file(path: Path, folder: Path) -> bool:
    """Whether a run with this output folder writes the file."""
    return any(path.is_relative_to(folder / name) for name in (*_WRITTEN, RECORD_FILE, _LOCK_FILE))


@dataclass(frozen=True, slots=True)
class JobRecord:
    """How one job of a local run ended. schemas/run.schema.json describes each field."""

    name: str
    key: str
    passed: bool
    seconds: float
    artifacts: list[str]
    log: str
    error: str = ""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.benchmarks = path / "benchmarks"
        self.evals = path / "evals"
        self.logs = path / "logs"
        self.work = path / _WORK
        self._kept = (self.benchmarks, self.evals, self.logs)
        self.jobs: dict[str, JobRecord] = {}
        self._date: str | None = None
        self._unlock: Callable[[], object] = lambda: None

    def open(self) -> None:
        """Make the folder, or read what an earlier run finished in it. No other run gets it now."""
        self._refuse_foreign_files()
        is_new = not (self.path.is_dir() and any(self.path.iterdir()))
        self._lock()
        record = self.path / RECORD_FILE
        if record.exists():
            data = read_json(record)
            check_shape("run", data, str(record), "Give another --output, or delete this one.")
            self.jobs = {job_id: JobRecord(**job) for job_id, job in data["jobs"].items()}
            self._date = data.get("date")
        if is_new:
            # Git then overlooks the folder, wherever it stands.
            write_bytes(self.path / ".gitignore", b"*\n")
        self._save()
        for folder in self._kept:
            folder.mkdir(exist_ok=True)

    def close(self) -> None:
        """Let another run open the folder before this process ends."""
        self._unlock()

    def has_passed(self, job_id: str, key: str) -> bool:
        """Whether the job passed with this key, and its artifacts are still here."""
        record = self.jobs.get(job_id)
        if not (record and record.passed and record.key == key):
            return False
        return all(any(map(Path.is_file, (self.path / a).rglob("*"))) for a in record.artifacts)

    def set_aside(self, job_id: str) -> None:
        """Move an earlier run's files of this job to `earlier/`, where no collector looks."""
        record = self.jobs.pop(job_id)
        self._save()
        files = [self.path / name for name in (*record.artifacts, record.log)]
        number = 1
        while (target := self.path / "earlier" / f"{job_id}-{number}").exists():
            number += 1
        target.mkdir(parents=True)
        for file in filter(Path.exists, files):
            file.rename(target / file.name)

    def keep(self, uploads: Iterable[Upload]) -> list[str]:
        """Copy a job's artifacts, each laid out as GitHub would serve it. Returns their paths."""
        kept = []
        for upload in uploads:
            parent = {"result": self.benchmarks, "eval": self.evals}.get(upload.step, self.logs)
            target, files = parent / upload.name, upload.files(self.work)
            shutil.rmtree(target, ignore_errors=True)
            for inside, file in files.items():
                (target / inside).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target / inside)
            if files:
                kept.append(str(target.relative_to(self.path)))
        return kept

    def record(self, job_id: str, record: JobRecord) -> None:
        self.jobs[job_id] = record
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._save()

    def _refuse_foreign_files(self) -> None:
        taken = [name for name in _WRITTEN if os.path.lexists(self.path / name)]
        # Looked for last: a run that starts just now writes its record before anything else.
        if taken and not (self.path / RECORD_FILE).exists():
            raise UsageError(
                f"{self.path} has a `{taken[0]}` that no run wrote. Give an empty --output."
            )

    def _lock(self) -> None:
        """The system drops the lock when its process ends, so a killed run holds nothing."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = os.open(self.path / _LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o666)
            self._unlock = weakref.finalize(self, os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"Another run is writing to {self.path}. Wait for it, or give another --output."
            ) from None
        except OSError as error:
            raise OutsideError(
                f"Cannot lock {self.path}: {error.strerror}. Give another --output."
            ) from None

    def _save(self) -> None:
        jobs = {job_id: asdict(record) for job_id, record in self.jobs.items()}
        write_json(self.path / RECORD_FILE, {"version": 1, "date": self._date, "jobs": jobs})
