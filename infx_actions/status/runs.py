"""Which of a commit's runs decides its status."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.gate.labels import Labels, among
from infx_actions.gate.rules import why_unrelated
from infx_actions.github.events import Payload, PullRequest
from infx_actions.reuse.runs import Run

# GitHub keeps no run's event, so `run-name` in run-sweep.yml records it in this form.
_RECORD = re.compile(
    r"#(?P<number>[0-9]{1,10})(?P<draft> draft)? (?P<action>\w+)(?P<label>.*?) \| labels:"
    r"(?P<labels>.*)"
)


@dataclass(frozen=True, slots=True)
class RecordedEvent:
    """The event that started a pull request's run."""

    number: int
    draft: bool
    action: str
    # The one that was added or removed.
    label: str
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SweepRun:
    run: Run
    # When it last changed, which for a finished run is when it ended.
    updated: str
    # None for other events than a pull request's, and for a workflow with no such record.
    started_by: RecordedEvent | None

    @classmethod
    def from_json(cls, data: Any, repository: str) -> "SweepRun":
        fields = Payload(data, "GitHub's workflow run")
        started_by = parse_record(fields.text("display_title"))
        return cls(Run.from_json(data, repository), fields.text("updated_at"), started_by)


def parse_record(title: str) -> RecordedEvent | None:
    if not (found := _RECORD.fullmatch(title)):
        return None
    labels = tuple(name.strip() for name in found["labels"].split(", "))
    return RecordedEvent(
        int(found["number"]), bool(found["draft"]), found["action"], found["label"].strip(), labels
    )


def deciding_run(runs: Sequence[SweepRun], pull: PullRequest, labels: Labels) -> Run | None:
    """The newest of a branch's runs that was asked for what the pull request's labels ask now.

    A run keeps its id when it is run again, so an older one never overtakes a newer.
    """
    candidates = [run for run in runs if _can_decide(run, pull, labels)]
    if not candidates:
        return None
    newest, *older = sorted(candidates, key=lambda candidate: candidate.run.id, reverse=True)
    if newest.run.conclusion == "cancelled":
        return next((other.run for other in older if _outlived(other, newest)), newest.run)
    return newest.run


def _can_decide(candidate: SweepRun, pull: PullRequest, labels: Labels) -> bool:
    event = candidate.started_by
    if event is None:
        # It may have been for an unrelated label, so it can hold a merge but not allow one.
        return candidate.run.conclusion not in ("success", "skipped")
    return (
        event.number == pull.number
        and not why_unrelated(event.action, event.label, labels)
        and among(labels.names, event.labels) == among(labels.names, pull.labels)
        # A draft's run sweeps nothing.
        and (pull.draft or not event.draft)
    )


def _outlived(twin: SweepRun, cancelled: SweepRun) -> bool:
    """Of two runs that start together either may cancel the other, whatever their ids."""
    if twin.run.conclusion == "cancelled":
        return False
    return twin.run.status != "completed" or twin.updated > cancelled.updated
