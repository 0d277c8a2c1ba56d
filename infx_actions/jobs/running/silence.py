"""Noticing that a command hangs: its output and its logs have stopped growing."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

# Searching a network file system for logs is slow, so it is done seldom.
_LONGEST_PAUSE_SECONDS = 30
_DRAIN_SECONDS = 1


class SilenceWatch:
    def __init__(self, minutes: float, folder: Path, log_patterns: Sequence[str]) -> None:
        self.minutes = minutes
        self._folder = folder
        self._log_patterns = log_patterns
        self._sizes = self._log_sizes()
        self._last_sign = self._last_search = time.monotonic()

    @contextlib.contextmanager
    def output(self) -> Iterator[int]:
        """A descriptor for the command to write to. All of it goes on to our standard error."""
        reading, writing = os.pipe()
        relay = threading.Thread(target=self._relay, args=(reading, os.dup(2)), daemon=True)
        relay.start()
        try:
            yield writing
        finally:
            os.close(writing)
            # A server that was left in the background keeps the pipe open.
            relay.join(_DRAIN_SECONDS)

    def has_expired(self) -> bool:
        now, limit = time.monotonic(), self.minutes * 60
        is_search_due = now - self._last_search >= min(limit / 4, _LONGEST_PAUSE_SECONDS)
        if is_search_due or now - self._last_sign >= limit:
            sizes, self._last_search = self._log_sizes(), now
            if sizes != self._sizes:
                self._sizes, self._last_sign = sizes, now
        return now - self._last_sign >= limit

    def _relay(self, reading: int, writing: int) -> None:
        with open(reading, "rb", buffering=0) as source, open(writing, "wb") as target:
            while chunk := source.read(65536):
                self._last_sign = time.monotonic()
                target.write(chunk)
                target.flush()

    def _log_sizes(self) -> dict[Path, int]:
        sizes = {}
        for pattern in self._log_patterns:
            # A running job may remove a folder or a log at any moment.
            with contextlib.suppress(OSError):
                for path in self._folder.glob(pattern):
                    with contextlib.suppress(OSError):
                        sizes[path] = path.stat().st_size
        return sizes
