"""Workflow runs as GitHub lists them, and which of them belong to a pull request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.pulls import Pull

MOST_RUNS_LISTED = 300
_FORK_TITLE = re.compile(r"e2e Test - External PR #([1-9][0-9]{0,9}) @ ([0-9a-f]{12})")


class Workflows(NamedTuple):
    """The file names of the workflows whose runs are sweeps."""

    sweep: str
    fork: str
    merge: str


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    attempt: int
    url: str
    workflow: str
    event: str
    status: str
    conclusion: str
    branch: str
    head_sha: str
    created: str
    # Its workflow came from a fork, and so did whatever it uploaded.
    untrusted: bool
    # For the sweep of a fork that a maintainer approved: the pull request and its short commit.
    approved: tuple[int, str] | None

    @classmethod
    def from_json(cls, data: Any, repository: str) -> "Run":
        run = Payload(data, "GitHub's workflow run")
        homes = {repository.lower(), run.text("repository.full_name").lower()}
        origin = run.text("head_repository.full_name").lower()
        title = _FORK_TITLE.fullmatch(run.text("display_title"))
        dispatched = run.text("event") == "workflow_dispatch"
        return cls(
            id=run.need("id", int),
            attempt=run.get("run_attempt", int, 1),
            url=run.text("html_url"),
            workflow=run.text("path").partition("@")[0].removeprefix(".github/workflows/"),
            event=run.text("event"),
            status=run.text("status"),
            conclusion=run.text("conclusion"),
            branch=run.text("head_branch"),
            head_sha=run.text("head_sha"),
            created=run.text("created_at"),
            # A deleted fork leaves null.
            untrusted=origin not in homes if origin else "head_repository" in data,
            approved=(int(title[1]), title[2]) if title and dispatched else None,
        )

    def is_for(self, pull: Pull) -> bool:
        """Whether the run belongs to a pull request.

        By branch, which a rebase keeps; a run's `pull_requests` empties when the head moves.
        """
        if self.approved:
            return self.approved[0] == pull.number
        if self.event == "push":
            return self.head_sha == pull.merge_sha
        # An earlier pull request may have had a branch of the same name.
        return not pull.from_fork and self.branch == pull.branch and not self.is_older_than(pull)

    def is_older_than(self, pull: Pull) -> bool:
        return bool(self.created) and self.created < pull.created


def runs_of(github: GitHub, pull: Pull, workflows: Workflows) -> list[Run]:
    """The pull request's runs, newest first."""
    if pull.from_fork:
        runs = _listed(github, workflows.fork, event="workflow_dispatch", branch=pull.base_branch)
    else:
        runs = _listed(github, workflows.sweep, event="pull_request", branch=pull.branch)
    own = (run for run in runs if run.is_for(pull) and not run.untrusted)
    return sorted(own, key=lambda run: (run.created, run.id), reverse=True)


def runs_of_other_commits(github: GitHub, run_id: int) -> list[Run]:
    """For a pull request's run: those that the other pushes of its branch started, newest first."""
    data = github.find(f"actions/runs/{run_id}")
    own = Run.from_json(data, github.repository) if data else None
    if not own or own.event != "pull_request" or own.untrusted:
        return []
    runs = _listed(github, own.workflow, event=own.event, branch=own.branch)
    return [run for run in runs if run.head_sha != own.head_sha and not run.untrusted]


def head_at(github: GitHub, pull: Pull, workflows: Workflows, time: str) -> str:
    """The pull request's head at a time, by the runs that its pushes started.

    A commit's own date is no proof. Empty if the head is known only to have been another.
    """
    runs = _listed(github, workflows.sweep, event="pull_request", branch=pull.branch)
    pushes = sorted((run.created, run.id, run.head_sha) for run in runs if run.created)
    earlier = [sha for created, _, sha in pushes if pull.created <= created <= time]
    is_pushed_later = any(created > time and sha == pull.head_sha for created, _, sha in pushes)
    if not is_pushed_later:
        return pull.head_sha
    return earlier[-1] if earlier else ""


def merge_run(github: GitHub, pull: Pull, workflows: Workflows) -> Run | None:
    """The run that the pull request's merge started."""
    runs = _listed(github, workflows.merge, event="push", head_sha=pull.merge_sha)
    return next((run for run in runs if run.event == "push" and run.is_for(pull)), None)


def _listed(github: GitHub, workflow: str, **query: str) -> Iterator[Run]:
    listed = github.pages(f"actions/workflows/{workflow}/runs", "workflow_runs", **query)
    return (Run.from_json(data, github.repository) for data in islice(listed, MOST_RUNS_LISTED))
