"""Running one of the repository's own commands, with no shell in between."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.silence import SilenceWatch

# How long processes get to obey one signal before they get a harder one.
GRACE_SECONDS = 10
_POLL_SECONDS = 0.05


class Cancelled(InfxError):
    """A signal stopped the command."""


def run_command(
    setting: str,
    words: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    placeholders: Mapping[str, str],
    silence: SilenceWatch | None = None,
) -> int:
    """Run `dispatch.<setting>` to its end. If it fails or is cancelled, so do its children.

    Returns its process group, in which children may still run.
    """
    command = [fill(word, placeholders) for word in words]
    shown, remedy = shlex.join(command), f"Check `dispatch.{setting}` in the settings."
    script = command[1] if len(command) > 1 else ""
    if script.endswith((".sh", ".py")) and not (folder / script).exists():
        raise InfxError(f"There is no `{script}` in {folder}. Add it. {remedy}")
    # Its output goes to stderr, since stdout is for our data.
    relayed = silence.output() if silence else contextlib.nullcontext(2)
    # Caught first: a runner started in the background ignores SIGINT, and so would the child.
    with _catching_stops() as received, relayed as output:
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise InfxError(f"`{shown}` cannot start: {error.strerror}. {remedy}") from None
        while not received and child.poll() is None:
            if silence and silence.has_expired():
                stop_group(child.pid, child)
                raise InfxError(
                    f"`{shown}` was stopped: neither its output nor its logs grew for "
                    f"{silence.minutes:g} minutes. Its logs are kept. If it was only slow, raise "
                    "`dispatch.silence-minutes` or name its log in `dispatch.watched-logs`."
                )
            _wait(child, 1 / 4)
        if received:
            _signal_group(child.pid, received[0])
            _wait(child, GRACE_SECONDS)
        if received or child.returncode:
            stop_group(child.pid, child)
    if received:
        raise Cancelled(f"The job was cancelled while `{shown}` ran.")
    if child.returncode:
        raise InfxError(f"`{shown}` failed with status {child.returncode}. Its output is above.")
    return child.pid


def stop_group(group: int, leader: "subprocess.Popen[bytes] | None" = None) -> None:
    """End what is left of a command. A server that a shell put in the background ignores SIGINT."""
    _signal_group(group, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline:
        if leader:
            leader.poll()
        if not _signal_group(group, 0):
            return
        time.sleep(_POLL_SECONDS)
    _signal_group(group, signal.SIGKILL)


@contextlib.contextmanager
def _catching_stops() -> Iterator[list[int]]:
    received: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {
        stop: signal.signal(stop, lambda number, _: received.append(number)) for stop in stops
    }
    try:
        yield received
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def _wait(child: "subprocess.Popen[bytes]", seconds: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(seconds)


def _signal_group(group: int, number: int) -> bool:
    """Whether it has a process that we may signal."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
