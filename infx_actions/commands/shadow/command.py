"""`infx shadow`."""

import os
from datetime import UTC, datetime

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.summary import finish
from infx_actions.core.project import find_root, local_project
from infx_actions.core.tables import Table
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.shadow.differences import shadow_run
from infx_actions.sweeps.stored.runs import Run


@click.command("shadow", cls=Command)
@click.option("--run-id", type=click.IntRange(min=1), required=True, help="Their finished run.")
@format_option
def command(run_id: int, output_format: str) -> int:
    """Say where we would differ from a run of InferenceX's own workflow.

    It only reads, and exits 1 if there is a difference.
    """
    github = GitHub.from_environment(os.environ)
    run = Run.from_json(github.get(f"actions/runs/{run_id}"), github.repository)
    finder = RunFinder(github, local_project(), find_root(), os.environ)
    report = shadow_run(finder, run, datetime.now(UTC).date())
    found = report.differences
    lines = [*report.notes, f"{plural(len(found), 'difference')}."]
    table = Table("Differences", ["Stage", "Their run", "We"], found)
    data = {"notes": report.notes, "differences": [each._asdict() for each in found]}
    finish(f"Shadow of run {run_id}", lines, [table], [], output_format, data)
    return 1 if found else 0
