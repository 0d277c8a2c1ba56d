"""Running a program where loopback is the only network, with the test API server inside.

act opens a socket towards a public address whenever it starts, so it is never run any other way.
The server stays in the test's process: the namespace makes its listening sockets and hands them
out, so a test's state and routes need not cross a process.
"""

import os
import shutil
import socket
import subprocess
import sys
from functools import cache

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
UNSHARE = ["unshare", "--net", *([] if os.getuid() == 0 else ["--map-root-user"])]


@cache
def available():
    if not all(shutil.which(tool, path=SYSTEM_PATH) for tool in ("unshare", "ip")):
        return False
    probe = [*UNSHARE, "ip", "link", "set", "lo", "up"]
    return subprocess.run(probe, env={"PATH": SYSTEM_PATH}, capture_output=True).returncode == 0


def run_isolated(command, server, env, timeout):
    """The command's exit code and its output."""
    ours, theirs = socket.socketpair()
    outside = os.readlink("/proc/self/ns/net")
    ports = f"{server.port},{server.storage_port}"
    inside = [sys.executable, "-I", __file__, outside, str(theirs.fileno()), ports]
    with ours, theirs:
        child = subprocess.Popen(
            [*UNSHARE, *inside, *map(str, command)],
            env=env,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        theirs.close()
        for descriptor in socket.recv_fds(ours, 1, 2)[1]:
            server.listen(socket.socket(fileno=descriptor))
    try:
        output = child.communicate(timeout=timeout)[0]
    finally:
        child.kill()
    return child.wait(), output


def _enter(outside, channel, ports, *command):
    if os.readlink("/proc/self/ns/net") == outside:
        sys.exit("This is not a network namespace of its own.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",")]
    with socket.socket(fileno=int(channel)) as parent:
        socket.send_fds(parent, [b"."], [listener.fileno() for listener in listeners])
    os.execv(command[0], command)


if __name__ == "__main__":
    _enter(*sys.argv[1:])
