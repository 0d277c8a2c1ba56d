"""A first try that failed for a reason which a second may mend, and what it leaves behind."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json, write_bytes
from infx_actions.github.events import Payload
from infx_actions.jobs.dispatch.names import FILE_NAME_BYTES, file_safe
from infx_actions.jobs.running.files import JobFiles
from infx_actions.jobs.running.uploads import SET_ASIDE, Upload

EVENT_FILE = "job_event.json"
_REQUEST = re.compile(r"retry_([0-9a-f]{8})_([0-9]{1,9})_(.*)")


def launcher_asks_for_retry(files: JobFiles) -> bool:
    """Whether this job wrote an event file whose `error.retriable` is true."""
    try:
        events = [Payload(read_json(path), EVENT_FILE) for path in files.fresh(EVENT_FILE)]
        return any(event.get("error.retriable", bool) for event in events)
    except InputError:
        return False


@dataclass(frozen=True, slots=True)
class RetryRequest:
    """A job's request for a second try. It is an artifact whose name says it all."""

    job_id: str
    # The run's attempt.
    attempt: int
    # As `file_safe` writes it.
    runner_name: str

    @classmethod
    def from_name(cls, name: str) -> "RetryRequest | None":
        found = _REQUEST.fullmatch(name)
        return cls(found[1], int(found[2]), found[3]) if found else None

    def upload(self, cause: str, staging: Path) -> Upload:
        """It stands in place of the receipt, which only a job that passed has."""
        write_bytes(file := staging / "cause.txt", f"{cause}\n".encode(errors="replace"))
        name = file_safe(f"retry_{self.job_id}_{self.attempt}_{self.runner_name}")
        return Upload("receipt", name, [str(file)])


def of_a_first_try(uploads: Iterable[Upload]) -> list[Upload]:
    """The uploads under names that the second try does not replace, and no collector reads."""
    return [
        Upload(each.step, "", [])
        if each.step in SET_ASIDE
        else each._replace(name=f"tried_{each.name}"[:FILE_NAME_BYTES])
        for each in uploads
    ]
