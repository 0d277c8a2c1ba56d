"""The entry point of every action: `python3 -I action.py [--extra NAME] COMMAND ...`.

It builds a private, hash-locked environment in the runner's temporary folder, once for all
actions of a job, and runs this tree's `infx` in it. The caller's Python is left alone, and `-I`
keeps the checkout off the import path. It must start on any Python 3 that a runner may have.
"""

from __future__ import annotations

import glob
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
OLDEST = (3, 11)
START = "import sys; sys.path.insert(0, sys.argv.pop(1)); import infx_actions.entry as e; e.main()"


def fail(message: str) -> NoReturn:
    print(f"::error title=infx::{message}", file=sys.stderr)
    sys.exit(3)


def find_python() -> str:
    if sys.version_info >= OLDEST:
        return sys.executable
    cache = os.environ.get("RUNNER_TOOL_CACHE", "/opt/hostedtoolcache")
    candidates = [shutil.which(f"python3.{minor}") for minor in range(OLDEST[1], 20)]
    probe = f"import sys; sys.exit(sys.version_info < {OLDEST})"
    for python in [*candidates, *sorted(glob.glob(f"{cache}/Python/3.*/*/bin/python"))]:
        if python and subprocess.call([python, "-I", "-c", probe], stderr=subprocess.DEVNULL) == 0:
            return python
    fail("This runner has no Python 3.11 or newer. Add actions/setup-python before this step.")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def install(home: Path, lock: Path) -> None:
    done = home / f"installed-{digest(lock.read_bytes())}"
    if done.exists():
        return
    python = find_python()
    pip = [python, "-I", "-m", "pip", "--python", str(home / "bin/python"), "install", "--quiet"]
    pip += ["--disable-pip-version-check", "--require-hashes", "--no-deps", "-r", str(lock)]
    # Python compiles the few modules that are imported; pip would compile thousands.
    pip.append("--no-compile")
    # These would make pip install elsewhere, or take the caller's packages for ours.
    steering = ("PYTHON", "PIP_USER", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_CONSTRAINT")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(steering)}
    steps = [] if (home / "bin/python").exists() else [["venv", "--without-pip", str(home)]]
    for command in [*([python, "-I", "-m", *step] for step in steps), pip]:
        if subprocess.call(command, stdout=sys.stderr, env=environment):
            fail(
                f"Could not install {lock.name}; the log above says why. The runner needs pip "
                "22.3 or newer (actions/setup-python brings it) and a package index."
            )
    done.touch()


def write_shim(home: Path, command: list[str]) -> Path:
    """A folder holding `infx`, so that a launcher can call it too."""
    folder = home / f"shim-{digest(os.fsencode(ROOT))}"
    folder.mkdir(exist_ok=True)
    (folder / "infx").write_text(f'#!/bin/sh\nexec {" ".join(map(shlex.quote, command))} "$@"\n')
    (folder / "infx").chmod(0o755)
    return folder


def main(arguments: list[str]) -> None:
    locks = [ROOT / "requirements/actions.txt"]
    if arguments[:1] == ["--extra"]:
        locks.append(ROOT / f"requirements/{arguments[1]}.txt")
        arguments = arguments[2:]
    if not os.environ.get("RUNNER_TEMP"):
        fail("RUNNER_TEMP is not set. Outside GitHub Actions, install the package and run infx.")
    home = Path(os.environ["RUNNER_TEMP"], f"infx-{digest(locks[0].read_bytes())}")
    for lock in locks:
        install(home, lock)
    command = [str(home / "bin/python"), "-I", "-c", START, str(ROOT)]
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{write_shim(home, command)}"
    os.execv(command[0], [*command, *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
