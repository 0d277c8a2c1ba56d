"""Running one of the repository's own commands, with no shell in between."""

import contextlib
import json
import os
import select
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running import keeper
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.silence import SilenceWatch


class Cancelled(InfxError):
    """A signal stopped the command."""


class ProcessTree:
    """A running command and all that it starts, until `stop` or our own death ends them."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        stdout: int = 2,
        stderr: int = 2,
    ) -> None:
        """Raises `OSError` if the command cannot start."""
        self.returncode: int | None = None
        outputs = {"stdout": os.dup(stdout), "stderr": os.dup(stderr)}
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper.__file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[*outputs.values()],
                start_new_session=True,
            )
        finally:
            for descriptor in outputs.values():
                os.close(descriptor)
        assert self._keeper.stdin and self._keeper.stdout
        self._orders, self._answers = self._keeper.stdin, self._keeper.stdout
        order = {"command": [*command], "folder": str(folder), "environment": dict(environment)}
        with open(self._orders.fileno(), "w", closefd=False) as orders:
            print(json.dumps(order | outputs), file=orders)
        answer = json.loads(self._answers.readline() or '"its keeper did not start"')
        if isinstance(answer, str):
            self.stop()
            raise OSError(0, answer)
        self.pid: int = answer

    def wait(self, seconds: float | None = None) -> int | None:
        """The command's exit status, or None if it still runs after so long."""
        if self.returncode is None and select.select([self._answers], [], [], seconds)[0]:
            if answer := self._answers.readline():
                self.returncode = int(answer)
            else:
                # Somebody killed the keeper, so the process group is all that we know of.
                self.send_signal(signal.SIGKILL)
                self.returncode = -signal.SIGKILL
        return self.returncode

    def send_signal(self, number: int) -> None:
        """Signal the command's process group, as a terminal would."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def stop(self) -> None:
        """Terminate what still runs, kill what ignores that, and wait until all is gone."""
        self._orders.close()
        self._keeper.wait()
        self._answers.close()


def run_command(
    setting: str,
    words: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    placeholders: Mapping[str, str],
    silence: SilenceWatch | None = None,
    *,
    job_end: contextlib.ExitStack | None = None,
    on_cancel: Callable[[], None] = lambda: None,
) -> None:
    """Run `dispatch.<setting>` to its end, and then stop all that it started.

    With `job_end`, what a successful command leaves running lives until that closes. `on_cancel`
    is called as soon as a signal has been passed on, since we may be killed soon after.
    """
    command = [fill(word, placeholders) for word in words]
    shown, remedy = shlex.join(command), f"Check `dispatch.{setting}` in the settings."
    script = command[1] if len(command) > 1 else ""
    if script.endswith((".sh", ".py")) and not (folder / script).exists():
        raise InfxError(f"There is no `{script}` in {folder}. Add it. {remedy}")
    # Its output goes to stderr, since stdout is for our data.
    relayed = silence.output() if silence else contextlib.nullcontext(2)
    # Caught first: a runner started in the background ignores SIGINT, and so would the child.
    with _catching_stops() as received, relayed as output, contextlib.ExitStack() as command_end:
        try:
            child = ProcessTree(command, folder, environment, output, output)
        except OSError as error:
            raise InfxError(f"`{shown}` cannot start: {error.strerror}. {remedy}") from None
        command_end.callback(child.stop)
        while not received and child.wait(1 / 4) is None:
            if silence and silence.has_expired():
                raise InfxError(
                    f"`{shown}` was stopped: neither its output nor its logs grew for "
                    f"{silence.minutes:g} minutes. Its logs are kept. If it was only slow, raise "
                    "`dispatch.silence-minutes` or name its log in `dispatch.watched-logs`."
                )
        if received:
            child.send_signal(received[0])
            on_cancel()
            child.wait(keeper.GRACE_SECONDS)
        elif job_end is not None and child.returncode == 0:
            job_end.push(command_end.pop_all())
    if received:
        raise Cancelled(f"The job was cancelled while `{shown}` ran.")
    if child.returncode:
        raise InfxError(f"`{shown}` failed with status {child.returncode}. Its output is above.")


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
