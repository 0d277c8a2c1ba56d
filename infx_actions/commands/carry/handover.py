"""`infx carry handover` and `take-over`: the steps by which running jobs survive a push."""

import os
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.summary import finish
from infx_actions.core.files import write_json
from infx_actions.core.project import local_project
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.carried import origins_sentence
from infx_actions.jobs.dispatch.jobs import LATE, read_schedule
from infx_actions.jobs.dispatch.schedule import shard_entries, with_awaited_settled
from infx_actions.sweeps.carry.artifacts import EarlierArtifacts
from infx_actions.sweeps.carry.earlier import attempts_of
from infx_actions.sweeps.carry.handover import group_entries
from infx_actions.sweeps.carry.rules import KeyedJob, choose
from infx_actions.sweeps.carry.settings import carry_settings

PATH = click.Path(path_type=Path)


@click.command(cls=Command)
@click.option("--pr-number", type=click.IntRange(min=1), required=True, help="The pull request.")
@click.option("--run-id", type=int, envvar="GITHUB_RUN_ID", required=True, help="This run.")
@click.option("--jobs-file", type=PATH, help="jobs.json, if this run sweeps.")
@format_option
def handover(pr_number: int, run_id: int, jobs_file: Path | None, output_format: str) -> int:
    """List the unfinished jobs of earlier commits that this run awaits or cancels."""
    github = GitHub.from_environment(os.environ, patient=True)
    planned = read_schedule(jobs_file) if jobs_file else None
    entries = [asdict(each) for each in group_entries(github, run_id, pr_number, planned)]
    Runner.from_environment().set_outputs({"groups": entries or None})
    lines = [f"{each['name'].capitalize()}." for each in entries] or ["None is still running."]
    return finish("Runs of earlier commits", lines, [], [], output_format, {"groups": entries})


@click.command("take-over", cls=Command)
@click.option("--jobs-file", type=PATH, required=True, help="jobs.json, which is written anew.")
@format_option
def take_over(jobs_file: Path, output_format: str) -> int:
    """Carry the awaited jobs that have passed, and schedule the others."""
    project, planned = local_project(), read_schedule(jobs_file)
    github = GitHub.from_environment(os.environ, patient=True)
    attempts = [
        attempt
        for run_id in {job.awaited_run for job in planned.awaited}
        for attempt in attempts_of(github, run_id, planned.run.pr_number or 0)
    ]
    jobs = [
        KeyedJob(job.row, job.id, job.key, config_key=job.config_key, serving=job.serving)
        for job in planned.awaited
    ]
    artifacts = EarlierArtifacts(github, project, planned.run)
    settings = carry_settings(project.settings)
    choices = choose(jobs, attempts, artifacts.of, settings, datetime.now(UTC))
    origins = {choice.job.id: choice.origin for choice in choices if choice.origin}
    settled = with_awaited_settled(planned, origins, project.settings)
    write_json(jobs_file, settled.to_json())
    shards = shard_entries(settled, LATE)
    Runner.from_environment().set_outputs({"shards": shards})
    lines = [origins_sentence(origins.values())] if origins else []
    lines.append(f"To run, having left no result: {plural(len(jobs) - len(origins), 'job')}.")
    return finish("Awaited jobs", lines, [], [], output_format, {"shards": shards or []})
