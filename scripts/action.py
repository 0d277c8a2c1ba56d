"""The entry point of every action: `python3 -I action.py [--extra NAME] COMMAND ...`.

It finds a Python that is new enough, and hands over to start.py. A runner's `python3` may be as
old as 3.6, so this file uses nothing newer.
"""

import glob
import os
import subprocess
import sys
from importlib.util import find_spec
from typing import Iterator, Optional

START = os.path.join(os.path.dirname(os.path.abspath(__file__)), "start.py")
OLDEST = (3, 11)
# Prints nothing if the Python is too old, else whether it has pip.
PROBE = f"""
import importlib.util, sys
if sys.version_info >= {OLDEST}:
    print("pip" if importlib.util.find_spec("pip") else "no pip")
"""


def other_pythons() -> Iterator[str]:
    names = ["python3", *(f"python3.{minor}" for minor in range(OLDEST[1], 30)), "python"]
    # An empty or relative part of PATH would be the checkout.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        paths = (os.path.join(folder, name) for name in names)
        yield from (path for path in paths if os.path.isfile(path))
    tool_cache = os.environ.get("RUNNER_TOOL_CACHE", "/opt/hostedtoolcache")
    yield from sorted(glob.glob(os.path.join(glob.escape(tool_cache), "Python/3.*/*/bin/python")))


def probe(python: str) -> str:
    try:
        answer = subprocess.check_output([python, "-I", "-c", PROBE], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return answer.decode(errors="replace").strip()


def find_python() -> Optional[str]:
    """One with pip if there is one. Without pip, start.py may still manage."""
    without_pip = []
    if sys.version_info >= OLDEST:
        if find_spec("pip"):
            return sys.executable
        without_pip.append(sys.executable)
    for python in other_pythons():
        answer = probe(python)
        if answer == "pip":
            return python
        if answer == "no pip":
            without_pip.append(python)
    return without_pip[0] if without_pip else None


def main() -> None:
    python = find_python()
    if python is None:
        print(
            "::error title=infx::This runner has no Python 3.11 or newer: `python3` is "
            f"{sys.version.split()[0]}. Install one with pip beside it (`apt install python3.11 "
            "python3.11-venv`, `dnf install python3.11-pip`), or add actions/setup-python before "
            "this step.",
            file=sys.stderr,
        )
        sys.exit(3)
    # -I keeps the checkout off the import path, and -S the machine's own packages.
    os.execv(python, [python, "-I", "-S", START, *sys.argv[1:]])


if __name__ == "__main__":
    main()
