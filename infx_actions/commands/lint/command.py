"""`infx lint`."""

import os
from datetime import UTC, date, datetime
from pathlib import Path

import click

from infx_actions.checks.lint.outcome import Note
from infx_actions.checks.lint.review import Linter
from infx_actions.checks.lint.rules.bilingual import bilingual
from infx_actions.checks.lint.submission import lint_change, project_at
from infx_actions.commands.console.options import (
    Command,
    base_ref_option,
    format_option,
    from_event_option,
    head_ref_option,
)
from infx_actions.commands.console.output import report, say
from infx_actions.core.change import WORKING_TREE, open_change
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import errors
from infx_actions.core.git import Git
from infx_actions.core.project import find_root
from infx_actions.github.events import read_event
from infx_actions.github.runner import Runner

_MOST_SHOWN = 10
_TITLE = "Submission rules"

date_option = click.option(
    "--date",
    "day",
    type=click.DateTime(["%Y-%m-%d"]),
    callback=lambda _context, _option, value: (value or datetime.now(UTC)).date(),
    help="The day on which deprecations are judged. Default: today in UTC.",
)


@click.command("lint", cls=Command)
@base_ref_option
@head_ref_option
@click.option("--all", "everything", is_flag=True, help="Treat every file as new. Needs no git.")
@click.option(
    "--policy-ref",
    help=f"Whose settings, MODELS.md and golden tables decide: a ref or {WORKING_TREE}. "
    "Default: the base branch.",
)
@click.option("--after-merge", is_flag=True, help="The change is merged: errors only warn.")
@date_option
@click.option("--pr-number", type=click.IntRange(min=1), help="Names the change's patch waiver.")
@click.option("--title", help="The pull request's title, for the `bilingual` rule.")
@click.option("--description", help="Its description, for the `bilingual` rule.")
@from_event_option
@format_option
def command(
    base_ref: str | None,
    head_ref: str | None,
    everything: bool,
    policy_ref: str | None,
    after_merge: bool,
    day: date,
    pr_number: int | None,
    from_event: bool,
    output_format: str,
    **given: str | None,
) -> int:
    """Check what a change adds against the submission rules, before any GPU is used."""
    git = Git(find_root())
    texts = {name: text for name, text in given.items() if text is not None}
    if everything and base_ref:
        raise UsageError("--all compares with nothing. Leave out --base-ref.")
    if from_event and not everything:
        from infx_actions.github.change import change_from_event

        base_ref, head_ref, number, merged = change_from_event(git, os.environ, base_ref, head_ref)
        pr_number, after_merge = pr_number or number, after_merge or merged
        texts = (_event_texts() if number else {}) | texts
    try:
        if everything:
            project = project_at(git, head_ref or WORKING_TREE)
            policy = project_at(git, policy_ref) if policy_ref else project
            review = Linter(policy, day).everything(project)
            findings = [*review.findings, *bilingual(texts, policy.settings)]
        else:
            change = open_change(git.root, base_ref, head_ref)
            review = lint_change(change, policy_ref, day, pr_number, texts)
            findings = review.findings
        unseen = [note for note in review.notes if note.kind == "unseen"]
    except InputError as error:
        findings, unseen = list(error.findings), []
    if after_merge:
        findings = [finding.at_most_warning("It is merged already.") for finding in findings]
    if output_format == "table":
        _say_unchecked(unseen)
    Runner.from_environment().set_outputs({"errors": len(errors(set(findings)))})
    unchecked = [{"rule": note.rule, "message": note.text} for note in unseen]
    return report(_TITLE, findings, output_format, {"unchecked": unchecked})


def _say_unchecked(notes: list[Note]) -> None:
    for note in notes[:_MOST_SHOWN]:
        say(f"not checked: {note.text} [{note.rule}]")
    if len(notes) > _MOST_SHOWN:
        say(f"not checked: {len(notes) - _MOST_SHOWN} more, which `--format json` lists.")


def _event_texts() -> dict[str, str]:
    event = read_event(Path(os.environ["GITHUB_EVENT_PATH"]))
    return {
        "title": event.text("pull_request.title"),
        "description": event.text("pull_request.body"),
    }
