"""Which of a commit's runs decides its status."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from infx_actions.github.events import Payload
from infx_actions.github.pulls import Pull
from infx_actions.planning.gate.labels import Labels, among
from infx_actions.planning.gate.rules import why_unrelated
from infx_actions.sweeps.stored.runs import Run

TWINS = timedelta(seconds=30)
# GitHub keeps no run's event, so `run-name` in run-sweep.yml records it in this form.
_RECORD = re.compile(
    r"#(?P<number>[0-9]{1,10})(?P<draft> draft)? (?P<action>\w++)(?P<label>.*?) \| labels:"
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
    # The pull request's labels. One with a comma in its name may be in pieces; see `rejoined`.
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SweepRun:
    run: Run
    # None for other events than a pull request's, and for a workflow with no such record.
    started_by: RecordedEvent | None
    # Empty until it has ended.
    ended: str = ""

    @classmethod
    def from_json(cls, data: Any, repository: str) -> "SweepRun":
        listed = Payload(data, "GitHub's workflow run")
        started_by = parse_record(listed.text("display_title"))
        ended = listed.text("updated_at") if listed.text("status") == "completed" else ""
        return cls(Run.from_json(data, repository), started_by, ended)


def parse_record(title: str) -> RecordedEvent | None:
    if not (found := _RECORD.fullmatch(title.strip())):
        return None
    labels = _pieces(found["labels"])
    return RecordedEvent(
        int(found["number"]), bool(found["draft"]), found["action"], found["label"].strip(), labels
    )


def rejoined(runs: Sequence[SweepRun], names: Iterable[str]) -> tuple[SweepRun, ...]:
    """The runs with each label whole. A title joins labels by commas, which a name may hold too.

    Such a name is known from `names`, or from the event that added or removed it.
    """
    changed = (found.started_by.label for found in runs if found.started_by)
    known = {_pieces(name.casefold()) for name in (*names, *changed)}
    longest_first = sorted(known, key=len, reverse=True)

    def whole(pieces: tuple[str, ...]) -> Iterator[str]:
        while pieces:
            folded = tuple(piece.casefold() for piece in pieces)
            size = next((len(name) for name in longest_first if folded[: len(name)] == name), 1)
            yield ", ".join(pieces[:size])
            pieces = pieces[size:]

    return tuple(
        replace(found, started_by=replace(event, labels=tuple(whole(event.labels))))
        if (event := found.started_by)
        else found
        for found in runs
    )


def _pieces(labels: str) -> tuple[str, ...]:
    return tuple(piece.strip() for piece in labels.split(", "))


def deciding_run(runs: Sequence[SweepRun], pull: Pull, labels: Labels) -> Run | None:
    """The newest of a branch's runs that was asked for what the pull request's labels ask now.

    A run keeps its id when it is run again, so an older one never overtakes a newer.
    """
    candidates = [found for found in runs if _can_decide(found, pull, labels)]
    if not candidates:
        return None
    candidates.sort(key=lambda found: found.run.id, reverse=True)
    newest = candidates[0].run
    # Of two runs that start together either may cancel the other, whatever their ids.
    twins = (found.run for found in candidates if found.run is newest or _are_twins(found, newest))
    return next((run for run in twins if run.conclusion != "cancelled"), newest)


def _are_twins(older: SweepRun, newer: Run) -> bool:
    start = datetime.fromisoformat(newer.created)
    if older.ended and datetime.fromisoformat(older.ended) < start:
        return False
    return start - datetime.fromisoformat(older.run.created) <= TWINS


def _can_decide(candidate: SweepRun, pull: Pull, labels: Labels) -> bool:
    if not candidate.run.is_for(pull):
        return False
    event = candidate.started_by
    if event is None:
        # It may have been for an unrelated label, so it can hold a merge but not allow one.
        return candidate.run.conclusion not in ("success", "skipped")
    return (
        event.number == pull.number
        and not why_unrelated(event.action, event.label, labels)
        and among(labels.names, event.labels) == among(labels.names, pull.labels)
        # A run that was held back swept nothing.
        and (pull.draft or not labels.holds_back(event.draft))
    )
