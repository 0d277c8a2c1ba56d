"""Which of a commit's runs decides its status."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from infx_actions.gate.labels import Labels, among
from infx_actions.gate.rules import why_unrelated
from infx_actions.github.events import Payload, PullRequest
from infx_actions.reuse.runs import Run

TWINS = timedelta(seconds=30)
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
    # None for other events than a pull request's, and for a workflow with no such record.
    started_by: RecordedEvent | None

    @classmethod
    def from_json(cls, data: Any, repository: str) -> "SweepRun":
        title = Payload(data, "GitHub's workflow run").text("display_title")
        return cls(Run.from_json(data, repository), parse_record(title))


def parse_record(title: str) -> RecordedEvent | None:
    if not (found := _RECORD.fullmatch(title.strip())):
        return None
    labels = tuple(name.strip() for name in found["labels"].split(", "))
    return RecordedEvent(
        int(found["number"]), bool(found["draft"]), found["action"], found["label"].strip(), labels
    )


def deciding_run(runs: Sequence[SweepRun], pull: PullRequest, labels: Labels) -> Run | None:
    """The newest of a branch's runs that was asked for what the pull request's labels ask now.

    A run keeps its id when it is run again, so an older one never overtakes a newer.
    """
    candidates = [found.run for found in runs if _can_decide(found, pull, labels)]
    if not candidates:
        return None
    candidates.sort(key=lambda run: run.id, reverse=True)
    newest = candidates[0]
    # Of two runs that start together either may cancel the other, whatever their ids.
    twins = (run for run in candidates if run is newest or _started_together(run, newest))
    return next((run for run in twins if run.conclusion != "cancelled"), newest)


def _started_together(older: Run, newer: Run) -> bool:
    return datetime.fromisoformat(newer.created) - datetime.fromisoformat(older.created) <= TWINS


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
