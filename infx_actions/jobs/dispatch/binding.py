"""Asking the repository's own code to bind each row to its recipe, and for its fingerprint."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.project import Project
from infx_actions.core.text import shorten
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.running.environment import inherited, make_interpreters
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.settings import job_settings
from infx_actions.planning.job import Job
from infx_actions.planning.plan.own_fingerprints import (
    FingerprintTable,
    parse_fingerprints,
    table_key,
)
from infx_actions.planning.rows import FINGERPRINT, without

COMMAND_SECONDS = 10 * 60
_REMEDY = "Check `dispatch.fingerprint` in the settings."


def has_fingerprint_command(project: Project) -> bool:
    settings = dispatch_settings(project.settings)
    needed = settings.fingerprint_if_exists
    return bool(settings.fingerprint) and (not needed or project.read(needed) is not None)


def own_fingerprints(
    project: Project, folder: Path, jobs: Sequence[Job], environ: Mapping[str, str]
) -> FingerprintTable:
    """Run `dispatch.fingerprint` in the project's folder. A refusal raises `InfxError`."""
    words = dispatch_settings(project.settings).fingerprint
    interpreters = job_settings(project.settings, None).interpreters
    used = {name: recipe for name, recipe in interpreters.items() if f"{{{name}}}" in words}
    environment = inherited(environ) | {"PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryDirectory(dir=environ.get("RUNNER_TEMP")) as scratch:
        pythons, _ = make_interpreters(used, folder, Path(scratch), environment)
        rows = json.dumps([without(job.row, [FINGERPRINT]) for job in jobs]).encode()
        printed = _output([fill(word, pythons) for word in words], rows, folder, environment)
    try:
        table = dict(zip(map(table_key, jobs), _json_list(printed), strict=True))
    except ValueError:
        raise InfxError(
            f"`{shlex.join(words)}` must print a JSON list with one fingerprint for each row, and "
            f"printed `{shorten(os.fsdecode(printed))}`. {_REMEDY}"
        ) from None
    return parse_fingerprints(json.dumps(table).encode(), "dispatch.fingerprint")


def _json_list(printed: bytes) -> list[object]:
    value = json.loads(printed)
    return value if isinstance(value, list) else []


def _output(command: list[str], rows: bytes, folder: Path, environment: Mapping[str, str]) -> bytes:
    try:
        done = subprocess.run(
            command,
            input=rows,
            cwd=folder,
            env=environment,
            capture_output=True,
            timeout=COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InfxError(f"`{shlex.join(command)}` did not run: {error}. {_REMEDY}") from None
    if done.returncode:
        # The cause is the end of a traceback.
        cause = os.fsdecode(done.stderr).rpartition("Traceback (most recent call last):")[2]
        lines = [line for line in cause.splitlines() if line and not line.startswith(" ")]
        raise InfxError(
            f"The repository's own code cannot bind the plan, so no job starts. "
            f"`{shlex.join(command)}` says: {shorten(' '.join(lines), 2000)}"
        )
    return done.stdout
