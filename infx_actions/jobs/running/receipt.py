"""A job's receipt: an artifact whose name says which other artifacts the job left.

Without one, a log that somebody deleted looks like a log that the job never wrote. The name says it
all, so reading a receipt costs no download.
"""

from collections.abc import Iterable
from pathlib import Path

from infx_actions.core.files import write_bytes
from infx_actions.jobs.running.uploads import Upload
from infx_actions.planning.rows import digest


def receipt_prefix(job_id: str, attempt: int) -> str:
    return f"receipt_{job_id}_{attempt}_"


def receipt_name(job_id: str, attempt: int, artifacts: Iterable[str]) -> str:
    return receipt_prefix(job_id, attempt) + digest(sorted(artifacts))[:12]


def write_receipt(job_id: str, attempt: int, uploads: Iterable[Upload], staging: Path) -> Upload:
    """The receipt for those of the uploads that have a file, since no other becomes an artifact."""
    names = [upload.name for upload in uploads if any(map(_is_shown, upload.files(Path("/"))))]
    file = staging / "artifacts.txt"
    write_bytes(file, "".join(f"{name}\n" for name in names).encode())
    return Upload("receipt", receipt_name(job_id, attempt, names), [str(file)])


def _is_shown(path: Path) -> bool:
    """upload-artifact leaves hidden files out."""
    return not any(part.startswith(".") for part in path.parts)
