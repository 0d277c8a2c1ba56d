"""`infx signoff`."""

import os
from datetime import date
from pathlib import Path

import click
from click.core import ParameterSource

from infx_actions.commands.console.options import (
    Command,
    dry_run_option,
    event_name_option,
    event_payload_option,
    format_option,
)
from infx_actions.commands.console.output import emit, say
from infx_actions.commands.lint.command import date_option
from infx_actions.core.errors import OutsideError, UsageError
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import listing, markdown_message
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, read_event
from infx_actions.github.runner import Runner
from infx_actions.pulls.signoff.gather import Gatherer
from infx_actions.pulls.signoff.respond import Responder, Response
from infx_actions.pulls.signoff.settings import signoff_settings
from infx_actions.pulls.signoff.triggers import Trigger, by_hand, from_event


@click.command("signoff", cls=Command)
@click.option("--comment-url", help="The address of the sign-off to verify.")
@click.option("--pr-number", type=click.IntRange(min=1), help="Verify this one's newest sign-off.")
@click.option(
    "--renew",
    is_flag=True,
    help="With --pr-number: bring the head's status up to date, whether or not it is signed.",
)
@event_name_option
@event_payload_option
@date_option
@dry_run_option
@format_option
def command(
    comment_url: str | None,
    pr_number: int | None,
    renew: bool,
    event_name: str | None,
    event_path: Path | None,
    day: date,
    dry_run: bool,
    output_format: str,
) -> int:
    """Verify a code owner's sign-off, and publish the verdict as a comment and a commit status."""
    github, url = GitHub.from_environment(os.environ), comment_url or ""
    # The checkout only says what to look for. The verdict's settings come from the base branch.
    project = local_project()
    settings = signoff_settings(project.settings)
    event = read_event(event_path) if event_path else Payload({}, "")
    if renew:
        if url or not pr_number:
            raise UsageError("--renew takes --pr-number, and no comment's address.")
        trigger = Trigger(pr_number, renewal=True, reason="The sign-off has no verdict to renew.")
    elif event_name and event_path and not (url or pr_number):
        trigger = from_event(github, event_name, event, settings)
    else:
        trigger = by_hand(github, url, pr_number or 0, settings.phrase)
    response = Response(trigger.reason)
    if trigger.number:
        gatherer = Gatherer(github, Git(find_root()), os.environ, trigger.number)
        main = project.layout.main_branch or event.text("repository.default_branch")
        response = Responder(gatherer, dry_run).respond(trigger, day, main)
    source = click.get_current_context().get_parameter_source("output_format")
    wants_comment = dry_run and response.comment and source == ParameterSource.DEFAULT
    _publish(response, "table" if wants_comment else output_format)
    if response.refused:
        raise OutsideError(
            f"The token may not write {listing(dict.fromkeys(response.refused))}. Give the job "
            "`pull-requests: write` and `statuses: write`; a review on a fork needs the relay."
        )
    rejected = response.verdict is not None and response.verdict.outcome == "REJECTED"
    # A renewal runs on nobody's request, so a red run would only be noise.
    return 1 if rejected and not renew else 0


def _publish(response: Response, output_format: str) -> None:
    verdict, runner = response.verdict, Runner.from_environment()
    outputs = {
        "verdict": verdict.outcome if verdict else "",
        "state": response.state,
        "commit": response.commit,
        "comment-url": response.comment_url,
    }
    data = {**outputs, "reason": response.reason, **(verdict.to_json() if verdict else {})}
    emit(
        output_format,
        data | {"comment": response.comment},
        lambda: response.comment or response.reason,
    )
    if response.comment:
        say(f"{response.reason} Commit status: {response.state}.")
    runner.add_summary(response.comment or markdown_message(response.reason))
    runner.set_outputs(outputs)
