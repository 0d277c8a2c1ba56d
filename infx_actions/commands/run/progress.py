"""A local run's progress, as lines for a person."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TextIO

from infx_actions.core.text import shorten
from infx_actions.github.runner import inert
from infx_actions.jobs.dispatch.jobs import ScheduledJob
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.sweeps.local.folder import JobRecord

TAIL_LINES = 15
_TAIL_BYTES = 8192
_CLEAR_LINE = "\r\x1b[K"


class ProgressLines:
    """A local run's progress, as lines for a person.

    On a terminal, one more line shows the running job's time and its last output.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._title = ""
        self._total = 0
        self._count = 0
        self._warnings: set[str] = set()
        self._stop_ticking: Callable[[], None] = lambda: None

    def stage(self, title: str, jobs: int) -> None:
        """The next jobs are counted by themselves, under this title."""
        self._title, self._total, self._count = title, jobs, 0

    def kept(self, job: ScheduledJob) -> None:
        self.remark(f"{self._next(job)}: kept from the earlier run")

    def started(self, job: ScheduledJob, log: Path) -> None:
        self.remark(self._next(job))
        if self._stream.isatty():
            self._tick(log)

    def ended(self, record: JobRecord, log: Path, measuring: float | None) -> None:
        """`measuring` is the point's own time, if the job also started a server or a client."""
        self._stop_ticking()
        took = _duration(record.seconds)
        if record.passed:
            if measuring is not None and (start := record.seconds - measuring) >= 1:
                took = f"{_duration(measuring)}, after {_duration(start)} of start-up"
            self.remark(f"  passed in {took}")
            return
        lines = [f"  | {line}" for line in _tail(log)]
        lines += [f"  FAILED after {took}: {record.error}", f"  log: {os.path.relpath(log)}"]
        self.remark("\n".join(lines))

    def interrupted(self, record: JobRecord) -> None:
        self._stop_ticking()
        self.remark(f"  stopped after {_duration(record.seconds)}")

    def remark(self, text: str) -> None:
        """A warning is said once, however many jobs or turns have cause for it."""
        if text.startswith("warning:"):
            if text in self._warnings:
                return
            self._warnings.add(text)
        clear = _CLEAR_LINE if self._stream.isatty() else ""
        print(clear + inert(text), file=self._stream, flush=True)

    def _next(self, job: ScheduledJob) -> str:
        self._count += 1
        stage = f"{self._title}: " if self._title else ""
        return f"{stage}[{self._count}/{self._total}] {job_title(job)}"

    def _tick(self, log: Path) -> None:
        start, stop = time.monotonic(), threading.Event()

        def show() -> None:
            while not stop.wait(1):
                line = f"  {_duration(time.monotonic() - start)} {''.join(_tail(log)[-1:])}"
                line = shorten(inert(line), shutil.get_terminal_size().columns - 1)
                print(_CLEAR_LINE + line, end="", file=self._stream, flush=True)

        thread = threading.Thread(target=show, daemon=True)
        thread.start()

        def stop_ticking() -> None:
            stop.set()
            thread.join()

        self._stop_ticking = stop_ticking


@contextmanager
def progress_lines() -> Iterator[ProgressLines]:
    """Progress lines for the length of a block.

    On a copy of standard error, which itself goes to the log while a job runs.
    """
    with open(os.dup(sys.stderr.fileno()), "w", errors="backslashreplace") as terminal:
        yield ProgressLines(terminal)


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _tail(log: Path) -> list[str]:
    if not log.exists():
        return []
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return [line for line in lines if line.strip()][-TAIL_LINES:]
