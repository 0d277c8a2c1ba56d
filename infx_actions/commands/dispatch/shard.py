"""`infx dispatch shard`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, say, table
from infx_actions.core.errors import InfxError, UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.jobs import MATRIX_JOBS, read_schedule
from infx_actions.sweeps.carry.handover import successor
from infx_actions.sweeps.stored.retries import RETRY_SHARDS, second_tries


@click.command(cls=Command)
@click.option(
    "--jobs-file", type=click.Path(path_type=Path), required=True, help="From `dispatch jobs`."
)
@click.option("--shard", "shard_id", required=True, help="Its id, `retry` or `canary-retry`.")
@click.option("--run-id", type=int, help="This run, if GitHub may be asked about it.")
@format_option
def shard(jobs_file: Path, shard_id: str, run_id: int | None, output_format: str) -> int:
    """List one shard's jobs as a GitHub matrix."""
    planned, runner = read_schedule(jobs_file), Runner.from_environment()
    # Whoever starts an old run again wants its jobs, whatever was pushed since.
    if run_id and planned.run.pr_number and os.environ.get("GITHUB_RUN_ATTEMPT", "1") == "1":
        _refuse_after_a_push(run_id, runner)
    if shard_id not in RETRY_SHARDS:
        members = planned.shard(shard_id).started_jobs
    elif run_id:
        github = GitHub.from_environment(os.environ, patient=True)
        # Any further one stays without a result, which fails the collector.
        members = second_tries(github, run_id, planned, shard_id)[:MATRIX_JOBS]
    else:
        raise UsageError(f"The shard `{shard_id}` needs --run-id. Give the action a `token`.")
    entries = [job.matrix_entry() for job in members if not job.origin]
    copies = [job.copy_entry() for job in members if job.origin]
    runner.set_outputs({"jobs": entries or None, "copies": copies or None})
    rows = [(job.id, job.name) for job in members]
    emit(output_format, entries or copies, lambda: table(["Id", "Job"], rows))
    return 0


def _refuse_after_a_push(run_id: int, runner: Runner) -> None:
    try:
        newer = successor(GitHub.from_environment(os.environ, patient=True), run_id)
    except GitHubError as error:
        say(f"warning: It is unknown whether a push has replaced this run, so it goes on. {error}")
        return
    if newer:
        runner.set_outputs({"superseded": True})
        raise InfxError(
            f"Run {newer.id} sweeps a later commit and takes this run's results, so this run "
            "starts no more jobs."
        )
