"""`infx carry`."""

import os
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import click

from infx_actions.commands.carry.handover import handover, take_over
from infx_actions.commands.console.options import Command, Group, format_option
from infx_actions.commands.console.output import emit, warn
from infx_actions.core.errors import InfxError, UsageError
from infx_actions.core.files import read_bytes, write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.text import markdown_message, plural
from infx_actions.github.client import GitHub
from infx_actions.github.pulls import get_pull
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.budget import deciding_project
from infx_actions.jobs.dispatch.carried import CarryOver
from infx_actions.jobs.dispatch.jobs import read_schedule
from infx_actions.jobs.dispatch.schedule import run_facts
from infx_actions.jobs.running.prepare import Placement
from infx_actions.jobs.running.uploads import as_outputs
from infx_actions.planning.gate.decision import Decision, read_decision
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.plan.file import PLAN_BYTES, parse_plan
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.sweeps.carry.artifacts import EarlierArtifacts
from infx_actions.sweeps.carry.copy import RESERVED_REQUESTS, fetch_artifacts
from infx_actions.sweeps.carry.earlier import earlier_attempts
from infx_actions.sweeps.carry.keys import keyed_jobs
from infx_actions.sweeps.carry.rules import CAUSES, CarryChoice, KeyedJob, choose, why_all_run
from infx_actions.sweeps.carry.settings import carry_settings

PATH = click.Path(path_type=Path)


@click.command(cls=Command)
@click.option("--plan", "plan_path", type=PATH, required=True, help="The output of `infx plan`.")
@click.option("--decision", "decision_path", type=PATH, required=True, help="From `infx gate`.")
@click.option("--output", type=PATH, help="A file for `infx dispatch jobs --carry-over`.")
@click.option("--await-jobs", is_flag=True, help="Await the unfinished jobs of earlier commits.")
@format_option
def find(
    plan_path: Path, decision_path: Path, output: Path | None, await_jobs: bool, output_format: str
) -> int:
    """Find the planned jobs that have passed in an earlier run of this pull request."""
    project, decision = local_project(), read_decision(decision_path)
    plan = parse_plan(read_bytes(plan_path, most=PLAN_BYTES), str(plan_path))
    deciding = deciding_project(project, decision)
    runner, found = Runner.from_environment(), CarryOver()
    lines = ["Nothing is carried. It takes a pull request, and `carry-over.enabled` on its base."]
    is_enabled = carry_settings(deciding.settings).enabled
    if is_enabled and decision.pr_number and not decision.options.alter_rows:
        jobs = keyed_jobs(project, plan, run_facts(decision))
        choices, lines = _choices(project, deciding, decision, decision.pr_number, jobs, await_jobs)
        origins = {choice.job.id: choice.origin for choice in choices if choice.origin}
        awaited = {each.job.id: each.awaited_run for each in choices if each.awaited_run}
        # A later run needs the keys of this one, whatever is carried now.
        found = CarryOver({job.id: job.key for job in jobs}, origins, awaited)
        runner.add_summary("\n\n".join(["### Carry-over", *map(markdown_message, lines)]))
    if output:
        write_json(output, found.to_json())
        runner.set_outputs({"file": str(output)})
    emit(output_format, found.to_json(), lambda: "\n".join(lines))
    return 0


def _choices(
    project: Project,
    deciding: Project,
    decision: Decision,
    number: int,
    jobs: list[KeyedJob],
    await_jobs: bool,
) -> tuple[list[CarryChoice], list[str]]:
    """With the sentences that explain them. `deciding` has the policy, and `project` the jobs."""
    here = Placement.on_this_machine(None, find_root(), os.environ)
    if reason := why_all_run(decision, sweep_labels(deciding.settings), here.attempt):
        return [], [reason]
    try:
        github = GitHub.from_environment(os.environ, patient=True)
        workflows = RunFinder(github, deciding, find_root(), os.environ).workflows
        pull = get_pull(github, number)
        attempts = earlier_attempts(
            github, pull, workflows, int(here.run_id or 0), awaits=await_jobs
        )
        artifacts = EarlierArtifacts(github, project, run_facts(decision))
        settings = carry_settings(deciding.settings)
        choices = choose(jobs, attempts, artifacts.of, settings, datetime.now(UTC))
    except InfxError as error:
        reason = "The earlier runs could not be read, so every job runs."
        warn("Carry-over", [Finding("carry-over", "warning", "", 0, f"{reason} {error}")])
        return [], [reason]
    causes = Counter(choice.cause for choice in choices if choice.cause)
    carried = sum(bool(choice.origin) for choice in choices)
    lines = [f"Carried: {carried} of {plural(len(jobs), 'job')}."]
    if awaited := sum(bool(choice.awaited_run) for choice in choices):
        lines.append(f"Awaited, as an earlier commit's run is at them: {plural(awaited, 'job')}.")
    lines += [f"To run, {plural(count, 'job')}: {CAUSES[cause]}" for cause, count in causes.items()]
    return choices, lines


@click.command(cls=Command)
@click.option("--jobs-file", type=PATH, required=True, help="jobs.json, from `dispatch jobs`.")
@click.option("--job", "job_id", required=True, help="The id of a carried job in it.")
@click.option("--output", type=PATH, required=True, help="A folder for the artifacts.")
@format_option
def fetch(jobs_file: Path, job_id: str, output: Path, output_format: str) -> int:
    """Download a carried job's artifacts from the run that measured it."""
    job = next((job for job in read_schedule(jobs_file).carried if job.id == job_id), None)
    if not (job and job.origin):
        raise UsageError(f"The plan carries no job `{job_id}`. Re-run all jobs of the workflow.")
    output.mkdir(parents=True, exist_ok=True)
    github = GitHub.from_environment(os.environ, patient=True, reserve=RESERVED_REQUESTS)
    uploads = fetch_artifacts(github, job.id, job.origin, output.resolve())
    outputs = as_outputs(list(uploads.values()))
    if "eval" in uploads:
        outputs["eval-path"] = uploads["eval"].patterns[0]
        outputs["eval-concs"] = " ".join(map(str, job.eval_concurrencies))
    Runner.from_environment().set_outputs(outputs)
    emit(output_format, outputs, lambda: f"{job.name} was measured in {job.origin}.")
    return 0


@click.group(cls=Group, commands=[find, fetch, handover, take_over])
def command() -> None:
    """Let jobs that passed in an earlier run stand in this one."""
