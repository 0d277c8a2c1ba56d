"""`infx results ingest`."""

import os
import re
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.result_options import plan_option
from infx_actions.commands.console.summary import finish
from infx_actions.commands.results.report import paths_argument, paths_or_aggregates
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.findings import errors
from infx_actions.core.project import local_project
from infx_actions.github.client import GitHub
from infx_actions.github.runner import Runner
from infx_actions.measurements.points.bundles import bundles_among, given_bundles
from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.plan.file import read_plan
from infx_actions.pulls.reuse.scores import judged_today
from infx_actions.sweeps.results.files import read_results
from infx_actions.sweeps.results.ingest import (
    ingest_events,
    ingest_repository,
    partial_run_finding,
    shortcomings,
    synthetic_finding,
)
from infx_actions.sweeps.results.settings import result_settings
from infx_actions.sweeps.stored.listing import every_artifact
from infx_actions.sweeps.stored.outcome import job_outcome
from infx_actions.sweeps.stored.record import was_fast

_RUN_ID = click.IntRange(1)


@click.command("ingest", cls=Command)
@paths_argument
@plan_option
@click.option("--repository", help="The `owner/name` that ingests. Default: from the settings.")
@click.option("--source-run-id", type=_RUN_ID, help="The run with the rows. Default: the merge's.")
@click.option(
    "--merge-run-id",
    type=_RUN_ID,
    envvar="GITHUB_RUN_ID",
    required=True,
    help="The run of the merge. Default: GITHUB_RUN_ID.",
)
@click.option(
    "--accept-run",
    type=_RUN_ID,
    help="The source run's id, to send it even if it is incomplete, failed or impossible.",
)
@dry_run_option
@format_option
def ingest_command(
    paths: tuple[Path, ...],
    plan_file: Path | None,
    repository: str | None,
    source_run_id: int | None,
    merge_run_id: int,
    accept_run: int | None,
    dry_run: bool,
    output_format: str,
) -> int:
    """Ask the dashboard's repository to ingest a run that is whole, passed and possible.

    Each PATH is a file or folder of the source run's rows; by default, agg_bmk.json and
    agg_eval_all.json.
    """
    runner, project = Runner.from_environment(), local_project()
    settings, limits = result_settings(project.settings), measurement_settings(project.settings)
    runner.set_outputs({"sent": False})
    target = repository or ingest_repository(settings, os.environ.get("GITHUB_REPOSITORY", ""))
    if not target:
        line = "Nothing is sent: the setting results.ingest-repositories lacks this repository."
        return finish("Ingest", [line], [], [], output_format, {"sent": False, "events": []})
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", target, re.ASCII):
        raise UsageError("Write --repository as `owner/name`.")
    if os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request") and not dry_run:
        raise InfxError("A pull request's results are not ingested. Run this after the merge.")
    results = read_results(paths_or_aggregates(paths), limits)
    if errors(f for f in results.findings if f.rule != "not-finite"):
        raise InputError(results.findings)
    plan, findings = read_plan(plan_file) if plan_file else None, list(results.findings)
    benchmarks, coverages = results.benchmarks, list[Coverage[Any]]()
    source, bundles = source_run_id or merge_run_id, list[str]()
    if plan:
        measured = reconcile_benchmarks(plan, benchmarks, limits, was_fast(plan_file, findings))
        if measured.unchecked and limits.video_bundle_prefix:
            bundles = bundles_among(_live_artifacts(source), limits)
            measured = given_bundles(measured, bundles)
        benchmarks, coverages = list(measured.results), [measured]
        coverages.append(reconcile_evals(plan, results.evals, limits))
    events = ingest_events(
        benchmarks,
        results.evals,
        plan,
        source_run_id=source,
        merge_run_id=merge_run_id,
        database_target=settings.database_target,
        bundles=bundles,
    )
    findings = [finding.at_most_warning() for finding in findings]
    if synthetic := synthetic_finding([*benchmarks, *results.evals]):
        findings.append(synthetic)
    elif said := (
        shortcomings(benchmarks, judged_today(results.evals, [project]), coverages)
        or _failed_jobs(source)
    ):
        findings.append(partial_run_finding(said, source, is_accepted=accept_run == source))
    if synthetic or errors(findings):
        data = {"sent": False, "repository": target, "events": []}
        return finish("Ingest", ["Nothing is sent."], [], findings, output_format, data)
    if not dry_run:
        github = GitHub.from_environment({**os.environ, "GITHUB_REPOSITORY": target})
        for event in events:
            github.post("dispatches", event.to_json())
            runner.set_outputs({"sent": True})
    verb = "Would send" if dry_run else "Sent"
    lines = [f"{verb} {event.event_type} for run {source} to {target}." for event in events]
    data = {"sent": not dry_run, "repository": target, "events": [e.to_json() for e in events]}
    return finish("Ingest", lines, [], findings, output_format, data)


def _source_github() -> GitHub:
    """The token that may write to the dashboard's repository may be unable to read this one."""
    environ = dict(os.environ)
    if token := environ.get("SOURCE_RUN_TOKEN"):
        environ["GITHUB_TOKEN"] = token
    return GitHub.from_environment(environ)


def _failed_jobs(run_id: int) -> list[str]:
    """A job can fail after it has left a sound row. The actions give the token that can tell."""
    if os.environ.get("SOURCE_RUN_TOKEN") and job_outcome(_source_github(), run_id) == "failed":
        return ["One of its jobs failed."]
    return []


def _live_artifacts(run_id: int) -> list[str]:
    return [each.name for each in every_artifact(_source_github(), run_id) if not each.expired]
