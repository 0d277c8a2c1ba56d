"""`infx lint`."""

import os
from datetime import UTC, date, datetime
from pathlib import Path

import click

from infx_actions.console.options import (
    Command,
    base_ref_option,
    format_option,
    from_event_option,
    head_ref_option,
)
from infx_actions.console.output import report, say
from infx_actions.core.change import Change, open_change
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import errors
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.text import plural
from infx_actions.github.events import read_event
from infx_actions.github.runner import Runner
from infx_actions.lint.bilingual import bilingual
from infx_actions.lint.review import Linter
from infx_actions.matrix.comparison import Comparison
from infx_actions.matrix.model import Job
from infx_actions.plan.planner import analyse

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
    day: date,
    pr_number: int | None,
    from_event: bool,
    output_format: str,
    **given: str | None,
) -> int:
    """Check what a change adds against the submission rules, before any GPU is used."""
    root, texts = find_root(), {name: text for name, text in given.items() if text is not None}
    if everything and base_ref:
        raise UsageError("--all compares with nothing. Leave out --base-ref.")
    if from_event and not everything:
        from infx_actions.github.change import change_from_event

        base_ref, head_ref, number, _ = change_from_event(Git(root), os.environ, base_ref, head_ref)
        pr_number, texts = pr_number or number, (_event_texts() if number else {}) | texts
    try:
        if everything:
            commit = Commit(Git(root), Git(root).commit(head_ref), head_ref) if head_ref else None
            project = open_project(commit) if commit else local_project()
            review = Linter(project, day).everything(project)
        else:
            change = open_change(root, base_ref, head_ref)
            project = change.head
            review = Linter(project, day).change(*_compared(change), pr_number)
        findings = [*review.findings, *bilingual(texts, project.settings)]
    except InputError as error:
        return report(_TITLE, error.findings, output_format)
    unseen = [{"rule": n.rule, "message": n.text} for n in review.notes if n.kind == "unseen"]
    code = report(_TITLE, findings, output_format, {"unchecked": unseen})
    if unseen and output_format == "table":
        say(f"{plural(len(unseen), 'thing')} could not be checked; `--format json` lists them.")
    Runner.from_environment().set_outputs({"errors": len(errors(findings))})
    return code


def _compared(change: Change) -> tuple[Comparison, list[Job]]:
    """With the jobs that new changelog entries ask for. Their faults are another check's."""
    try:
        analysis = analyse(change)
    except InputError:
        return Comparison(change), []
    return analysis.comparison, [*analysis.selection.throughput, *analysis.selection.evals]


def _event_texts() -> dict[str, str]:
    event = read_event(Path(os.environ["GITHUB_EVENT_PATH"]))
    return {
        "title": event.text("pull_request.title"),
        "description": event.text("pull_request.body"),
    }
