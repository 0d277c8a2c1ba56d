"""Setting a commit's status from how things stand, whichever event asked and however late."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from infx_actions.core.errors import InfxError, OutsideError
from infx_actions.github.failures import GitHubError
from infx_actions.github.statuses import set_status
from infx_actions.planning.gate.labels import Labels
from infx_actions.pulls.status.reading import StateReader
from infx_actions.pulls.status.reasons import Reason, SweepStatus
from infx_actions.pulls.status.rules import pull_reasons, run_reason
from infx_actions.pulls.status.state import Inspections, PullState
from infx_actions.sweeps.stored.runs import Run

Facts = TypeVar("Facts")

CONTEXT = "sweep-result"
MOST_ROUNDS = 10


@dataclass(frozen=True, slots=True)
class Renewer:
    reader: StateReader
    labels: Labels
    inspect: Inspections
    dry_run: bool = False

    def pull_commit(self, commit: str) -> SweepStatus | None:
        """The status of a pull request's head.

        None if the commit is the head of no open pull request into the main branch.
        """
        numbers = cache(lambda: self.reader.pulls_at(commit))

        def judge(states: list[PullState]) -> SweepStatus | None:
            if not states:
                return None
            reasons = []
            for state in states:
                # A status belongs to a commit, so it speaks for every pull request that has it.
                name = f"#{state.pull.number}: " if len(states) > 1 else ""
                for reason in pull_reasons(state, self.labels, self.inspect):
                    reasons.append(replace(reason, text=name + reason.text))
            return SweepStatus.of(commit, reasons, states[0].pull.number)

        return self._settle(commit, lambda: self.reader.states(numbers(), commit), judge)

    def queue_commit(self, commit: str) -> SweepStatus | None:
        def judge(run: Run | None) -> SweepStatus | None:
            return SweepStatus.of(commit, [run_reason(run)]) if run else None

        return self._settle(commit, lambda: self.reader.queue_run(commit), judge)

    def _settle(
        self, commit: str, read: Callable[[], Facts], judge: Callable[[Facts], SweepStatus | None]
    ) -> SweepStatus | None:
        """Write, then read again until nothing has changed.

        Jobs for one commit may overlap. Whichever writes last sees that its facts still hold, and
        any later change starts another job.
        """
        try:
            facts = read()
            for _ in range(MOST_ROUNDS):
                status = judge(facts)
                if status is None or self.dry_run:
                    return status
                self._write(status)
                judged, facts = facts, read()
                if facts == judged:
                    return status
            raise OutsideError("The pull request kept changing. Run this job again.")
        except InfxError:
            # An earlier green must not outlive a change that could not be read.
            text = "The status could not be worked out. Run the workflow `Sweep Status` again."
            if not self.dry_run:
                with suppress(GitHubError):
                    self._write(SweepStatus.of(commit, [Reason("error", "unknown", text)]))
            raise

    def _write(self, status: SweepStatus) -> None:
        # A description is plain text.
        description = status.description.replace("`", "")
        github = self.reader.github
        set_status(github, status.commit, CONTEXT, status.state, description, status.url)
