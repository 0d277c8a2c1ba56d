"""`infx reuse`."""

import os
from functools import cache
from pathlib import Path

import click

from infx_actions.commands.console.options import (
    Group,
    base_ref_option,
    dry_run_option,
    format_option,
)
from infx_actions.commands.console.output import annotate, emit, say, warn
from infx_actions.commands.gate.command import event_path_option
from infx_actions.core.errors import InfxError, UsageError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.github.client import GitHub
from infx_actions.github.events import read_event
from infx_actions.github.failures import GitHubError
from infx_actions.github.pulls import get_pull
from infx_actions.github.runner import Runner
from infx_actions.pulls.reuse.events import Unanswered, on_event
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.reuse.next_step import NextStep
from infx_actions.pulls.reuse.recovery import (
    is_named_by_a_person,
    run_to_ingest,
    write_ingest_inputs,
)
from infx_actions.pulls.reuse.replies import deliver
from infx_actions.pulls.reuse.settings import reuse_settings
from infx_actions.pulls.reuse.syntax import LONG_NAME, Pin, parse_pin
from infx_actions.pulls.reuse.views import as_markdown, as_text


def _as_pin(_context: click.Context, _option: click.Parameter, value: str | None) -> Pin | None:
    pin = parse_pin(value.strip()) if value else None
    if value and not pin:
        raise UsageError("Give --run-id a run's id or URL.")
    return pin


_pr_number_option = click.option(
    "--pr-number", type=click.IntRange(min=1), required=True, help="The pull request."
)
_run_option = click.option(
    "--run-id", "pin", callback=_as_pin, help="A run's id or URL, in place of any request."
)


@click.group("reuse", cls=Group)
def command() -> None:
    """Reuse a pull request's sweep when it is merged."""


@command.command()
@_pr_number_option
@_run_option
@format_option
def resolve(pr_number: int, pin: Pin | None, output_format: str) -> int:
    """Say which run a pull request's merge would reuse. It writes nothing to GitHub."""
    finder = _finder()
    if pin:
        choice = finder.choose(get_pull(finder.github, pr_number), pin)
    else:
        choice = finder.find(pr_number)
    return _publish(NextStep(choice, fails=choice.unmet), output_format)


@command.command()
@click.option(
    "--event-name", envvar="GITHUB_EVENT_NAME", required=True, help="Default: GITHUB_EVENT_NAME."
)
@event_path_option
@click.option(
    "--sweep", type=bool, default=True, help="Whether the gate would sweep. Default: true."
)
@dry_run_option
@format_option
def event(event_name: str, event_path: Path, sweep: bool, dry_run: bool, output_format: str) -> int:
    """Act on a comment, a pull request's event or a merge, and answer the request."""
    finder = _finder()
    try:
        step = on_event(finder, event_name, read_event(event_path), swept=sweep)
    except Unanswered as error:
        _answer(finder, error.step, dry_run)
        raise
    code = _publish(step, output_format)
    # The answer is all that a comment's run is for. It must not cost a sweep or an ingest.
    if (failure := _answer(finder, step, dry_run)) and event_name == "issue_comment":
        return failure.exit_code
    return code


@command.command()
@_pr_number_option
@_run_option
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A folder for rows.json, plan.json and changelog_metadata.json.",
)
@format_option
def fetch(pr_number: int, pin: Pin | None, output: Path, output_format: str) -> int:
    """Gather what `infx results ingest` needs for a merged pull request."""
    finder = _finder()
    pull = get_pull(finder.github, pr_number)
    if not pull.merged:
        raise InfxError(f"Pull request {pr_number} is not merged, so it has nothing to ingest.")
    target = cache(lambda: finder.clone.target(pull))
    choice = finder.choose(pull, pin, target) if pin else run_to_ingest(finder, pull, target)
    if choice.usable and choice.source:
        if not target().jobs:
            raise InfxError(
                f"Pull request {pr_number} planned no jobs, so it has nothing to ingest."
            )
        write_ingest_inputs(output, target().plan, choice.source)
        if is_named_by_a_person(finder, pull, choice.source.run.id, pin):
            Runner.from_environment().set_outputs({"accepted-run-id": choice.source.run.id})
    advice = ""
    if choice.unmet:
        advice = "To ingest another run, or one with gaps, give its id as `run-id`."
    return _publish(NextStep(choice, fails=choice.unmet, advice=advice), output_format)


@command.command()
@_pr_number_option
@base_ref_option
def prepare(pr_number: int, base_ref: str | None) -> None:
    """Merge main into this branch, repair the changelog and fill in its link. It pushes nothing."""
    from infx_actions.pulls.reuse.prepare import prepare

    done = prepare(Git(find_root()), local_project(), pr_number, base_ref, os.environ)
    warn("Changelog check", done.findings)
    if done.committed:
        following = (
            f"Committed. Comment `{LONG_NAME}` before you push, or the push may sweep again."
        )
        say("\n".join([*done.steps, following]))
    else:
        say("The branch is up to date and its changelog needs no repair.")


def _finder() -> RunFinder:
    return RunFinder(GitHub.from_environment(os.environ), local_project(), find_root(), os.environ)


def _publish(step: NextStep, output_format: str) -> int:
    choice, runner = step.choice, Runner.from_environment()
    data = choice.to_json() | step.outputs()
    emit(output_format, data, lambda: as_text(choice, step.advice))
    runner.set_outputs(step.outputs())
    runner.add_summary(f"### Reuse\n\n{as_markdown(choice, step.advice)}")
    message = f"{choice.reason} {step.advice}".strip()
    if step.fails and output_format == "json":
        say(f"error: {message}")
    gaps = choice.source and not choice.source.complete
    level: Level = "error" if step.fails else "warning" if gaps or step.sweeps else "notice"
    if level != "notice" or step.advice:
        annotate([Finding("reuse", level, "", 0, message)])
    return int(step.fails)


def _answer(finder: RunFinder, step: NextStep, dry_run: bool) -> GitHubError | None:
    reply, number = step.reply, step.choice.pr_number
    if not (reply and number):
        return None
    if dry_run:
        say(f"Would answer comment {reply.comment_id} ({reply.reaction or 'no reaction'}):")
        say(reply.markdown)
        return None
    authors = reuse_settings(finder.project.settings).comment_authors
    try:
        deliver(finder.github, number, reply, step.comments, authors)
    except GitHubError as error:
        warn("Reuse", [Finding("comment", "warning", "", 0, f"No answer was left. {error}")])
        return error
    return None
