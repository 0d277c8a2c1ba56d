"""`infx dispatch suspects` and `again`: the steps that measure suspected points again."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.result_options import PATH
from infx_actions.commands.console.summary import finish
from infx_actions.commands.dispatch.job import mask_bundled_secrets
from infx_actions.commands.run.progress import progress_lines
from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.budget import deciding_project
from infx_actions.jobs.dispatch.jobs import read_schedule
from infx_actions.measurements.compare.turn_statistics import MOST_PAIRS
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.values import whole
from infx_actions.planning.gate.decision import read_decision
from infx_actions.planning.plan.file import read_plan
from infx_actions.sweeps.again.series import SeriesPlace
from infx_actions.sweeps.again.suspects import suspected_jobs
from infx_actions.sweeps.again.versions import fetch_commit, project_at
from infx_actions.sweeps.again.workflow import AgainJob, base_commit, measure_again, plan_again
from infx_actions.sweeps.local.sweep import LocalOptions
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.files import read_results

_jobs_file_option = click.option(
    "--jobs-file",
    type=PATH,
    required=True,
    help="jobs.json, from `dispatch jobs`, with its plan.json and decision.json beside it.",
)


@click.command(cls=Command)
@click.argument("rows", type=PATH)
@_jobs_file_option
@format_option
def suspects(rows: Path, jobs_file: Path, output_format: str) -> int:
    """List the jobs whose ROWS look worse than the baseline, as a GitHub matrix."""
    root, project, planned = find_root(), local_project(), read_schedule(jobs_file)
    plan = read_plan(jobs_file.with_name("plan.json"))
    decision = read_decision(jobs_file.with_name("decision.json"))
    git = Git(root)
    # A manual run sweeps another commit than the one that this job has checked out.
    fetch_commit(git, decision.checkout_sha)
    base_sha = base_commit(git, decision)
    for sha in (decision.base_sha, base_sha):
        fetch_commit(git, sha)
    policy = deciding_project(project, decision)
    findings: list[Finding] = []
    results = read_results([rows], measurement_settings(policy.settings))
    run_id = whole(os.getenv("GITHUB_RUN_ID")) or 0
    baseline = load_baseline(policy, None, findings, run_id, decision)
    every_job = [*planned.jobs, *planned.carried]
    suspected = suspected_jobs(every_job, results, policy.settings, baseline, plan, decision.kind)
    head = _readable_project(root, decision.checkout_sha) or project
    base = _readable_project(root, base_sha)
    found = plan_again(suspected, planned, decision, head, policy, base, base_sha, os.environ)
    entries = [job.matrix_entry() for job in found.jobs]
    Runner.from_environment().set_outputs({"jobs": entries or None})
    lines = [
        [each.job.name, plural(each.rounds, "pair" if each.base else "repeat")]
        for each in found.jobs
    ]
    # The report names the same faults of the baseline, and fails on them.
    findings = [*(finding.at_most_warning() for finding in findings), *found.findings]
    tables = [Table("Jobs", ["Job", "At most"], lines)]
    return finish("Suspects", [found.sentence], tables, findings, output_format, {"jobs": entries})


def _readable_project(root: Path, sha: str) -> Project | None:
    """The change may be the very repair of the base's settings."""
    with suppress(InfxError):
        return project_at(root, sha) if sha else None
    return None


@click.command(cls=Command)
@_jobs_file_option
@click.option("--job", "job_id", required=True, help="The id of a job in --jobs-file.")
@click.option("--base", default="", help="The commit to take turns with. Default: only repeat.")
@click.option("--rounds", type=click.IntRange(1), default=MOST_PAIRS, help="The most pairs.")
@click.option("--runner-name", envvar="RUNNER_NAME", help="Default: RUNNER_NAME.")
@click.option("--output", type=PATH, required=True, help="A folder for rows.json and the logs.")
@format_option
def again(
    jobs_file: Path,
    job_id: str,
    base: str,
    rounds: int,
    runner_name: str | None,
    output: Path,
    output_format: str,
) -> int:
    """Measure one job of a sweep again on this machine, in turns with the base if one is given."""
    planned, runner = read_schedule(jobs_file), Runner.from_environment()
    job, folder = planned.job(job_id), output.resolve()
    options = LocalOptions(runner_name, fail_fast=False, fresh=True, clean_up=runner.active)
    mask_bundled_secrets(runner)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with progress_lines() as progress:
        place = SeriesPlace(folder, planned.run, options, progress)
        series = measure_again(AgainJob(job, rounds, base), find_root(), local_project(), place)
    write_json(folder / "rows.json", [row.raw for row in series.rows])
    lines = [f"Measured {plural(series.times_measured(job) - 1, 'more time')}."]
    lines += (f"In turns, `{verdict.base}` is {verdict}." for verdict in series.verdicts(job.id))
    # What stays unsettled is the gate's to judge. The sweep itself has passed.
    findings = [finding.at_most_warning() for finding in series.findings]
    return finish("Measured again", lines, [], findings, output_format, {"rows": len(series.rows)})
