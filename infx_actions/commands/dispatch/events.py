"""`infx dispatch events`."""

from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, warn
from infx_actions.commands.console.result_options import PATH
from infx_actions.core.text import plural
from infx_actions.sweeps.results.job_events import gather_events


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--output", type=PATH, default="events.jsonl", show_default=True, help="The file.")
@format_option
def events(folder: Path, output: Path, output_format: str) -> int:
    """Gather each job_event.json below DIR into one file, with a line for each."""
    count, findings = gather_events(folder, output)
    warn("Job events", findings)
    data = {"file": str(output) if count else "", "events": count}
    emit(output_format, data, lambda: f"Gathered {plural(count, 'job event')}.")
    return 0
