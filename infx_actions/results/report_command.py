"""`infx results report`."""

from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

import click

from infx_actions.console.options import Command, format_option
from infx_actions.console.summary import finish
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import find_root, local_project
from infx_actions.evals.command import thresholds_option
from infx_actions.evals.thresholds import chosen_thresholds
from infx_actions.github.runner import Runner
from infx_actions.points.settings import measurement_settings
from infx_actions.points.shared_command import PATH, optional_plan, plan_option
from infx_actions.results.decision import was_fast
from infx_actions.results.files import read_results
from infx_actions.results.pareto import pareto_verdicts
from infx_actions.results.review import review
from infx_actions.results.settings import result_settings
from infx_actions.results.tables import change_table, curve_table, score_change_table

AGGREGATES = (Path("agg_bmk.json"), Path("agg_eval_all.json"))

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
    if not find_spec("matplotlib"):
        raise UsageError('The report needs matplotlib. In our checkout: pip install ".[report]"')
    from infx_actions.results.page import render_page

    project = local_project()
    settings = result_settings(project.settings)
    limits = measurement_settings(project.settings)
    results = read_results(paths_or_aggregates(paths), limits)
    faults: list[Finding] = []
    plan = optional_plan(plan_file, faults)
    if not (plan or results.benchmarks or results.evals):
        message = "There are no rows to report on. Give what the collectors wrote."
        raise InputError(
            [*results.findings, *faults, Finding("no-results", "error", "", 0, message)]
        )
    if settings.baseline and not baseline:
        baseline = find_root() / project.path(settings.baseline)
    earlier = read_results([baseline], limits) if baseline else None
    faults += earlier.findings if earlier else ()
    try:
        thresholds = chosen_thresholds(project, thresholds_file) if results.evals else None
    except InputError as error:
        thresholds = None
        # Scores can be shown without thresholds; only a file that was asked for must be there.
        faults += (f.at_most_warning() if f.rule == "missing-file" else f for f in error.findings)
    seen = review(results, settings, plan, thresholds, earlier, was_fast(plan_file, faults))
    seen = replace(seen, findings=(*faults, *seen.findings))
    page = render_page(seen, pareto_verdicts(earlier.benchmarks, settings) if earlier else [])
    write_bytes(output, page.encode(errors="replace"))
    Runner.from_environment().set_outputs({"file": str(output.resolve())})
    lines = [f"{answer.question}: {answer.status}. {answer.reason}" for answer in seen.answers]
    tables = [
        curve_table(seen.curves),
        seen.eval_table(),
        change_table(seen.points, "median"),
        score_change_table(seen.scores),
    ]
    data = {"file": str(output), "answers": [asdict(answer) for answer in seen.answers]}
    lines.append(f"The plots are in {output}.")
    finish("Sweep report", lines, tables, seen.findings, output_format, data)
    return 1 if errors([*faults, *results.findings]) else 0
