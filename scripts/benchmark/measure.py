"""Whole-process CPU time and peak memory, with the rounds of all commands interleaved."""

import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import InfxError

# A child starts with its parent's peak memory, so a bare interpreter has to be the parent.
_METER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
sys.argv[0] = sys.executable
child = os.posix_spawn(sys.executable, sys.argv, os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class TimedCommand(NamedTuple):
    name: str
    folder: Path
    # What follows `python`.
    arguments: Sequence[str]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(
    cases: Sequence[TimedCommand], rounds: int, environ: Mapping[str, str]
) -> dict[str, Cost]:
    """The mean time and the highest memory, after one round that compiles the bytecode."""
    # A shared machine has fast and slow spells. The median of short runs jumps between the two.
    runs = [[_once(case, environ) for case in cases] for _ in range(rounds + 1)][1:]
    return {
        case.name: Cost(statistics.mean(c.seconds for c in costs), max(c.megabytes for c in costs))
        for case, *costs in zip(cases, *runs, strict=True)
    }


def _once(case: TimedCommand, environ: Mapping[str, str]) -> Cost:
    command = [sys.executable, "-I", "-S", "-c", _METER, *case.arguments]
    done = subprocess.run(command, cwd=case.folder, env=environ, capture_output=True, check=False)
    status, seconds, peak = done.stdout.split() or (b"1", b"0", b"0")
    if int(status):
        raise InfxError(f"`{case.name}` failed, so it cannot be timed:\n{done.stderr.decode()}")
    return Cost(float(seconds), int(peak) * _MAXRSS_BYTES / 1e6)
