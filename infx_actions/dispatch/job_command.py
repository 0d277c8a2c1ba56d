"""`infx dispatch env`, `run` and `finish`: the steps that concern one job."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click

from infx_actions.console.options import Command, format_option, stacked
from infx_actions.console.output import emit, report, say
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.files import parse_json
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import find_root, local_project
from infx_actions.core.schemas import check_shape
from infx_actions.dispatch.jobs import read_schedule
from infx_actions.dispatch.launch import Launch
from infx_actions.dispatch.leftovers import leftover_findings
from infx_actions.dispatch.names import result_name
from infx_actions.dispatch.process import run_command
from infx_actions.dispatch.schedule import job_ids
from infx_actions.dispatch.settings import DispatchSettings, dispatch_settings
from infx_actions.dispatch.variables import inherited, job_variables, variable_findings
from infx_actions.github.runner import Runner
from infx_actions.matrix.rows import Row, eval_concurrencies

_job_options = stacked(
    click.option("--jobs-file", type=click.Path(path_type=Path), help="From `dispatch jobs`."),
    click.option("--job", "job_id", help="The id of a job in --jobs-file."),
    click.option("--row", "row_json", help="In place of --job: one row of a plan, as JSON."),
    click.option("--agentx-fast", is_flag=True, help="Shorten an agentic throughput job."),
    click.option("--runner-name", envvar="RUNNER_NAME", help="Default: RUNNER_NAME, or `local`."),
    format_option,
)


class _Chosen(NamedTuple):
    row: Row
    name: str
    variables: dict[str, str]


def _choose(
    settings: DispatchSettings,
    jobs_file: Path | None,
    job_id: str | None,
    row_json: str | None,
    agentx_fast: bool,
    runner_name: str | None,
) -> _Chosen:
    if row_json and not job_id:
        row = parse_json(os.fsencode(row_json), "--row")
        job_id = next(job_ids([row]))
    elif job_id and jobs_file and not row_json:
        planned = read_schedule(jobs_file)
        row, agentx_fast = planned.job(job_id).row, agentx_fast or planned.agentx_fast
    else:
        raise UsageError("Give either --row, or --jobs-file and --job.")
    check_shape("plan#row", row, "row", "A row is one item of the output of `infx matrix`.")
    if faults := errors(variable_findings(row, settings.allowed_overrides)):
        raise InputError(faults)
    runner_name = runner_name or "local"
    name = result_name(row, runner_name, job_id)
    variables = {**settings.variables, **job_variables(row, name, runner_name, agentx_fast)}
    return _Chosen(row, name, variables)


@click.command(cls=Command)
@_job_options
def env(output_format: str, **choice: Any) -> int:
    """Print the variables that one job's launcher receives."""
    variables = _choose(dispatch_settings(local_project().settings), **choice).variables
    lines = (f"{name}={shlex.quote(value)}" for name, value in sorted(variables.items()))
    emit(output_format, variables, lambda: "\n".join(lines))
    return 0


@click.command(cls=Command)
@_job_options
def run(output_format: str, **choice: Any) -> int:
    """Run one job's launcher and post-processing, and fail if no result appears."""
    project, runner = local_project(), Runner.from_environment()
    settings = dispatch_settings(project.settings)
    row, name, variables = _choose(settings, **choice)
    staging = Path(tempfile.mkdtemp(prefix="infx-job-", dir=os.environ.get("RUNNER_TEMP")))
    environment = inherited(os.environ) | variables
    environment.pop("GITHUB_OUTPUT", None)
    launch = Launch(row, name, environment, settings, find_root() / project.folder, staging)
    # Set now as well: a cancelled job may be killed, and its logs are still wanted.
    concs = " ".join(map(str, eval_concurrencies(row))) if launch.evaluates else ""
    facts = {"result-filename": name, "eval-concs": concs}
    runner.set_outputs(facts | launch.uploads())
    say(f"Running {name}")
    try:
        with _commands_paused(runner, variables):
            launch.run()
    finally:
        runner.set_outputs(launch.uploads())
    outputs = facts | launch.uploads()
    emit(output_format, outputs, lambda: f"The job passed. Its results are in {staging}.")
    return 0


@contextmanager
def _commands_paused(runner: Runner, variables: Mapping[str, str]) -> Iterator[None]:
    """Launchers echo their variables. If one could pass for a workflow command, none is obeyed."""
    if not (runner.active and any("::" in v or "##[" in v for v in variables.values())):
        yield
        return
    token = os.urandom(16).hex()
    print(f"::stop-commands::{token}", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", file=sys.stderr, flush=True)


@click.command(cls=Command)
@format_option
def finish(output_format: str) -> int:
    """Run the cleanup command, then name the files that this user cannot delete."""
    root, findings = find_root(), []
    try:
        project = local_project()
        if cleanup := (settings := dispatch_settings(project.settings)).cleanup:
            environment = {**inherited(os.environ), **settings.variables}
            run_command("cleanup", cleanup, root / project.folder, environment)
    except InfxError as error:
        # The search matters most when something has gone wrong.
        findings.append(Finding("cleanup", "error", "", 0, str(error)))
    findings += leftover_findings(Path(os.environ.get("GITHUB_WORKSPACE") or root))
    if findings:
        return report("Workspace", findings, output_format)
    # No summary: a run's page would repeat it for every job.
    emit(output_format, {"findings": []}, lambda: "The next job can clear this workspace.")
    return 0
