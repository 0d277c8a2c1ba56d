"""`infx results`."""

import sys
from pathlib import Path

import click

from infx_actions.commands.console.options import Group, format_option
from infx_actions.commands.console.output import emit, table, warn
from infx_actions.commands.results.collect import collect_command
from infx_actions.commands.results.compare import compare_command
from infx_actions.commands.results.ingest import ingest_command
from infx_actions.commands.results.ingested import ingested_command
from infx_actions.commands.results.report import report_command
from infx_actions.commands.results.table import table_command
from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json, read_bytes, too_large
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import local_project
from infx_actions.github.runner import Runner
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.sweeps.results.files import AGGREGATE_BYTES, Results, read_results
from infx_actions.sweeps.results.pareto import curves_of, is_curve_list, judge_curve, parse_curves
from infx_actions.sweeps.results.settings import result_settings
from infx_actions.sweeps.results.tables import curve_table


@click.group(
    cls=Group,
    commands=[
        collect_command,
        compare_command,
        table_command,
        report_command,
        ingest_command,
        ingested_command,
    ],
)
def command() -> None:
    """Collect, judge, rank, report and send on benchmark results."""


@command.command("pareto")
@click.argument("path")
@format_option
def pareto_command(path: str, output_format: str) -> int:
    """Say whether each curve has enough points on its frontier.

    PATH is one run's results, as a file or folder, or a file of `[{key, points: [{x, y}]}]`.
    `-` is standard input.
    """
    written = local_project().settings
    settings, limits = result_settings(written), measurement_settings(written)
    name, curves, results = "<stdin>" if path == "-" else path, [], Results(limits)
    if path != "-" and Path(path).is_dir():
        results = read_results([Path(path)], limits)
    elif is_curve_list(value := parse_json(_read(path, name), name)):
        curves = parse_curves(value, name)
    else:
        results.add(value, name)
    curves += curves_of(results.benchmarks, settings.framework_aliases)
    if not curves:
        message = "There is no curve here, so coverage is unverifiable. Give benchmark results."
        raise InputError([*results.findings, Finding("no-results", "error", name, 1, message)])
    verdicts = [judge_curve(curve, settings.frontier_points) for curve in curves]
    shown = curve_table(verdicts)
    emit(output_format, [v.to_json() for v in verdicts], lambda: table(shown.headers, shown.rows))
    warn("Pareto coverage", results.findings)
    Runner.from_environment().add_summary(shown.markdown())
    return 1 if errors(results.findings) else 0


def _read(path: str, name: str) -> bytes:
    if path != "-":
        return read_bytes(Path(path), most=AGGREGATE_BYTES)
    data = sys.stdin.buffer.read(AGGREGATE_BYTES + 1)
    if len(data) > AGGREGATE_BYTES:
        raise too_large(name, AGGREGATE_BYTES)
    return data
