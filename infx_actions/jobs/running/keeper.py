"""The program between us and a job's command, which ends all that the command started.

On Linux it adopts the command's orphans, so `setsid` or a double fork hides no process from it.
Elsewhere it knows only the command's process group.

It reads one JSON line on standard input: what to start. It answers with the command's process id,
and later with its exit status. When its input closes, which also happens if we are killed, it
stops whatever still runs. It imports only the standard library, so that it starts quickly.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time

# How long processes get to obey one signal before they get a harder one.
GRACE_SECONDS = 10
_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    # A launcher's `pkill python` must not set its servers free. A child inherits no handler.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: None)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    order = json.loads(sys.stdin.buffer.readline())
    try:
        child = subprocess.Popen(
            order["command"],
            cwd=order["folder"],
            env=order["environment"],
            stdin=subprocess.DEVNULL,
            stdout=order["stdout"],
            stderr=order["stderr"],
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        _tell(error.strerror if isinstance(error, OSError) else str(error))
        return
    for descriptor in {order["stdout"], order["stderr"]}:
        os.close(descriptor)
    _tell(child.pid)
    threading.Thread(target=_reap, args=[child.pid], daemon=True).start()
    sys.stdin.buffer.read()
    if not (_stop(child.pid, signal.SIGTERM) or _stop(child.pid, signal.SIGKILL)):
        left = " ".join(map(str, _descendants()))
        print(f"warning: The job's processes {left} still run. Stop them by hand.", file=sys.stderr)


def _tell(answer: int | str | None) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(answer).encode() + b"\n")


def _reap(command: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == command:
                _tell(os.waitstatus_to_exitcode(status))


def _stop(group: int, number: int) -> bool:
    """Whether every process has ended, within the grace that this signal gives."""
    deadline, is_first_round = time.monotonic() + GRACE_SECONDS, True
    # A negative number stands for a process group.
    while running := _descendants() if sys.platform == "linux" else _if_alive(-group):
        if time.monotonic() > deadline:
            return False
        # What starts after a SIGTERM may be a trap's clean-up, so it is left to finish.
        for pid in running if number == signal.SIGKILL or is_first_round else ():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
        is_first_round = False
        time.sleep(_POLL_SECONDS)
    return True


def _if_alive(pid: int) -> list[int]:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return []
    return [pid]


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            parent = int(file.read().rpartition(b") ")[2].split()[1])
            children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, ())
    return found


if __name__ == "__main__":
    main()
