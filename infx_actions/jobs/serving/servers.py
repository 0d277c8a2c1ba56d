"""A server that is ready to be measured: one that we started, or one at an address."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import InfxError
from infx_actions.core.text import listing
from infx_actions.jobs.running.process import ProcessTree
from infx_actions.jobs.serving.endpoint import Endpoint, NotAnswering
from infx_actions.jobs.serving.logs import last_lines
from infx_actions.jobs.serving.prompts import Ruler

_POLL_SECONDS = 0.2
# A dying server stops answering a moment before it has said why.
_LAST_WORDS_SECONDS = 2
_REMOVAL_SECONDS = 120


class ServerCommand(NamedTuple):
    words: Sequence[str]
    environment: Mapping[str, str]
    # Ends what outlives the process, which is a container.
    removal: Sequence[str] = ()


class ServerProcess(NamedTuple):
    process: ProcessTree
    log: Path
    # The log holds the output of earlier starts before this byte.
    log_start: int

    def death(self, when: str) -> InfxError:
        status = self.process.wait(_LAST_WORDS_SECONDS)
        if status is None:
            how = "It no longer answers."
        elif status < 0:
            how = f"Signal {-status} ended it."
        else:
            how = f"Its status is {status}."
            how += "" if status else " Its command must stay in the foreground."
        return InfxError(
            f"The server died {when}. {how} Its last lines:\n{last_lines(self.log, self.log_start)}"
        )


@dataclass(frozen=True, slots=True)
class Server:
    endpoint: Endpoint
    ruler: Ruler
    # None for a server that we did not start.
    own: ServerProcess | None

    def has_exited(self) -> bool:
        return bool(self.own and self.own.process.wait(0) is not None)

    def death(self, when: str) -> InfxError:
        if self.own:
            return self.own.death(when)
        return InfxError(f"The server at {self.endpoint.url} died {when}. Read its log.")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def started(command: ServerCommand, folder: Path, log: Path) -> Iterator[ServerProcess]:
    """Runs the server until the block ends, however it does."""
    with log.open("ab") as output:
        try:
            descriptor, log_start = output.fileno(), output.tell()
            process = ProcessTree(
                command.words, folder, command.environment, descriptor, descriptor
            )
        except OSError as error:
            message = f"`{command.words[0]}` cannot start: {error.strerror}. Install it."
            raise InfxError(message) from None
    with contextlib.ExitStack() as ending:
        ending.callback(process.stop)
        if command.removal:
            ending.callback(_remove_container, command)
        yield ServerProcess(process, log, log_start)


def _remove_container(command: ServerCommand) -> None:
    # In a session of its own, a second Ctrl-C does not reach it.
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            command.removal,
            env=command.environment,
            capture_output=True,
            timeout=_REMOVAL_SECONDS,
            start_new_session=True,
        )


def when_ready(endpoint: Endpoint, own: ServerProcess | None, seconds: float) -> Server:
    """Waits until the server has answered a prompt."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            named = replace(endpoint, model=_served_name(endpoint, is_own=bool(own)))
            return Server(named, Ruler.of_server(named.prompt_tokens), own)
        except NotAnswering as silence:
            if own and own.process.wait(0) is not None:
                raise own.death("before it was ready") from None
            if time.monotonic() > deadline:
                remedy = "It must listen on $PORT." if own else "Start it, or correct `url`."
                raise InfxError(
                    f"The server was not ready within {seconds:g} seconds. {silence} {remedy} If "
                    "it is only slow, raise the variable STARTUP_SECONDS."
                ) from None
        time.sleep(_POLL_SECONDS)


def _served_name(endpoint: Endpoint, is_own: bool) -> str:
    listed = endpoint.models()
    if not listed or endpoint.model in listed:
        return endpoint.model
    if is_own:
        return next(iter(listed))
    # Some servers answer to any name, and the results would carry one that was not measured.
    raise InfxError(
        f"The server has no model `{endpoint.model}`. Set the config's `model` to what it lists: "
        f"{listing(f'`{name}`' for name in listed)}."
    )
