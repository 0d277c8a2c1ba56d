"""Running one of the repository's own commands, with no shell in between."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.dispatch.job.placeholders import fill


class Cancelled(InfxError):
    """A signal stopped the command."""


def run_command(
    setting: str,
    words: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    placeholders: Mapping[str, str],
) -> None:
    """Run `dispatch.<setting>` to its end. A cancel reaches it and all its children."""
    command = [fill(word, placeholders) for word in words]
    shown, remedy = shlex.join(command), f"Check `dispatch.{setting}` in the settings."
    script = command[1] if len(command) > 1 else ""
    if script.endswith((".sh", ".py")) and not (folder / script).exists():
        raise InfxError(f"There is no `{script}` in {folder}. Add it. {remedy}")
    received: list[int] = []
    child = None

    def forward(number: int, _frame: object = None) -> None:
        received.append(number)
        if child:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, number)

    # Set first: a runner started in the background ignores SIGINT, and so would the child.
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, forward) for number in stops}
    try:
        # Its output goes to stderr, since stdout is for our data.
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,
        )
        if received:
            forward(received[0])
        code = child.wait()
    except OSError as error:
        raise InfxError(f"`{shown}` cannot start: {error.strerror}. {remedy}") from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        raise Cancelled(f"The job was cancelled while `{shown}` ran.")
    if code:
        raise InfxError(f"`{shown}` failed with status {code}. Its output is above.")
