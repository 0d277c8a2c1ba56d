"""`infx dispatch fork`."""

import os
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import emit, warn
from infx_actions.commands.gate.command import event_path_option
from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import markdown_message
from infx_actions.github.client import GitHub
from infx_actions.github.comments import upsert_comment
from infx_actions.github.events import read_event
from infx_actions.github.failures import GitHubError
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.fork import approved_inputs, read_approval, start_run
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.planning.gate.labels import sweep_labels

MARKER = "<!-- infx-fork-sweep -->"


@click.command(cls=Command)
@event_path_option
@dry_run_option
@format_option
def fork(event_path: Path, dry_run: bool, output_format: str) -> int:
    """Sweep the commit of a fork's pull request that a maintainer has just approved."""
    project, event = local_project(), read_event(event_path)
    labels = sweep_labels(project.settings)
    branch = event.need("repository.default_branch", str)
    main_branch = project.layout.main_branch or branch
    approval = read_approval(event, labels, main_branch)
    if isinstance(approval, str):
        return _done(output_format, approval, {"dispatched": False})
    github = GitHub.from_environment(os.environ)
    try:
        inputs = approved_inputs(github, approval, labels, main_branch)
    except InfxError as error:
        # The run's log is a place where nobody looks.
        if not (dry_run or isinstance(error, GitHubError)):
            text = f"No sweep was started. {markdown_message(str(error))}"
            _comment(github, approval.number, text)
        raise
    what = f"Commit `{approval.commit[:12]}`"
    if dry_run:
        return _done(
            output_format, f"{what} would be swept.", {"dispatched": False, "inputs": inputs}
        )
    url = start_run(github, dispatch_settings(project.settings).fork_workflow, branch, inputs)
    _comment(
        github,
        approval.number,
        f"{what} is being swept: {url or 'see the Actions tab'}\n\n"
        "A new commit is swept only when a maintainer approves it too.",
    )
    result = {"dispatched": True, "run-url": url, "inputs": inputs}
    return _done(output_format, f"{what} is being swept.", result)


def _comment(github: GitHub, number: int, text: str) -> None:
    try:
        upsert_comment(github, number, MARKER, text)
    except GitHubError as error:
        warn("Fork sweep", [Finding("comment", "warning", "", 0, f"No comment was left. {error}")])


def _done(output_format: str, reason: str, result: dict[str, Any]) -> int:
    runner = Runner.from_environment()
    runner.set_outputs({key: result.get(key) for key in ("dispatched", "run-url")})
    runner.add_summary(markdown_message(reason))
    emit(output_format, {**result, "reason": reason}, lambda: reason)
    return 0
