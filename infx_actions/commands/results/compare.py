"""`infx results compare`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.result_options import PATH
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import local_project
from infx_actions.core.tables import Table
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.values import whole
from infx_actions.planning.configs.prices import Prices, load_prices
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import read_plan
from infx_actions.sweeps.local.folder import RECORD_FILE
from infx_actions.sweeps.results.baselines import load_baseline, result_files
from infx_actions.sweeps.results.files import read_results
from infx_actions.sweeps.results.ranking import CapacityLead
from infx_actions.sweeps.results.review import scope_of


@click.command("compare", cls=Command)
@click.argument("rows", type=PATH)
@click.option(
    "--baseline",
    type=PATH,
    help="Earlier rows; with a `date` in each, of several runs. Default: the history branch.",
)
@click.option("--partial", is_flag=True, help="ROWS hold only part of each curve, on purpose.")
@format_option
def compare_command(rows: Path, baseline: Path | None, partial: bool, output_format: str) -> int:
    """Say whether ROWS are faster or slower than a baseline, or differ only by noise.

    ROWS is a file or folder of benchmark and eval rows, or the folder of an `infx run`. A loss
    that was measured once is WARN, and `measure-again` names the rows whose `repeat` would settle
    it. A loss that repeats is FAIL and exits 1. With `compare.fail-on-regression`, so does WARN.
    """
    project = local_project()
    results = read_results(result_files(rows), measurement_settings(project.settings))
    findings = list(results.findings)
    earlier = load_baseline(project, baseline, findings, whole(os.getenv("GITHUB_RUN_ID")) or 0)
    # A figure that is not a number makes its point a failed one, which is the comparison's to say.
    if errors(finding for finding in findings if finding.rule != "not-finite"):
        raise InputError(findings)
    scope = CurveScope.PART if partial else _scope_of(rows)
    found = compare(results.benchmarks, results.evals, earlier, project.settings, scope)
    remarks: list[Finding] = [finding.at_most_warning() for finding in findings]
    remarks += found.findings()
    lines = [f"{found.status}. {found.sentence}"]
    prices = load_prices(project, remarks) if found.capacities else Prices()
    tables = [*CapacityLead.of(found, prices).tables, *_tables(found)]
    finish("Against the baseline", lines, tables, remarks, output_format, found.to_json())
    return int(found.blocks)


def _scope_of(rows: Path) -> CurveScope:
    """The folder of an `infx run` is judged as that run judged it: by what it was asked for."""
    plan = rows / "plan.json"
    if (rows / RECORD_FILE).is_file() and plan.is_file():
        return scope_of(read_plan(plan), SweepKind())
    return CurveScope.WHOLE


def _tables(found: BaselineComparison) -> list[Table]:
    curves = [[curve.direction, curve.name, curve.sentence] for curve in found.curves]
    scores = [[s.direction, s.result.task, str(s.result), s.sentence] for s in found.scores]
    return [
        Table("Curves", ["Verdict", "Curve", "Change"], curves),
        Table("Eval scores", ["Verdict", "Task", "Point", "Change"], scores),
    ]
