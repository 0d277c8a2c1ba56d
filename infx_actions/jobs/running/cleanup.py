"""Freeing a runner of the containers and cluster jobs that an earlier job left."""

import getpass
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.placeholders import fill

POLL_SECONDS = 2
# Slurm's epilogue can hold a cancelled job for minutes. Past this the runner needs a person.
WAIT_SECONDS = 30 * 60
COMMAND_SECONDS = 5 * 60


@dataclass(frozen=True, slots=True)
class Cleanup:
    """The settings of these names. The jobs file holds them, for use before the checkout."""

    before_checkout: Sequence[str] = ()
    cancel_slurm_jobs: Sequence[str] = ()
    remove_containers: bool = False

    def __bool__(self) -> bool:
        return bool(self.before_checkout or self.cancel_slurm_jobs or self.remove_containers)


def free_runner(cleanup: Cleanup, placeholders: Mapping[str, str]) -> Iterator[str]:
    """Yields a line for each thing that it is about to remove."""
    if cleanup.remove_containers and _output("docker", "info") is not None:
        yield from _until_gone("Docker containers", ["docker", "ps", "-aq"], ["docker", "rm", "-f"])
        _output("docker", "network", "prune", "-f")
    for name in cleanup.cancel_slurm_jobs if shutil.which("squeue") else ():
        chosen = [f"--user={getpass.getuser()}", f"--name={fill(name, placeholders)}"]
        listing = ["squeue", *chosen, "--noheader", "--format=%i"]
        yield from _until_gone("Slurm jobs", listing, ["scancel", *chosen])


def _until_gone(what: str, listing: list[str], removal: list[str]) -> Iterator[str]:
    deadline = time.monotonic() + WAIT_SECONDS
    removed: set[str] = set()
    while ids := (_output(*listing) or "").split():
        if time.monotonic() > deadline:
            raise InfxError(
                f"The {what} {' '.join(ids)} are still there after {WAIT_SECONDS // 60} minutes, "
                "and would hold this runner's GPUs. Remove them by hand."
            )
        if removed.issuperset(ids):
            time.sleep(POLL_SECONDS)
        else:
            yield f"Removing the {what} {' '.join(ids)}."
        _output(*removal, *ids)
        removed.update(ids)


def _output(*command: str) -> str | None:
    """None if the program is not installed or does not work here."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")
