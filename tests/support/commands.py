"""Running our commands as a user does: in a process of their own."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.fork_server import ForkServer

ROOT = Path(__file__).resolve().parents[2]
STARTER = ROOT / "examples/starter"
TIMEOUT_SECONDS = 300
NO_SHARED_DATA = "needs InferenceX's data in ../shared, which is no part of this repository"


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def rules(self, level=None):
        return sorted(f["rule"] for f in self.json["findings"] if level in (None, f["level"]))


def clean_environment(**extra):
    """This process's environment without Actions, infx or git settings."""
    inherited = ("GITHUB_", "GH_", "GIT_", "INFX_", "INFERENCEX_", "RUNNER_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    git = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
    for role in ("AUTHOR", "COMMITTER"):
        git |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    return kept | git | {name: str(value) for name, value in extra.items()}


@cache
def _fork_server():
    return ForkServer(clean_environment())


def infx(name, *arguments, cwd, env=None, stdin="", fresh=False):
    """Run `python -m infx_actions.NAME`. A traceback fails any test.

    The process is forked from one that has done the imports, unless it must be a `fresh` Python.
    """
    module, arguments, env = f"infx_actions.{name}", [str(word) for word in arguments], env or {}
    environment = clean_environment(**env)
    read_at_start = any(key.startswith(("PYTHON", "LANG", "LC_", "TZ")) for key in env)
    if fresh or read_at_start or threading.current_thread() is not threading.main_thread():
        done = subprocess.run(
            [sys.executable, "-m", module, *arguments],
            cwd=cwd,
            env=environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        outcome = Outcome(done.returncode, done.stdout, done.stderr)
    else:
        result = _fork_server().run(module, arguments, cwd, environment, stdin, TIMEOUT_SECONDS)
        outcome = Outcome(*result)
    assert "Traceback (most recent call last)" not in outcome.stderr, outcome.stderr
    return outcome


def need(available, what):
    """Skip for a user who lacks something, and fail in CI, which must have it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    """A path in the reference material beside the checkout."""
    found = ROOT.parent / "shared" / path
    if not (ROOT.parent / "shared").exists():
        pytest.skip(NO_SHARED_DATA)
    need(found.exists(), f"../shared/{path}")
    return found
