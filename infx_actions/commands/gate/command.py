"""`infx gate`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, table, warn
from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import markdown_message
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload, is_sha, read_event
from infx_actions.github.runner import Runner
from infx_actions.planning.gate.concurrency import WORKFLOW, label_drift
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import decide, heeds_skip_marker, honour_skip_marker

event_path_option = click.option(
    "--event-path",
    envvar="GITHUB_EVENT_PATH",
    required=True,
    type=click.Path(path_type=Path),
    help="The event's JSON payload. Default: GITHUB_EVENT_PATH.",
)
reused_run_option = click.option(
    "--reused-run-id",
    type=click.IntRange(min=1),
    help="An earlier run that replaces this sweep, so that no job runs.",
)


@click.command(cls=Command)
@click.option(
    "--event-name",
    envvar="GITHUB_EVENT_NAME",
    required=True,
    help="Such as pull_request or push. Default: GITHUB_EVENT_NAME.",
)
@event_path_option
@reused_run_option
@click.option("--output", type=click.Path(path_type=Path), help="Also write the decision here.")
@format_option
def command(
    event_name: str,
    event_path: Path,
    reused_run_id: int | None,
    output: Path | None,
    output_format: str,
) -> int:
    """Decide whether an event starts a sweep, and say why.

    The head commit's message is read from this clone. GitHub is asked only if the clone lacks the
    commit and GITHUB_TOKEN is set.
    """
    project = local_project()
    labels, event = sweep_labels(project.settings), read_event(event_path)
    decision = decide(event_name, event, labels, project.layout.main_branch)
    findings = label_drift(
        (project.revision.read(WORKFLOW) or b"").decode(errors="replace"), labels
    )
    if heeds_skip_marker(decision):
        message = _commit_message(decision.head_sha, event)
        decision = honour_skip_marker(decision, labels, message or "")
        if message is None:
            text = (
                f"The head commit is not in this clone, so `{labels.skip_marker}` was not looked "
                "for. Fetch the commit, or set GITHUB_TOKEN."
            )
            findings.append(Finding("head-commit", "warning", "", 0, text))
    decision = decision.replaced_by(reused_run_id)
    if output:
        write_json(output, decision.to_json())
    _publish(decision, output_format)
    warn("Gate", findings)
    if decision.refused:
        raise InfxError(decision.reason)
    return 0


def _commit_message(sha: str, event: Payload) -> str | None:
    if not is_sha(sha):
        return None
    root = find_root()
    if (root / ".git").exists() and Git(root).find_commit(sha):
        return (
            Git(root).run("cat-file", "commit", sha).decode(errors="replace").partition("\n\n")[2]
        )
    if not os.environ.get("GITHUB_TOKEN"):
        return None
    environ = {"GITHUB_REPOSITORY": event.text("repository.full_name"), **os.environ}
    commit = GitHub.from_environment(environ).get(f"commits/{sha}")
    return Payload(commit, "GitHub's reply").text("commit.message")


def _publish(decision: Decision, output_format: str) -> None:
    data = decision.to_json()
    flags = {name: value for name, value in data.items() if isinstance(value, bool)}
    rows = [(name, "yes" if on else "no") for name, on in flags.items()]
    emit(output_format, data, lambda: f"{decision.reason}\n\n{table(['Flag', 'Set'], rows)}")
    runner = Runner.from_environment()
    runner.set_outputs(flags | {key: data[key] for key in ("pr-number", "reused-run-id")})
    heading = "Sweep" if decision.sweep else "No sweep"
    runner.add_summary(f"### {heading}\n\n{markdown_message(decision.reason)}")
