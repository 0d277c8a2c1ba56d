"""What a status is worked out from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from infx_actions.core.findings import Finding
from infx_actions.github.pulls import Pull
from infx_actions.planning.gate.decision import Decision
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.reuse.request import Request
from infx_actions.pulls.status.acceptance import Acceptance
from infx_actions.pulls.status.runs import SweepRun
from infx_actions.sweeps.stored.outcome import JobOutcome
from infx_actions.sweeps.stored.runs import Run


@dataclass(frozen=True, slots=True)
class PullState:
    """All that a status depends on and that can change while the commit stays."""

    pull: Pull
    # The head commit's runs, oldest first, whichever pull request they were for. A fork's own
    # runs are left out.
    runs: tuple[SweepRun, ...]
    request: Request | None
    acceptances: tuple[Acceptance, ...] = ()

    def accepted_by(self, command: str) -> str:
        """The maintainer who gave this command for the head commit; empty if none did."""
        counting = (each for each in self.acceptances if not each.refusal)
        return next((each.author for each in counting if each.command == command), "")


@dataclass(frozen=True, slots=True)
class Inspections:
    """Answers that take git or downloads, and so are asked for only when they matter."""

    # The errors of the changelog check and the submission rules, which no change can loosen.
    faults: Callable[[Pull], Sequence[Finding]]
    reuse: Callable[[Pull, Request], RunChoice]
    # What a run stored before its first job; None if it stored nothing, or that is gone.
    decision: Callable[[Run], Decision | None]
    # From GitHub's list of a run's jobs, which outlasts its artifacts.
    jobs: Callable[[Run], JobOutcome]
    # What got worse in a run, if the main branch's settings make that a failure.
    regressions: Callable[[Run], Sequence[str]]
    # Whether a run failed only because its sweep waits for the budget's label.
    is_over_budget: Callable[[Run], bool]
