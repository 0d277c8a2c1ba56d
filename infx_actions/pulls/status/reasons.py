"""A status is a list of reasons. The gravest gives its state, and any rule may add one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.sweeps.stored.runs import Run

State = Literal["failure", "error", "pending", "success"]
GRAVEST_FIRST: tuple[State, ...] = ("failure", "error", "pending", "success")


@dataclass(frozen=True, slots=True)
class Reason:
    state: State
    # For programs, such as `run-failed`. The text may be reworded.
    cause: str
    text: str
    url: str = ""
    # The run whose results this reason would let into the main branch.
    passed_run: Run | None = None

    def to_json(self) -> dict[str, str]:
        return {"state": self.state, "cause": self.cause, "text": self.text, "url": self.url}


@dataclass(frozen=True, slots=True)
class SweepStatus:
    commit: str
    # Gravest first, and never empty.
    reasons: tuple[Reason, ...]
    pr_number: int | None = None

    @classmethod
    def of(cls, commit: str, reasons: Iterable[Reason], number: int | None = None) -> "SweepStatus":
        ordered = sorted(reasons, key=lambda reason: GRAVEST_FIRST.index(reason.state))
        return cls(commit, tuple(ordered), number)

    @property
    def state(self) -> State:
        return self.reasons[0].state

    @property
    def description(self) -> str:
        return " ".join(reason.text for reason in self.reasons if reason.state == self.state)

    @property
    def url(self) -> str:
        return next((reason.url for reason in self.reasons if reason.url), "")

    def to_json(self) -> dict[str, Any]:
        return {
            "state": self.state,
            "commit": self.commit,
            "pr-number": self.pr_number,
            "reasons": [reason.to_json() for reason in self.reasons],
        }
