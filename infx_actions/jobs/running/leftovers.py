"""Files that the runner's user cannot delete. One is enough to fail every later checkout."""

import os
import pwd
import stat
from collections.abc import Iterator
from pathlib import Path

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing


def leftover_findings(workspace: Path) -> list[Finding]:
    return [
        Finding(
            "undeletable-files",
            "error",
            "",
            0,
            f"The runner's user cannot delete {what} in `{folder}`, which belongs to "
            f"`{_owner(folder)}`. The next checkout on this runner will fail. Remove it as that "
            "user, and make the launcher write elsewhere or clean up when it is cancelled.",
        )
        for folder, what in _blocked(workspace)
    ]


def _blocked(workspace: Path) -> Iterator[tuple[Path, str]]:
    """The topmost folders that hold something undeletable. Links are not followed."""
    waiting = [workspace]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
            stuck = _stuck(folder, entries)
        except FileNotFoundError:
            continue
        except OSError:
            yield folder, "or even list the files"
            continue
        if stuck:
            yield folder, listing((f"`{entry.name}`" for entry in stuck), 20)
        else:
            waiting += [Path(e.path) for e in entries if e.is_dir(follow_symlinks=False)]


def _stuck(folder: Path, entries: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    if not os.access(folder, os.W_OK | os.X_OK):
        return entries
    status, user = folder.stat(), os.getuid()
    if status.st_mode & stat.S_ISVTX and user not in (0, status.st_uid):
        return [entry for entry in entries if entry.stat(follow_symlinks=False).st_uid != user]
    return []


def _owner(path: Path) -> str:
    try:
        owner = path.lstat().st_uid
    except OSError:
        return "an unknown user"
    try:
        return pwd.getpwuid(owner).pw_name
    except KeyError:
        return f"user {owner}"
