"""`infx results collect`."""

import os
from pathlib import Path

import click

from infx_actions.console.options import Command, format_option
from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import plural
from infx_actions.evals.shared_command import (
    PATH,
    aggregate_path,
    finish,
    optional_plan,
    plan_option,
)
from infx_actions.github.client import GitHub
from infx_actions.github.runner import Runner
from infx_actions.matrix.configs.runners import load_runners
from infx_actions.results.files import (
    CHANGELOG_METADATA_FILE,
    RUN_STATS_FILE,
    Results,
    read_results,
)
from infx_actions.results.reconcile import reconcile_results, row_findings
from infx_actions.results.run_stats import success_rates
from infx_actions.results.tables import point_table, rate_table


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
    results = read_results([folder], skip=target) if folder.exists() else Results()
    rows = results.benchmarks
    write_json(target, rows)
    findings = [*results.findings, *row_findings(rows, results.sources)]
    lines = [f"Wrote {plural(len(rows), 'row')} to {target}."]
    if results.evals:
        message = f"Not used: {plural(len(results.evals), 'eval row')}, for `infx evals collect`."
        findings.append(Finding("file-not-used", "notice", str(folder), 1, message))
    plan = optional_plan(plan_file, findings)
    if coverage := reconcile_results(plan, rows) if plan else None:
        findings += coverage.findings("point")
        lines.append(coverage.sentence("point"))
    elif not rows:
        message = "There are no benchmark rows here. Check the path, and that jobs left artifacts."
        findings.append(Finding("no-results", "warning", str(folder), 1, message))
    missing = coverage.lacking if coverage else 0
    runner.set_outputs(
        {"rows": len(rows), "missing": missing, "file": str(target.resolve()) if rows else ""}
    )
    if plan:
        try:
            _write_companion(runner, CHANGELOG_METADATA_FILE, plan["changelog_metadata"])
        except ValueError:
            message = "`changelog_metadata` holds NaN or Infinity. Make the plan with `infx plan`."
            findings.append(Finding("schema", "error", str(plan_file), 1, message))
    rates, failure_code = {}, 0
    if run_id:
        # The rows are written by now, and their summary must not be lost either.
        try:
            rates = _success_rates(run_id)
            _write_companion(runner, RUN_STATS_FILE, rates)
        except InputError as error:
            findings += error.findings
        except InfxError as error:
            findings.append(Finding("run-stats", "error", "", 0, f"No {RUN_STATS_FILE}: {error}"))
            failure_code = error.exit_code
    data = {"file": str(target), "rows": len(rows), "coverage": coverage and coverage.to_json()}
    tables = [rate_table(rates), point_table(rows)]
    return max(finish("Benchmarks", lines, tables, findings, output_format, data), failure_code)


def _success_rates(run_id: int) -> dict[str, dict[str, int]]:
    labels = load_runners(local_project()).labels
    github = GitHub.from_environment(os.environ)
    return success_rates(github.pages(f"actions/runs/{run_id}/jobs", "jobs", filter="all"), labels)


def _write_companion(runner: Runner, name: str, value: object) -> None:
    write_json(Path(name), value)
    output = name.replace("_", "-").replace(".json", "-file")
    runner.set_outputs({output: str(Path(name).resolve())})
