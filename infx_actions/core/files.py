"""Reading files within limits, and writing them whole or not at all."""

import io
import json
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from infx_actions.core import limits
from infx_actions.core.errors import InputError, OutsideError

_NOT_JSON = "The file is not valid JSON: {}. Produce it again; it may be cut short."
_NOT_A_JSON_LINE = "The line is not valid JSON: {}. Write one whole object on each line."


def too_large(name: str, most: int = limits.FILE_BYTES) -> InputError:
    message = f"The file is larger than the limit of {most // 2**20} MiB. Split or shorten it."
    return InputError.at("limit", name, 1, message)


def read_bytes(path: Path, name: str = "", most: int = limits.FILE_BYTES) -> bytes:
    """The file's bytes. `name` is how messages call it."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # Pipes and devices report no size; read one byte past the limit to learn it.
            data = b"" if size > most else file.read(size + 1 if size else most + 1)
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}. Check its path and permissions."
        raise InputError.at("unreadable", name, 1, message) from None
    if max(size, len(data)) > most:
        raise too_large(name, most)
    return data


def decode(data: bytes, name: str) -> str:
    """Text with LF line ends and no byte order mark, from UTF-8, UTF-16 or UTF-32."""
    try:
        return _text(data, "strict")
    except UnicodeDecodeError as error:
        message = f"Byte 0x{error.object[error.start]:02X} is not UTF-8. Save the file as UTF-8."
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError.at("encoding", name, line, message) from None


def decode_leniently(data: bytes) -> str:
    """The text that `decode` gives, with U+FFFD in place of each byte that it would refuse."""
    return _text(data, "replace")


def _text(data: bytes, errors: str) -> str:
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()


def parse_json(data: bytes, name: str) -> Any:
    """Any JSON value. NaN and Infinity are read as floats, for the caller to judge."""
    return _json_value(decode(data, name), name, _NOT_JSON)


def json_lines(
    text: str, name: str, on_fault: Callable[[InputError], None]
) -> Iterator[tuple[int, Any]]:
    """The value of each line that is not blank, after the line's number."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, _json_value(line, name, _NOT_A_JSON_LINE, number - 1)
            except InputError as error:
                on_fault(error)


def _json_value(text: str, name: str, message: str, lines_before: int = 0) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, cause = error.lineno, error.msg
    except (RecursionError, ValueError):
        line, cause = 1, "it nests too deeply or holds a number too long to read"
    raise InputError.at("json-syntax", name, lines_before + line, message.format(cause))


def read_json(path: Path, name: str = "", most: int = limits.FILE_BYTES) -> Any:
    return parse_json(read_bytes(path, name, most), name or str(path))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step, keeping its mode and any link that leads to it."""
    target = path.resolve()
    draft = target.with_name(f".infx-{os.urandom(8).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Check the folder and its free space."
        raise OutsideError(message) from None


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())
