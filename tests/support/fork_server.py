"""Starts `python -m MODULE` by forking a Python that has done the imports.

Importing is most of a command's time, and the tests run thousands of commands. Each still gets a
process, folder, environment, pipes and exit code of its own.
"""

import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

LIBRARIES = ("ghapi.core", "httpx2", "jsonschema_rs", "markdown_it", "tabulate")


class ForkServer:
    """Runs one command at a time."""

    def __init__(self, environment):
        self._channel, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
                # Python notes at its start whether these can seek.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        self._replies = self._channel.makefile()
        weakref.finalize(self, _stop, process, self._channel)

    def run(self, module, arguments, cwd, environment, stdin, timeout):
        """The exit code, standard output and standard error."""
        (read_in, write_in), (read_out, write_out), (read_err, write_err) = (
            os.pipe() for _ in range(3)
        )
        theirs = [read_in, write_out, write_err]
        socket.send_fds(self._channel, [b"."], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        request = [module, arguments, os.path.abspath(cwd), environment]
        self._channel.sendall(json.dumps(request).encode() + b"\n")
        pid = int(self._replies.readline())
        with ThreadPoolExecutor() as pool:
            pool.submit(_write, write_in, stdin)
            stdout, stderr = pool.submit(_read, read_out), pool.submit(_read, read_err)
            code = pool.submit(self._replies.readline)
            try:
                return int(code.result(timeout)), stdout.result(), stderr.result()
            finally:
                if not code.done():
                    os.kill(pid, signal.SIGKILL)


def _write(descriptor, text):
    with suppress(BrokenPipeError), open(descriptor, "w") as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor) as pipe:
        return pipe.read()


def _stop(process, channel):
    channel.shutdown(socket.SHUT_RDWR)
    process.communicate()


def _import_everything():
    from infx_actions.commands.cli import COMMANDS

    for module in (*LIBRARIES, *(f"infx_actions.commands.{name}.command" for name in COMMANDS)):
        # The command that needs a broken module fails with the traceback.
        with suppress(Exception):
            import_module(module)
    gc.freeze()


def _serve(channel):
    """Returns in each forked child, with its request, and exits when the tests have ended."""
    while descriptors := socket.recv_fds(channel, 1, 3)[1]:
        with channel.makefile() as requests:
            request = json.loads(requests.readline())
        pid = os.fork()
        for standard, descriptor in enumerate(descriptors):
            if pid == 0:
                os.dup2(descriptor, standard)
            os.close(descriptor)
        if pid == 0:
            channel.close()
            return request
        channel.sendall(b"%d\n" % pid)
        channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


def _become(module, arguments, cwd, environment):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_everything()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
