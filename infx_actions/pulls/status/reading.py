"""Asking GitHub how things stand now. An event only says which commit to look at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from infx_actions.github.client import GitHub
from infx_actions.github.comments import list_comments
from infx_actions.github.permissions import has_other_writers, writers
from infx_actions.github.pulls import Pull, get_pull
from infx_actions.planning.gate.labels import Labels
from infx_actions.pulls.reuse.request import find_request
from infx_actions.pulls.status.acceptance import AcceptanceRules
from infx_actions.pulls.status.runs import SweepRun, rejoined
from infx_actions.pulls.status.state import PullState
from infx_actions.sweeps.stored.runs import MOST_RUNS_LISTED, Run, Workflows


@dataclass(frozen=True, slots=True)
class StateReader:
    github: GitHub
    workflows: Workflows
    labels: Labels
    main_branch: str
    # The run that an event was about. GitHub's listings can lag behind it.
    known_run: int | None = None

    def pulls_at(self, commit: str) -> list[int]:
        """A fork's run names no pull request, and neither does its commit."""
        listed = self.github.pages("pulls", state="open", base=self.main_branch)
        return sorted(pull["number"] for pull in listed if pull["head"]["sha"] == commit)

    def states(self, numbers: Iterable[int], commit: str) -> list[PullState]:
        """Those of these pull requests that have a say in the commit's status."""
        pulls = [get_pull(self.github, number) for number in numbers]
        pulls = [
            pull
            for pull in pulls
            if pull.is_open and pull.head_sha == commit and pull.base_branch == self.main_branch
        ]
        # Anyone can offer a branch's commit from a fork, which must not change its status.
        own = [pull for pull in pulls if not pull.from_fork]
        return [self._state(pull) for pull in own or pulls]

    def queue_run(self, commit: str) -> Run | None:
        """The newest run for a commit of the merge queue."""
        runs = self._listed(self.workflows.sweep, event="merge_group", head_sha=commit)
        return runs[-1].run if runs else None

    def _state(self, pull: Pull) -> PullState:
        runs = rejoined(self._runs_at(pull), [*pull.labels, *self.labels.names])
        comments, may_write = list_comments(self.github, pull.number), writers(self.github)
        has_others = cache(lambda: has_other_writers(self.github, pull.author))
        rules = AcceptanceRules(pull, _head_since(pull, runs), may_write, has_others)
        request = find_request(comments, may_write)
        return PullState(pull, runs, request, tuple(rules.apply(comments)))

    def _runs_at(self, pull: Pull) -> list[SweepRun]:
        runs = self._listed(self.workflows.sweep, event="pull_request", head_sha=pull.head_sha)
        if pull.from_fork:
            manual = self._listed(
                self.workflows.fork, event="workflow_dispatch", branch=self.main_branch
            )
            short = pull.head_sha[:12]
            runs += (each for each in manual if each.run.approved and each.run.approved[1] == short)
        return sorted((each for each in runs if not each.run.untrusted), key=lambda s: s.run.id)

    def _listed(self, workflow: str, **query: str) -> list[SweepRun]:
        """Oldest first."""
        github = self.github
        pages = github.pages(f"actions/workflows/{workflow}/runs", "workflow_runs", **query)
        listed = {data["id"]: data for data in islice(pages, MOST_RUNS_LISTED)}
        # A run that is wrongly listed as unfinished would leave the status pending for ever.
        doubtful = {run_id for run_id, data in listed.items() if data["status"] != "completed"}
        if self.known_run:
            doubtful.add(self.known_run)
        listed |= {run_id: github.get(f"actions/runs/{run_id}") for run_id in doubtful}
        runs = [SweepRun.from_json(listed[run_id], github.repository) for run_id in sorted(listed)]
        return [found for found in runs if _matches(found.run, workflow, query)]


def _head_since(pull: Pull, runs: Sequence[SweepRun]) -> str:
    """A fork's older runs may be of another commit whose id starts alike."""
    started = [found.run.created for found in runs if found.run.is_for(pull)]
    return max(started, default="") if pull.from_fork else min(started, default="")


def _matches(run: Run, workflow: str, query: dict[str, str]) -> bool:
    actual = {"event": run.event, "branch": run.branch, "head_sha": run.head_sha}
    return run.workflow == workflow and all(actual[key] == value for key, value in query.items())
