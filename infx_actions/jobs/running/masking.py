"""Keeping the values of secrets out of a job's files. GitHub masks its output, but no artifact."""

import base64
import bz2
import contextlib
import gzip
import json
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, quote_plus

# A shorter value is found in every file, and in the numbers of a result.
SHORTEST_SECRET = 4
# For parts of a secret, such as one of its lines, which may be as plain as `true`.
_SHORTEST_PART = 8
_CHUNK_BYTES = 1 << 20
_ZIP = b"PK\x03\x04"
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes], str], Any]] = {
    b"\x1f\x8b\x08": lambda file, mode: gzip.GzipFile("", mode, compresslevel=1, fileobj=file),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\x00": lzma.open,
}
# An archive can hold itself.
_DEEPEST_ARCHIVE = 4
_DAMAGED = (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class SecretMask:
    """Writes `*` over each byte of a secret. Lengths stay, so a tar archive is still whole."""

    def __init__(self, values: Iterable[str]) -> None:
        forms = {form for value in values for form in _forms(value.strip())}
        self._forms = sorted(forms, key=len, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._forms)

    def text(self, text: str) -> str:
        return os.fsdecode(self._masked(os.fsencode(text)))

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file without the secrets, also those in an archive. `target` may be `source`."""
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".infx-{os.urandom(8).hex()}.tmp")
        try:
            with source.open("rb") as reading, draft.open("xb") as writing:
                self._copy(reading, writing, _DEEPEST_ARCHIVE)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _copy(self, source: IO[bytes], target: IO[bytes], depth: int) -> None:
        start = source.read(10)
        source.seek(0)
        opener = next((o for magic, o in _COMPRESSIONS.items() if start.startswith(magic)), None)
        if depth and opener:
            with opener(source, "rb") as packed, opener(target, "wb") as repacked:
                self._repack(packed, repacked, depth)
        elif depth and start.startswith(_ZIP):
            with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
                self._repack_zip(source, new, depth)
        else:
            self._copy_plain(source, target)

    def _repack_zip(self, source: IO[bytes], new: zipfile.ZipFile, depth: int) -> None:
        with contextlib.suppress(*_DAMAGED), zipfile.ZipFile(source) as old:
            for name in old.namelist():
                with old.open(name) as packed, new.open(name, "w", force_zip64=True) as repacked:
                    self._repack(packed, repacked, depth)

    def _repack(self, packed: IO[bytes], repacked: IO[bytes], depth: int) -> None:
        """Of a damaged archive, only what could be read and searched is kept."""
        with tempfile.TemporaryFile() as unpacked, tempfile.TemporaryFile() as masked:
            with contextlib.suppress(*_DAMAGED):
                shutil.copyfileobj(packed, unpacked)
            unpacked.seek(0)
            self._copy(unpacked, masked, depth - 1)
            masked.seek(0)
            shutil.copyfileobj(masked, repacked)

    def _copy_plain(self, source: IO[bytes], target: IO[bytes]) -> None:
        # A secret may stand across two chunks, so the end of each waits for the next.
        overlap, held = max(map(len, self._forms), default=1), b""
        while chunk := source.read(_CHUNK_BYTES):
            data = self._masked(held + chunk)
            target.write(data[:-overlap])
            held = data[-overlap:]
        target.write(held)

    def _masked(self, data: bytes) -> bytes:
        for form in self._forms:
            data = data.replace(form, b"*" * len(form))
        return data


def _forms(value: str) -> Iterator[bytes]:
    """The value as programs print it: plain, in JSON, in a URL, under `set -x`, or in base64."""
    if len(value) < SHORTEST_SECRET:
        return
    data = os.fsencode(value)
    escaped = (json.dumps(value)[1:-1], repr(value)[1:-1], value.replace("'", "'\\''"))
    quoted = (quote(data), quote(data, safe=""), quote_plus(data))
    yield from map(os.fsencode, (value, *escaped, *quoted))
    parts = [line.strip() for line in data.splitlines()]
    # In base64 the characters at both ends also depend on what stands around the value.
    for skipped in range(3):
        rest = data[skipped:]
        parts.append(base64.b64encode(rest[: len(rest) // 3 * 3]))
    yield from (part for part in parts if len(part) >= _SHORTEST_PART)
