"""`infx results table`."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from infx_actions.commands.console.options import Command
from infx_actions.commands.console.output import print_text, warn
from infx_actions.commands.console.result_options import PATH, goal_option, price_option
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import find_root, local_project
from infx_actions.measurements.points.sheets import csv_text
from infx_actions.measurements.ranking.rank import rank
from infx_actions.planning.configs.prices import load_prices
from infx_actions.planning.goals import parse_goals
from infx_actions.sweeps.results.latest import latest_rows
from infx_actions.sweeps.results.ranking import ranking_sentence, ranking_table, records_of

_TITLE = "Deployments"
_NO_PRICE = (
    "For dollars, give the GPUs a `dollars-per-gpu-hour`: in the runners file, or as a flag."
)


@click.command("table", cls=Command)
@click.argument("paths", metavar="[ROWS]...", nargs=-1, type=PATH)
@goal_option
@price_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    help="Default: a table on a terminal, JSON in a pipe.",
)
def table_command(
    paths: tuple[Path, ...],
    goal: tuple[str, ...],
    dollars_per_gpu_hour: float | None,
    output_format: str | None,
) -> int:
    """Rank deployments, each at its best point that meets every goal, and price their tokens.

    ROWS is a JSON, JSON lines or CSV file, a folder of JSON rows, or the folder of an `infx run`.
    Without it, the history is ranked. Without --goal, the goals of the rows' configs hold.
    """
    goals, project, findings = parse_goals(goal), local_project(), list[Finding]()
    prices = replace(load_prices(project, findings), default=dollars_per_gpu_hour)
    rankings = rank(latest_rows(project, find_root(), paths, findings), goals, prices)
    if not rankings:
        message = "There is no measurement to rank. Give benchmark rows."
        raise InputError([*findings, Finding("no-results", "error", "", 0, message)])
    records = records_of(rankings)
    if output_format == "csv":
        print_text(csv_text(records).removesuffix("\n"))
        warn(_TITLE, findings)
        return int(bool(errors(findings)))
    lines = list(map(ranking_sentence, rankings))
    if not (prices.by_label or prices.default):
        lines.append(_NO_PRICE)
    chosen = output_format or ("table" if sys.stdout.isatty() else "json")
    tables = map(ranking_table, rankings)
    return finish(_TITLE, lines, tables, findings, chosen, {"deployments": records})
