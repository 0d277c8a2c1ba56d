"""From an event to the commit whose status it may have changed."""

from dataclasses import dataclass

from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.pulls import get_pull
from infx_actions.pulls.reuse.syntax import parse_command
from infx_actions.pulls.status.acceptance import accept_lines
from infx_actions.sweeps.stored.runs import Run

POLLS, POLL_SECONDS = 24, 5


@dataclass(frozen=True, slots=True)
class Subject:
    commit: str
    in_merge_queue: bool = False
    run_id: int | None = None


def of_event(github: GitHub, name: str, event: Payload) -> Subject | None:
    if name == "workflow_run":
        return of_run(github, Run.from_json(event.need("workflow_run", dict), github.repository))
    if name == "issue_comment" and event.get("issue.pull_request", dict) is not None:
        texts = (event.text("comment.body"), event.text("changes.body.from"))
        if any(parse_command(text) or accept_lines(text) for text in texts):
            return of_pull(github, event.need("issue.number", int))
    return None


def of_pull(github: GitHub, number: int, run_id: int | None = None) -> Subject:
    return Subject(get_pull(github, number).head_sha, run_id=run_id)


def of_run(github: GitHub, run: Run) -> Subject | None:
    if run.event in ("pull_request", "merge_group"):
        return Subject(run.head_sha, run.event == "merge_group", run.id)
    if run.approved:
        return of_pull(github, run.approved[0], run.id)
    return None


def of_ending_run(github: GitHub, run_id: int) -> Subject | None:
    """A fork's sweep asks for its status from its last job, a moment before it has ended."""
    for _ in range(POLLS):
        run = Run.from_json(github.get(f"actions/runs/{run_id}"), github.repository)
        if run.status == "completed":
            break
        github.sleep(POLL_SECONDS)
    return of_run(github, run)
