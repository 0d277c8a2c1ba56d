"""The sweeps of a commit that still count, whatever became of the labels that started them."""

from collections.abc import Iterator
from dataclasses import dataclass

from infx_actions.planning.gate.labels import Labels, SweepKind
from infx_actions.planning.gate.rules import why_unrelated
from infx_actions.pulls.status.runs import SweepRun
from infx_actions.pulls.status.state import Inspections, PullState


@dataclass(frozen=True, slots=True)
class CommitSweeps:
    state: PullState
    labels: Labels
    inspect: Inspections

    def standing(self) -> Iterator[SweepRun]:
        """Those whose points no later sweep has measured again and passed, newest first."""
        sweeps = [found for found in self.state.runs if self._may_have_swept(found)]
        for earlier in reversed(sweeps):
            if not any(self._replaces(later, earlier) for later in reversed(sweeps)):
                yield earlier

    def has_failed(self, sweep: SweepRun) -> bool:
        """A run that is stopped keeps the failures that it had by then."""
        if sweep.run.conclusion == "success":
            return False
        jobs = self.inspect.jobs(sweep.run)
        return jobs == "failed" or (jobs == "started" and sweep.run.conclusion == "failure")

    def _may_have_swept(self, found: SweepRun) -> bool:
        """Spares the requests for the many runs whose titles show that they did not."""
        event = found.started_by
        if event is None:
            return found.run.conclusion != "skipped"
        is_unrelated = why_unrelated(event.action, event.label, self.labels)
        is_held_back = self.labels.holds_back(event.draft)
        return bool(self.labels.primaries(event.labels)) and not (is_held_back or is_unrelated)

    def _replaces(self, later: SweepRun, earlier: SweepRun) -> bool:
        if later.run.id <= earlier.run.id or later.run.conclusion != "success":
            return False
        # The older run was tried again, and so has the newer result.
        if earlier.run.attempt > 1 and earlier.ended > later.ended:
            return False
        kind = self._kind(later)
        if kind is None or not kind.covers(self._kind(earlier) or SweepKind()):
            return False
        # A run passes with no job if it reuses another, or its pull request was closed.
        return self.inspect.jobs(later.run) != "none"

    def _kind(self, sweep: SweepRun) -> SweepKind | None:
        if sweep.started_by:
            return self.labels.kind(sweep.started_by.labels)
        decision = self.inspect.decision(sweep.run)
        return decision.kind if decision and decision.head_sha == self.state.pull.head_sha else None
