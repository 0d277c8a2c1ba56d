"""`infx results report`."""

from dataclasses import asdict
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import say
from infx_actions.commands.console.result_options import PATH, plan_option
from infx_actions.commands.console.summary import finish
from infx_actions.commands.evals.command import thresholds_option
from infx_actions.core.errors import UsageError
from infx_actions.core.project import local_project
from infx_actions.github.runner import Runner
from infx_actions.sweeps.results.baselines import AGGREGATES
from infx_actions.sweeps.results.report import NO_PLOTS, can_plot, write_report
from infx_actions.sweeps.results.tables import (
    change_table,
    comparison_table,
    curve_table,
    point_table,
    score_change_table,
)

paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)


def paths_or_aggregates(paths: tuple[Path, ...]) -> list[Path]:
    if not (found := list(paths) or [path for path in AGGREGATES if path.exists()]):
        raise UsageError("There is no agg_bmk.json or agg_eval_all.json here. Give a PATH.")
    return found


@click.command("report", cls=Command)
@paths_argument
@plan_option
@thresholds_option
@click.option("--baseline", type=PATH, help="Earlier results. Default: what the settings name.")
@click.option("--output", type=PATH, default="report.html", show_default=True, help="The page.")
@format_option
def report_command(
    paths: tuple[Path, ...],
    plan_file: Path | None,
    thresholds_file: Path | None,
    baseline: Path | None,
    output: Path,
    output_format: str,
) -> int:
    """Write a page that says whether a sweep was complete, accurate and better than before.

    Each PATH is a file or folder of benchmark rows or aggregated eval rows; by default,
    agg_bmk.json and agg_eval_all.json. It fails only if an input cannot be used.
    """
    if not can_plot():
        say(NO_PLOTS)
    found = paths_or_aggregates(paths)
    report = write_report(local_project(), found, output, plan_file, thresholds_file, baseline)
    seen = report.review
    Runner.from_environment().set_outputs({"file": str(output.resolve())})
    lead = seen.lead
    lines = lead.sentences
    lines += (f"{answer.question}: {answer.status}. {answer.reason}" for answer in seen.answers)
    measurements = (result for curve in seen.comparison.curves for result in curve.results)
    tables = [
        *lead.tables,
        comparison_table(seen.comparison.curves if seen.points else []),
        seen.eval_table(),
        score_change_table(seen.comparison.scores),
        curve_table(seen.curves),
        change_table(seen.points, "median") if seen.points else point_table(measurements),
    ]
    data: dict[str, object] = {
        "file": str(output),
        "answers": [asdict(answer) for answer in seen.answers],
    }
    data["deployments"] = lead.records()
    lines.append(f"The plots are in {output}.")
    finish("Sweep report", lines, tables, seen.findings, output_format, data)
    return 1 if report.has_bad_input else 0
