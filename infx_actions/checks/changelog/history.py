"""What git remembers of the changelog. It tells a repair what damaged text cannot."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from infx_actions.core.change import Change
from infx_actions.core.git import Git

_MOST_VERSIONS = 20
_OPERATIONS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Sides(NamedTuple):
    """The three versions of the file that go into a merge."""

    ancestor: bytes
    ours: bytes
    theirs: bytes


class Version(NamedTuple):
    """The file in a commit of the branch, and where that commit left main."""

    fork: bytes
    own: bytes


class History(NamedTuple):
    # The file at main's tip, which may be ahead of the change's base.
    main: bytes = b""
    # The merge at which git has stopped, if it did for this file.
    stopped: Sides | None = None
    # Newest first. They are read only if the file is damaged.
    versions: Callable[[], list[Version]] = list


def read_history(change: Change, path: str) -> History:
    git = change.git
    main = git.find_commit(change.base_ref)
    if not (main and git.find_commit("HEAD")):
        return History()

    def content(commit: str | None) -> bytes:
        return (commit and git.read_file(commit, path)) or b""

    @cache
    def versions() -> list[Version]:
        commits = _branch_commits(git, main, path)
        return [Version(content(git.find_merge_base(main, c)), content(c)) for c in commits]

    return History(content(main), _stopped_merge(git, path), versions)


def _branch_commits(git: Git, main: str, path: str) -> list[str]:
    tips = [ref for ref in ("HEAD", *_OPERATIONS) if git.find_commit(ref)]
    if branch := git.current_branch():
        # After a rebase, only the reflog has the commits as they were written.
        reflog = ("rev-list", "--walk-reflogs", f"-{_MOST_VERSIONS}", f"refs/heads/{branch}", "--")
        tips += git.attempt(*reflog).stdout.decode().split()
    listed = ("rev-list", f"-{_MOST_VERSIONS}", "--full-history", "--date-order", *tips, f"^{main}")
    return git.text(*listed, "--", path).split()


def _stopped_merge(git: Git, path: str) -> Sides | None:
    stages = _stages(git, "--unmerged", path)
    if not stages and _is_mid_operation(git):
        # `git add` keeps the stages aside, and they outlive the merge that they are from.
        resolved = _stages(git, "--resolve-undo", path)
        if resolved.get(2) == git.read_file("HEAD", path):
            stages = resolved
    if 2 not in stages or 3 not in stages:
        return None
    return Sides(stages.get(1, b""), stages[2], stages[3])


def _is_mid_operation(git: Git) -> bool:
    # REBASE_HEAD may outlive its rebase; these files and folders do not.
    names = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply")
    return any((git.root / git.text("rev-parse", "--git-path", name)).exists() for name in names)


def _stages(git: Git, which: str, path: str) -> dict[int, bytes]:
    listed = re.findall(r"(?m)^\d+ (\w+) ([123])\t", git.text("ls-files", which, "--", path))
    return {int(stage): git.run("cat-file", "blob", blob) for blob, stage in listed}
