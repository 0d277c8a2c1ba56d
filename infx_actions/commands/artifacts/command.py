"""`infx artifacts`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, say
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.sweeps.stored.listing import count_artifacts
from infx_actions.sweeps.stored.overflow import (
    LISTING_LIMIT,
    complete_folder,
    list_artifacts,
)


@click.command("artifacts", cls=Command)
@click.option("--run-id", type=click.IntRange(min=1), required=True, help="The workflow run.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder that download-artifact has filled.",
)
@click.option("--pattern", multiple=True, required=True, help="The patterns that it was given.")
@click.option("--skip", multiple=True, help="Patterns of artifacts that need not be fetched.")
@format_option
def command(
    run_id: int, output: Path, pattern: tuple[str, ...], skip: tuple[str, ...], output_format: str
) -> int:
    """Fetch the JSON files that download-artifact missed in a run of over 1,000 artifacts."""
    # Waiting an hour for the rate limit is cheaper than losing a sweep of days.
    github = GitHub.from_environment(os.environ, patient=True)
    fetched: list[str] = []
    try:
        overflows = count_artifacts(github, run_id) > LISTING_LIMIT
    except GitHubError as error:
        # Most runs are small, and a collector names any planned result that it lacks.
        say(f"The artifacts were not counted, so any past {LISTING_LIMIT:,} are missing. {error}")
        overflows = False
    if overflows:
        artifacts = list_artifacts(github, run_id)
        for each in pattern:
            fetched += complete_folder(github, artifacts, output, each, skip)
    emit(
        output_format, {"fetched": fetched}, lambda: f"Fetched {plural(len(fetched), 'artifact')}."
    )
    return 0
