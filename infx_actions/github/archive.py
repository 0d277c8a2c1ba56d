"""Reading an untrusted zip archive. Only `unpack` makes paths of its names."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from infx_actions.core.errors import InfxError

ARCHIVE_BYTES = 64 * 1024 * 1024
UNPACKED_BYTES = 64 * 1024 * 1024
MOST_MEMBERS = 10_000
# Python inflates the other methods without a bound.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


class BadArchive(InfxError):
    """An archive that cannot be used. The message is a phrase that follows its name."""


def json_members(data: bytes, most: int = UNPACKED_BYTES) -> dict[str, bytes]:
    """The archive's JSON files by name, which may hold `most` bytes together."""
    # Opening an archive reads its whole directory, so its entries are counted by their signature.
    if data.count(b"PK\x01\x02") > MOST_MEMBERS:
        raise BadArchive(f"holds more than the limit of {MOST_MEMBERS:,} files")
    with _opened(data) as archive:
        members = _checked(archive.infolist(), most)
        return {member.filename: _read(archive, member) for member in members}


def unpack(data: bytes, folder: Path, most: int) -> None:
    """Write the archive's files, of `most` bytes together. zipfile makes no links."""
    with _opened(data) as archive:
        members = archive.infolist()
        _require_usual_methods(members)
        if sum(member.file_size for member in members) > most:
            raise BadArchive("does not fit on this machine's disk")
        archive.extractall(folder)


@contextmanager
def _opened(data: bytes) -> Iterator[zipfile.ZipFile]:
    """Open an archive. Damage raises `BadArchive`, also if it shows only during a read."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if any(_ESCAPES.search(name) for name in archive.namelist()):
                raise BadArchive("holds a path that leads outside its folder")
            yield archive
    except _DAMAGE:
        raise BadArchive("is no readable zip archive") from None


def _checked(members: list[zipfile.ZipInfo], most: int) -> list[zipfile.ZipInfo]:
    wanted = [member for member in members if member.filename.lower().endswith(".json")]
    if len({member.filename for member in wanted}) < len(wanted):
        raise BadArchive("holds two files of one name")
    _require_usual_methods(wanted)
    if sum(member.file_size for member in wanted) > most:
        raise BadArchive(f"unpacks past the limit of {UNPACKED_BYTES // 2**20} MiB for a run")
    return wanted


def _require_usual_methods(members: list[zipfile.ZipInfo]) -> None:
    if any(member.compress_type not in _METHODS for member in members):
        raise BadArchive("is compressed by a method that GitHub does not use")


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # With a size, reading stops there even if the header lied; the checksum then fails.
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
