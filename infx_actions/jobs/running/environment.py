"""The environment of a job's commands: the runner's, with secrets, interpreters and variables."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.process import ProcessTree, run_command

# The secrets that a called workflow cannot take by name, as a JSON object.
SECRET_BUNDLE = "JOB_SECRETS"
# An action's inputs, its outputs' file, and the tokens and secrets of a job.
_PRIVATE = re.compile(
    rf"(INFX|INPUT)_.*|(GH|GITHUB|ACTIONS)_\w*TOKEN\w*|GITHUB_OUTPUT|{SECRET_BUNDLE}"
)
_PASSED_ON = re.compile(
    r"(?m)^(?P<name>\w+)(?:=(?P<line>.*)|<<(?P<end>.+)\n(?P<block>(?s:.*?))\n?^(?P=end))$"
)
_SOURCE = 'set -e; for file; do source "./$file" >&2; done; env -0'


def inherited(environ: Mapping[str, str]) -> dict[str, str]:
    """The job's environment without our inputs and GitHub's tokens."""
    return {name: value for name, value in environ.items() if not _PRIVATE.fullmatch(name)}


def bundled_secrets(environ: Mapping[str, str]) -> dict[str, str]:
    """Each secret that the workflow passed in `JOB_SECRETS` and that has a value."""
    with suppress(ValueError):
        if isinstance(bundle := json.loads(environ.get(SECRET_BUNDLE) or "{}"), dict):
            return {name: str(value) for name, value in bundle.items() if value}
    raise InfxError(
        f"{SECRET_BUNDLE} is no JSON object. Delete its line from the workflow, and run "
        "`infx dispatch secrets`."
    )


def passed_on(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that this step's commands have written to `GITHUB_ENV`, for later steps."""
    file = Path(environ.get("GITHUB_ENV", ""))
    text = os.fsdecode(file.read_bytes()) if file.is_file() else ""
    return {
        found["name"]: found["line"] or found["block"] or "" for found in _PASSED_ON.finditer(text)
    }


def with_secrets(
    environ: Mapping[str, str], secrets: Mapping[str, str], all_names: Collection[str]
) -> dict[str, str]:
    """The job's environment, with its own secrets as variables and without those of other jobs."""
    passed = {**environ, **bundled_secrets(environ)}
    kept = {name: value for name, value in inherited(environ).items() if name not in all_names}
    for variable, secret in secrets.items():
        if secret and (value := passed.get(secret) or passed.get(variable)):
            kept[variable] = value
    return kept


def make_interpreters(
    wanted: Mapping[str, Mapping[str, str]],
    folder: Path,
    scratch: Path,
    environment: Mapping[str, str],
) -> tuple[dict[str, str], list[str]]:
    """Each variable's Python, and the variables for which the runner's own has to do."""
    found, unmade = {}, []
    uv = shutil.which("uv", path=environment.get("PATH"))
    for variable, recipe in wanted.items():
        if environment.get(variable):
            found[variable] = environment[variable]
        elif uv:
            python = found[variable] = str(scratch / variable / "bin/python")
            steps = [
                ["venv", "--no-project", "--python", recipe["python"], str(scratch / variable)]
            ]
            if requirements := recipe.get("requirements"):
                steps.append(["pip", "install", "--python", python, "-r", requirements])
            for step in steps:
                run_command("interpreters", [uv, "--quiet", *step], folder, environment, {})
        else:
            found[variable] = shutil.which("python3", path=environment.get("PATH")) or "python3"
            unmade.append(variable)
    return found, unmade


def after_sourcing(
    files: Sequence[str], folder: Path, environment: Mapping[str, str], job_end: ExitStack
) -> dict[str, str]:
    """The environment as these shell files leave it. What they start lives until `job_end`."""
    if not files:
        return dict(environment)
    with tempfile.TemporaryFile() as output:
        command = ["bash", "-c", _SOURCE, "bash", *files]
        shell = ProcessTree(command, folder, environment, stdout=output.fileno())
        job_end.callback(shell.stop)
        status = shell.wait()
        output.seek(0)
        printed = output.read()
    if status or not printed:
        raise InfxError(
            f"Sourcing {' and '.join(files)} ended the shell, with status {status}. Its "
            "output is above. Check `dispatch.source` in the settings."
        )
    pairs = (entry.partition("=") for entry in os.fsdecode(printed).split("\0") if entry)
    return {name: value for name, _, value in pairs}
