"""`infx results ingested`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit
from infx_actions.commands.gate.command import event_path_option
from infx_actions.core.errors import InfxError
from infx_actions.core.project import local_project
from infx_actions.core.text import shorten
from infx_actions.github.client import GitHub
from infx_actions.github.comments import upsert_comment
from infx_actions.github.events import read_event
from infx_actions.github.runner import Runner
from infx_actions.pulls.links.ingested import IngestAnswer, merged_pull
from infx_actions.sweeps.results.ingest import ingest_repository
from infx_actions.sweeps.results.settings import result_settings


@click.command("ingested", cls=Command)
@event_path_option
@click.option("--dry-run", is_flag=True, help="Print the comment, and write nothing.")
@format_option
def ingested_command(event_path: Path, dry_run: bool, output_format: str) -> int:
    """Tell a merged pull request whether the dashboard took its run. Exits 1 unless it took all."""
    project, github = local_project(), GitHub.from_environment(os.environ)
    answer = IngestAnswer.from_event(event := read_event(event_path))
    expected = ingest_repository(result_settings(project.settings), github.repository)
    if not expected or answer.dashboard.lower() != expected.lower():
        raise InfxError(
            f"The answer is from `{shorten(answer.dashboard)}`, to which this repository sends no "
            "results. Check `results.ingest-repositories`."
        )
    main = project.layout.main_branch or event.text("repository.default_branch") or "main"
    number = merged_pull(github, answer.merge_run, main)
    text = answer.markdown(os.environ.get("GITHUB_SERVER_URL", "https://github.com"))
    if number and not dry_run:
        upsert_comment(github, number, answer.marker, text)
    Runner.from_environment().add_summary(text)
    emit(output_format, {"taken": answer.is_whole, "pr-number": number, "text": text}, lambda: text)
    return 0 if answer.is_whole else 1
