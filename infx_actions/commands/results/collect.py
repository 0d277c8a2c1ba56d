"""`infx results collect`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.result_options import (
    PATH,
    aggregate_path,
    plan_option,
    settings_or_defaults,
)
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.carried import origins_sentence
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.running.prepare import Placement
from infx_actions.measurements.points.reconcile import reconcile_benchmarks
from infx_actions.planning.configs.runners import load_runners
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.plan.file import PlanJson, optional_plan
from infx_actions.sweeps.results.files import (
    CHANGELOG_METADATA_FILE,
    RUN_STATS_FILE,
    measurement_findings,
    read_results,
)
from infx_actions.sweeps.results.manifest import MANIFEST_FILE, manifest_artifacts, sweep_manifest
from infx_actions.sweeps.results.run_stats import is_outage, list_jobs, success_rates
from infx_actions.sweeps.results.tables import point_table, rate_table
from infx_actions.sweeps.stored.listing import run_artifacts
from infx_actions.sweeps.stored.record import carried_beside, decision_beside, was_fast


@click.command("collect", cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("name")
@plan_option
@click.option(
    "--run-id", type=click.IntRange(1), help=f"Count this run's jobs in {RUN_STATS_FILE}."
)
@format_option
def collect_command(
    folder: Path, name: str, plan_file: Path | None, run_id: int | None, output_format: str
) -> int:
    """Gather the benchmark rows below DIR into agg_NAME.json.

    With a plan, it also writes changelog_metadata.json.
    """
    runner, target = Runner.from_environment(), aggregate_path("agg_", name)
    if not folder.exists():
        message = "There is no such folder. Check its path; if no job left an artifact, make it."
        raise InputError.at("no-results", str(folder), 1, message)
    findings: list[Finding] = []
    limits = settings_or_defaults(findings)
    results = read_results([folder], limits, target, lambda: _artifact_times(run_id, findings))
    rows = results.benchmarks
    write_json(target, [measurement.raw for measurement in rows])
    findings += results.findings
    lines = [f"Wrote {plural(len(rows), 'row')} to {target}."]
    if results.evals:
        message = f"Not used: {plural(len(results.evals), 'eval row')}, for `infx evals collect`."
        findings.append(Finding("file-not-used", "notice", str(folder), 1, message))
    plan, coverage = optional_plan(plan_file, findings), None
    if plan:
        coverage = reconcile_benchmarks(plan, rows, limits, was_fast(plan_file, findings))
        rows = list(coverage.results)
        findings += coverage.findings()
        lines.append(coverage.sentence())
    elif not rows:
        message = "There are no benchmark rows here. Check the path, and that jobs left artifacts."
        findings.append(Finding("no-results", "warning", str(folder), 1, message))
    if carried := carried_beside(plan_file, findings):
        lines.append(origins_sentence([job.origin for job in carried if job.origin]))
    findings += measurement_findings(rows)
    missing = coverage.lacking if coverage else 0
    runner.set_outputs(
        {"rows": len(rows), "missing": missing, "file": str(target.resolve()) if rows else ""}
    )
    if plan and plan_file:
        findings += _write_from_plan(runner, plan, plan_file, run_id)
    rates, failure_code = {}, 0
    if run_id:
        # The rows are written by now, and their summary must not be lost either.
        try:
            rates = _success_rates(run_id)
            _write_companion(runner, RUN_STATS_FILE, rates)
        except InputError as error:
            findings += error.findings
        except InfxError as error:
            finding = Finding("run-stats", "error", "", 0, f"No {RUN_STATS_FILE}: {error}")
            if isinstance(error, GitHubError) and is_outage(error):
                findings.append(finding.at_most_warning("The results are not affected."))
            else:
                findings.append(finding)
                failure_code = error.exit_code
    data = {"file": str(target), "rows": len(rows), "coverage": coverage and coverage.to_json()}
    tables = [rate_table(rates), point_table(rows)]
    return max(finish("Benchmarks", lines, tables, findings, output_format, data), failure_code)


def _write_from_plan(
    runner: Runner, plan: PlanJson, plan_file: Path, run_id: int | None
) -> list[Finding]:
    try:
        _write_companion(runner, CHANGELOG_METADATA_FILE, plan["changelog_metadata"])
        if run_id:
            _announce_run(runner, plan, decision_beside(plan_file, []), run_id)
    except ValueError:
        message = "`changelog_metadata` holds NaN or Infinity. Make the plan with `infx plan`."
        return [Finding("schema", "error", str(plan_file), 1, message)]
    return []


def _announce_run(runner: Runner, plan: PlanJson, decision: Decision | None, run_id: int) -> None:
    """Write the manifest. It is written here because its readers want the run's newest attempt."""
    try:
        settings = local_project().settings
    except InputError:
        return  # Reported already.
    runner.set_outputs({"job-events": dispatch_settings(settings).job_events})
    if decision and (names := manifest_artifacts(plan, decision, settings)):
        attempt = Placement.on_this_machine(None, Path(), os.environ).attempt
        _write_companion(runner, MANIFEST_FILE, sweep_manifest(plan, decision, run_id, attempt))
        runner.set_outputs(names)


def _success_rates(run_id: int) -> dict[str, dict[str, int]]:
    labels = load_runners(local_project()).labels
    return success_rates(list_jobs(GitHub.from_environment(os.environ), run_id), labels)


def _artifact_times(run_id: int | None, findings: list[Finding]) -> dict[str, str]:
    """When GitHub received each artifact, which a download does not keep."""
    if not run_id:
        return {}
    try:
        artifacts = run_artifacts(GitHub.from_environment(os.environ), run_id)
    except InfxError as error:
        message = (
            f"The artifacts' times are not known, so only names order a job's attempts: {error}"
        )
        findings.append(Finding("rerun", "notice", "", 0, message))
        return {}
    return {name: artifact.created for name, artifact in artifacts.items()}


def _write_companion(runner: Runner, name: str, value: object) -> None:
    write_json(Path(name), value)
    output = name.replace("_", "-").replace(".json", "-file")
    runner.set_outputs({output: str(Path(name).resolve())})
