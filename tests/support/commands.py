"""Running our commands as a user does: in a process of their own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STARTER = ROOT / "examples/starter"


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


def infx(name, *arguments, cwd, env=None, stdin=""):
    """Run `python -m infx_actions.NAME`. A traceback fails any test."""
    done = subprocess.run(
        [sys.executable, "-m", f"infx_actions.{name}", *map(str, arguments)],
        cwd=cwd,
        env=clean_environment(**(env or {})),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def need(available, what):
    """Skip for a user who lacks something, and fail in CI, which must have it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    """A path in the reference material beside the checkout."""
    found = ROOT.parent / "shared" / path
    need(found.exists(), f"../shared/{path}")
    return found
