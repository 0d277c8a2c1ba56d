"""The files of the history branch. schemas/history.schema.json describes them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json
from infx_actions.core.schemas import check_shape
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.points.values import whole

VERSION = 1
FOLDER = "runs"
# Far below the size at which a file is refused.
PART_BYTES = 4 * 1024 * 1024


class HistoryEntry(NamedTuple):
    # A benchmark row or an eval row, as the run's aggregate had it.
    row: Mapping[str, Any]
    # How long its job took, which it shares with the job's other rows.
    job_seconds: int | None = None
    # The run that measured it, if its job was carried over.
    carried_from: int | None = None


class HistoryFile(NamedTuple):
    origin: Origin
    entries: Sequence[HistoryEntry]


@lru_cache
def in_utc(date: str) -> str | None:
    """A day or a time in ISO 8601, in the one form that sorts; None if it is neither."""
    try:
        moment = datetime.fromisoformat(date)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return f"{moment.replace(tzinfo=None, microsecond=0).isoformat()}Z"


def is_in_future(date: str) -> bool:
    """Whether a date from `in_utc` is yet to come.

    For a date from `in_utc`. A day's grace covers time zones, and clocks that are a bit off.
    """
    return date > f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"


def name_prefix(origin: Origin) -> str:
    """What the paths of one run's files start with."""
    stamp = origin.date.replace("-", "").replace(":", "")
    return f"{FOLDER}/{stamp}-{origin.commit[:12] or 'none'}-{origin.run_id}-"


def run_name(path: str) -> str:
    """The run of a file, such as `20260302T080000Z-3f2a9c1e77b0-60`. An odd file is its own."""
    name = path.removeprefix(f"{FOLDER}/")
    return name.rpartition("-")[0] if name.count("-") == 3 else name


def is_called(name: str, word: str) -> bool:
    """Whether a user means this run: by its name, its run id, its commit or its date."""
    stamp, _, rest = name.partition("-")
    commit, _, run_id = rest.partition("-")
    is_commit = len(word) >= 7 and commit.startswith(word.lower()[:12])
    date = word.replace("-", "").replace(":", "")
    is_date = "-" in word and bool(in_utc(word)) and stamp.startswith(date.removesuffix("Z"))
    return word in (name, run_id) or is_commit or is_date


def row_text(entry: HistoryEntry) -> str:
    return json.dumps(entry.row, sort_keys=True)


def encode(origin: Origin, entries: Sequence[HistoryEntry]) -> dict[str, bytes]:
    """Each path with its content, a row to a line. Equal content gets an equal path."""
    head = {
        "version": VERSION,
        "date": origin.date,
        "commit": origin.commit,
        "run-id": origin.run_id or None,
        "append-only": origin.appends,
    }
    files = {}
    for part in _parts([_line(entry) for entry in entries]):
        body = ",\n".join(part)
        content = f'{json.dumps(head)[:-1]}, "results": [\n{body}\n]}}\n'.encode()
        files[f"{name_prefix(origin)}{hashlib.sha256(content).hexdigest()[:12]}.json"] = content
    return files


def _line(entry: HistoryEntry) -> str:
    fields = {"job-seconds": entry.job_seconds, "row": entry.row}
    if entry.carried_from:
        fields["carried-from"] = entry.carried_from
    return json.dumps(fields, sort_keys=True)


def _parts(lines: Sequence[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for line in lines:
        if part and size + len(line) > PART_BYTES:
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    if part:
        yield part


def decode(content: bytes, name: str) -> HistoryFile:
    data = parse_json(content, name)
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        message = f"The file has format version {version}. Upgrade infx_actions to read it."
        raise InputError.at("schema", name, 1, message)
    # A damaged entry costs only itself: it becomes an empty row, which its reader reports.
    results = data.get("results") if isinstance(data, dict) else None
    head = data | {"results": []} if isinstance(results, list) else data
    remedy = "It is not used. Restore it, or withdraw it."
    check_shape("history", head, name, remedy)
    if in_utc(data["date"]) != data["date"]:
        message = f"The `date` {data['date']} is in no calendar. {remedy}"
        raise InputError.at("schema", name, 1, message)
    origin = Origin(data["date"], data["commit"], data["run-id"] or 0, data["append-only"])
    return HistoryFile(origin, [_entry(each) for each in data["results"]])


def _entry(written: object) -> HistoryEntry:
    if not (isinstance(written, dict) and isinstance(written.get("row"), dict)):
        return HistoryEntry({})
    seconds, carried_from = (whole(written.get(key)) for key in ("job-seconds", "carried-from"))
    return HistoryEntry(written["row"], seconds, carried_from)
