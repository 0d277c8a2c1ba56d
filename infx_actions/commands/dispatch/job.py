"""`infx dispatch env`, `free`, `run` and `finish`: the steps that concern one job."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import Command, format_option, stacked
from infx_actions.commands.console.output import emit, report, say, warn
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.files import parse_json
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.schemas import check_shape
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.jobs import RunFacts, read_schedule
from infx_actions.jobs.dispatch.schedule import job_ids
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.dispatch.tooling import unpacked_tooling
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.running.cleanup import Cleanup, free_runner
from infx_actions.jobs.running.downloads import take_download
from infx_actions.jobs.running.environment import (
    bundled_secrets,
    inherited,
    make_interpreters,
    with_secrets,
)
from infx_actions.jobs.running.leftovers import leftover_findings
from infx_actions.jobs.running.prepare import Placement, PreparedJob, prepare_job
from infx_actions.jobs.running.process import run_command
from infx_actions.jobs.running.receipt import write_receipt
from infx_actions.jobs.running.retry import RetryRequest, of_a_first_try
from infx_actions.jobs.running.settings import job_settings, secret_names
from infx_actions.jobs.running.together import JointLaunch
from infx_actions.jobs.running.uploads import Upload, as_outputs
from infx_actions.jobs.running.variables import variable_findings
from infx_actions.jobs.serving.groups import sharing_a_server
from infx_actions.planning.job import Job
from infx_actions.planning.plan.config_keys import with_configs

_runner_name_option = click.option(
    "--runner-name", envvar="RUNNER_NAME", help="Default: RUNNER_NAME, or `local`."
)
_job_options = stacked(
    click.option("--jobs-file", type=click.Path(path_type=Path), help="From `dispatch jobs`."),
    click.option("--job", "job_id", help="The id of a job in --jobs-file."),
    click.option("--row", "row_json", help="In place of --job: one row of a plan, as JSON."),
    click.option("--agentx-fast", is_flag=True, help="Shorten an agentic throughput job."),
    _runner_name_option,
    format_option,
)
_clean_up_option = click.option(
    "--clean-up",
    is_flag=True,
    help="Remove containers and cancel Slurm jobs, if the settings ask for it. Default: only in "
    "GitHub Actions.",
)


def _choose(
    project: Project,
    jobs_file: Path | None,
    job_id: str | None,
    row_json: str | None,
    agentx_fast: bool,
    runner_name: str | None,
) -> PreparedJob:
    if row_json and not job_id:
        row, facts = parse_json(os.fsencode(row_json), "--row"), RunFacts()
        job = Job(row)
        job_id = next(job_ids([job]))
    elif job_id and jobs_file and not row_json:
        planned = read_schedule(jobs_file)
        job, facts = planned.job(job_id), planned.run
    else:
        raise UsageError("Give either --row, or --jobs-file and --job.")
    check_shape("plan#row", job.row, "row", "A row is one item of the output of `infx matrix`.")
    allowed = dispatch_settings(project.settings).allowed_overrides
    if faults := errors(variable_findings(job, allowed)):
        raise InputError(faults)
    facts = replace(facts, agentx_fast=facts.agentx_fast or agentx_fast)
    placement = Placement.on_this_machine(runner_name, find_root() / project.folder, os.environ)
    placement = replace(placement, tooling=unpacked_tooling(jobs_file))
    if not job.config_key:
        [job] = with_configs(project, [job])
    return prepare_job(project, job, job_id, facts, placement)


@click.command(cls=Command)
@_job_options
def env(output_format: str, **choice: Any) -> int:
    """Print the variables that one job's launcher receives."""
    variables = _choose(local_project(), **choice).variables
    lines = (f"{name}={shlex.quote(value)}" for name, value in sorted(variables.items()))
    emit(output_format, variables, lambda: "\n".join(lines))
    return 0


@click.command(cls=Command)
@click.option(
    "--jobs-file", type=click.Path(path_type=Path), required=True, help="From `dispatch jobs`."
)
@click.option("--job", "job_id", required=True, help="The id of a job in --jobs-file.")
@_runner_name_option
@_clean_up_option
def free(jobs_file: Path, job_id: str, runner_name: str | None, clean_up: bool) -> int:
    """Before the checkout, end what an earlier job left running on this runner."""
    cleanup = read_schedule(jobs_file).job(job_id).cleanup
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ""))
    placeholders = Placement.on_this_machine(runner_name, workspace, os.environ).placeholders
    _free_runner(cleanup, placeholders, clean_up)
    if cleanup.before_checkout:
        environment = inherited(os.environ)
        run_command(
            "before-checkout", cleanup.before_checkout, workspace, environment, placeholders
        )
    return 0


def _free_runner(cleanup: Cleanup, placeholders: Mapping[str, str], asked: bool) -> None:
    """Outside Actions this may be somebody's workstation, and the containers their own."""
    if asked or Runner.from_environment().active:
        for line in free_runner(cleanup, placeholders):
            say(line)
    elif cleanup.remove_containers or cleanup.cancel_slurm_jobs:
        say("Containers and Slurm jobs are left alone. Give --clean-up to remove them.")


@click.command(cls=Command)
@_job_options
@_clean_up_option
@click.option("--may-retry", is_flag=True, help="If another try may help, ask for one and exit 0.")
def run(output_format: str, clean_up: bool, may_retry: bool, **choice: Any) -> int:
    """Run one job's launcher and post-processing, and fail unless it leaves a measurement."""
    project, runner = local_project(), Runner.from_environment()
    job = _choose(project, **choice)
    take_download(job, choice["jobs_file"], say)
    staging = Path(tempfile.mkdtemp(prefix="infx-job-", dir=os.environ.get("RUNNER_TEMP")))
    mask_bundled_secrets(runner)
    environment = with_secrets(os.environ, job.settings.secrets, secret_names(project.settings))
    launch = JointLaunch(
        [job, *_followers(project, choice)], environment, staging, say, Host(project)
    )
    concs = " ".join(map(str, job.eval_concurrencies)) if job.evaluates else ""
    facts = {"result-filename": job.name, "eval-concs": concs}
    # Set now as well: a cancelled job may be killed, and its logs are still wanted.
    runner.set_outputs(facts | as_outputs(launch.uploads()))
    say(f"Running {job.name}")
    try:
        try:
            _free_runner(job.settings.runner_cleanup, job.placeholders, clean_up)
            with _commands_paused(runner, job.variables):
                launch.run()
        finally:
            runner.set_outputs(as_outputs(launch.uploads()))
    except InfxError as error:
        if not (may_retry and choice["job_id"] and launch.is_retriable):
            raise
        where = job.placeholders
        request = RetryRequest(choice["job_id"], int(where["attempt"]), where["RUNNER_NAME"])
        left = [*of_a_first_try(launch.uploads()), request.upload(str(error), staging)]
        return _ask_for_retry(error, left, output_format)
    outputs = facts | as_outputs(launch.uploads())
    # Only carry-over reads a receipt, and only then does a job have a key.
    if (job_id := choice["job_id"]) and read_schedule(choice["jobs_file"]).job(job_id).key:
        attempt = int(job.placeholders["attempt"])
        receipt = as_outputs([write_receipt(job_id, attempt, launch.uploads(), staging)])
        runner.set_outputs(receipt)
        outputs |= receipt
    emit(output_format, outputs, lambda: f"The job passed. Its results are in {staging}.")
    return 0


def _ask_for_retry(error: InfxError, left: list[Upload], output_format: str) -> int:
    """The job must not fail, or its run would, whatever the second try gives."""
    message = f"This try failed and measured nothing, so the job runs once more. {error}"
    warn("First try", [Finding("job-retried", "warning", "", 0, message)])
    outputs = as_outputs(left) | {"retry": "true"}
    Runner.from_environment().set_outputs(outputs)
    emit(output_format, outputs, lambda: "The job has asked for a second try.")
    return 0


def mask_bundled_secrets(runner: Runner) -> None:
    """The runner knows them only as one text, so it would let each pass into the log."""
    for line in runner.masks(bundled_secrets(os.environ).values()):
        click.echo(line, err=True)


def _followers(project: Project, choice: Mapping[str, Any]) -> list[PreparedJob]:
    """The jobs that share the chosen one's server, lightest first."""
    if not choice["job_id"]:
        return []
    others = [
        job for job in read_schedule(choice["jobs_file"]).jobs if job.leader == choice["job_id"]
    ]
    in_order = (job for group in sharing_a_server(others, project.settings) for job in group)
    return [_choose(project, **{**choice, "job_id": job.id}) for job in in_order]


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
@_job_options
@_clean_up_option
def finish(output_format: str, clean_up: bool, **choice: Any) -> int:
    """Clean up after a job, then name the files that this user cannot delete.

    Without --job or --row, only the clean-up that holds for every kind of job runs.
    """
    findings = []
    try:
        _clean_up_after(local_project(), choice, clean_up)
    except InfxError as error:
        # The search matters most when something has gone wrong.
        findings.append(Finding("cleanup", "error", "", 0, str(error)))
    findings += leftover_findings(Path(os.environ.get("GITHUB_WORKSPACE") or find_root()))
    if findings:
        return report("Workspace", findings, output_format)
    # No summary: a run's page would repeat it for every job.
    emit(output_format, {"findings": []}, lambda: "The next job can clear this workspace.")
    return 0


def _clean_up_after(project: Project, choice: Mapping[str, Any], asked: bool) -> None:
    folder = find_root() / project.folder
    if choice["job_id"] or choice["row_json"]:
        job = _choose(project, **choice)
        settings, placeholders = job.settings, job.placeholders
        variables: Mapping[str, str] = {**job.variables, **job.tooling_variables}
    else:
        settings = job_settings(project.settings, None)
        variables = settings.variables
        placement = Placement.on_this_machine(choice["runner_name"], folder, os.environ)
        placeholders = placement.placeholders
    _free_runner(settings.runner_cleanup, placeholders, asked)
    if not settings.cleanup:
        return
    environment = inherited(os.environ)
    with tempfile.TemporaryDirectory(dir=os.environ.get("RUNNER_TEMP")) as scratch:
        pythons, _ = make_interpreters(settings.interpreters, folder, Path(scratch), environment)
        environment |= {**pythons, **variables}
        run_command("cleanup", settings.cleanup, folder, environment, {**placeholders, **pythons})
