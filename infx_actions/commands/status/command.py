"""`infx status`."""

import os
from datetime import date
from pathlib import Path

import click

from infx_actions.commands.console.options import (
    Command,
    dry_run_option,
    event_name_option,
    event_payload_option,
    format_option,
)
from infx_actions.commands.console.output import emit, say, warn
from infx_actions.commands.lint.command import date_option
from infx_actions.core.errors import UsageError
from infx_actions.core.findings import Finding
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import markdown_message
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, read_event
from infx_actions.github.failures import Forbidden
from infx_actions.github.runner import Runner
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.status import subjects
from infx_actions.pulls.status.answers import reply_to
from infx_actions.pulls.status.inspection import inspections
from infx_actions.pulls.status.reading import StateReader
from infx_actions.pulls.status.reasons import SweepStatus
from infx_actions.pulls.status.renewal import CONTEXT, Renewer

NOTHING_TO_RENEW = "This concerns no open pull request into the main branch, and no merge queue."


@click.command("status", cls=Command)
@click.option("--pr-number", type=click.IntRange(min=1), help="The pull request.")
@click.option("--run-id", type=click.IntRange(min=1), help="Or a sweep that is about to end.")
@event_name_option
@event_payload_option
@date_option
@dry_run_option
@format_option
def command(
    pr_number: int | None,
    run_id: int | None,
    event_name: str | None,
    event_path: Path | None,
    day: date,
    dry_run: bool,
    output_format: str,
) -> int:
    """Work out the sweep's verdict, and set it as the commit status `sweep-result`.

    Run it in a checkout of the main branch, whose settings decide.
    """
    github, project = GitHub.from_environment(os.environ), local_project()
    event = read_event(event_path) if event_path else None
    if pr_number:
        subject: subjects.Subject | None = subjects.of_pull(github, pr_number)
    elif run_id:
        subject = subjects.of_ending_run(github, run_id)
    elif event and event_name and event_name != "workflow_dispatch":
        subject = subjects.of_event(github, event_name, event)
    else:
        raise UsageError("Give a pull request's number or a run's id.")
    status = None
    if subject:
        main_branch = (
            project.layout.main_branch
            or (event.text("repository.default_branch") if event else "")
            or github.get("")["default_branch"]
        )
        finder = RunFinder(github, project, find_root(), os.environ)
        labels = sweep_labels(project.settings)
        reader = StateReader(github, finder.workflows, labels, main_branch, subject.run_id)
        renewer = Renewer(reader, labels, inspections(finder, day), dry_run)
        renew = renewer.queue_commit if subject.in_merge_queue else renewer.pull_commit
        status = renew(subject.commit)
        if event and event_name == "issue_comment":
            _answer(reader, event, subject.commit, dry_run)
    _publish(status, output_format)
    return 0


def _answer(reader: StateReader, event: Payload, commit: str, dry_run: bool) -> None:
    if not (reply := reply_to(reader, event, commit)):
        return
    say(reply.text)
    try:
        if not dry_run:
            reply.post(reader.github)
    except Forbidden as error:
        warn("Status", [Finding("comment", "warning", "", 0, f"No answer was left. {error}")])


def _publish(status: SweepStatus | None, output_format: str) -> None:
    data: dict[str, object] = {"state": "", "commit": "", "pr-number": None, "reasons": []}
    lines = [NOTHING_TO_RENEW]
    if status:
        data = status.to_json()
        lines = [f"`{CONTEXT}` of commit `{status.commit[:12]}`: {status.state}."]
        lines += [reason.text for reason in status.reasons]
    emit(output_format, data, lambda: "\n".join(lines))
    runner = Runner.from_environment()
    runner.set_outputs({key: data[key] for key in ("state", "commit", "pr-number")})
    runner.add_summary("\n\n".join(map(markdown_message, lines)))
