"""The folder that a local run fills, and its record of which jobs have ended."""

import glob
import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from infx_actions.core.errors import UsageError
from infx_actions.core.files import read_json, write_bytes, write_json
from infx_actions.core.schemas import check_shape
from infx_actions.jobs.running.uploads import Upload

RECORD_FILE = "run.json"


@dataclass(frozen=True, slots=True)
class JobRecord:
    """schemas/run.schema.json describes each field."""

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
        self.work = path / "work"
        self._kept = (self.benchmarks, self.evals, self.logs)
        self.jobs: dict[str, JobRecord] = {}
        self._date: str | None = None

    def open(self) -> None:
        """Make the folder, or read what an earlier run finished in it."""
        record = self.path / RECORD_FILE
        if record.exists():
            data = read_json(record)
            check_shape("run", data, str(record), "Give another --output, or delete this one.")
            self.jobs = {job_id: JobRecord(**job) for job_id, job in data["jobs"].items()}
            self._date = data.get("date")
        elif taken := [p.name for p in (*self._kept, self.work) if p.exists()]:
            raise UsageError(
                f"{self.path} has a `{taken[0]}` that no run wrote. Give an empty --output."
            )
        if not (self.path.is_dir() and any(self.path.iterdir())):
            # Git then overlooks the folder, wherever it stands.
            write_bytes(self.path / ".gitignore", b"*\n")
        self._save()
        for folder in self._kept:
            folder.mkdir(exist_ok=True)

    def has_passed(self, job_id: str, key: str) -> bool:
        record = self.jobs.get(job_id)
        if not (record and record.passed and record.key == key):
            return False
        return all((self.path / name).is_dir() for name in record.artifacts)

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
            target, files = parent / upload.name, self._files_of(upload)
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

    def _files_of(self, upload: Upload) -> dict[Path, Path]:
        """By upload-artifact's rules: paths start at the common ancestor of what was searched."""
        files: set[Path] = set()
        searched = []
        for line in upload.patterns:
            pattern = os.path.relpath(line.removeprefix("!"), self.work)
            matches = [
                self.work / m for m in glob.glob(pattern, root_dir=self.work, recursive=True)
            ]
            found = {file for m in matches for file in (m, *m.rglob("*")) if file.is_file()}
            if line.startswith("!"):
                files -= found
            else:
                files |= found
                searched.append(self.work / _before_wildcards(Path(pattern)))
        top = Path(os.path.commonpath(searched or [self.work]))
        return {file.relative_to(top.parent if top.is_file() else top): file for file in files}

    def _save(self) -> None:
        jobs = {job_id: asdict(record) for job_id, record in self.jobs.items()}
        write_json(self.path / RECORD_FILE, {"version": 1, "date": self._date, "jobs": jobs})


def _before_wildcards(pattern: Path) -> Path:
    return next(path for path in (pattern, *pattern.parents) if not glob.has_magic(str(path)))
