"""The end of a program's log, for a message that says why it failed."""

from pathlib import Path

from infx_actions.core.text import shorten

_LINES = 20
_BYTES = 16 * 1024


def last_lines(log: Path, start: int = 0) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _BYTES, start))
        lines = file.read().decode(errors="replace").splitlines()
    shown = [f"  | {shorten(line, 300)}" for line in lines if line.strip()]
    return "\n".join(shown[-_LINES:]) or "  (It wrote nothing.)"
