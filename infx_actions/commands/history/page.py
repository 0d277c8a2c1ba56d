"""`infx history page`."""

import os
import re
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import plural
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.ranking.rank import rank
from infx_actions.measurements.ranking.runs import newest_rows
from infx_actions.planning.configs.prices import load_prices
from infx_actions.sweeps.results.baselines import whole_history
from infx_actions.sweeps.results.latest import with_configs
from infx_actions.sweeps.results.ranking import ranking_table
from infx_actions.sweeps.trend.curves import curve_trends
from infx_actions.sweeps.trend.page import render_trend

# The host and the name in a remote's address, without a login.
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?([\w-]+\.[\w.-]+)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


@click.command("page", cls=Command)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="trend.html",
    help="The HTML file to write. Default: trend.html.",
)
@format_option
def page(output: Path, output_format: str) -> int:
    """Write one static page: each curve over time with its steps, and today's ranking."""
    project, findings = local_project(), list[Finding]()
    history = whole_history(project, findings)
    if not (trends := curve_trends(history, compare_settings(project.settings))):
        remedy = "Run `git fetch`, or add earlier rows with `infx history import`."
        causes = (finding.message for finding in findings[:1])
        raise InfxError(" ".join(["The history holds no measurement.", *causes, remedy]))
    keys = (each.baseline_key for each in history.newest_results())
    recent = sorted((row for key in keys for row in history.recent_of(key)), key=lambda row: row[0])
    today = with_configs([row for _, row in newest_rows(recent)], project)
    rankings = [ranking_table(each) for each in rank(today, (), load_prices(project, findings))]
    html = render_trend(trends, rankings, _repository_address())
    write_bytes(output, html.encode(errors="replace"))
    steps = sum(len(trend.steps) for trend in trends)
    line = f"Wrote {output}: {plural(len(trends), 'curve')} with {plural(steps, 'step')}."
    data = {"page": str(output), "curves": len(trends), "steps": steps}
    return finish("Trend", [line], [], findings, output_format, data)


def _repository_address() -> str:
    """Empty if neither Actions nor `origin` names it."""
    if name := os.environ.get("GITHUB_REPOSITORY"):
        return f"{os.environ.get('GITHUB_SERVER_URL') or 'https://github.com'}/{name}"
    remote = Git(find_root()).attempt("config", "remote.origin.url").stdout
    found = _REMOTE.fullmatch(remote.decode(errors="replace").strip())
    return f"https://{found[1]}/{found[2]}" if found else ""
