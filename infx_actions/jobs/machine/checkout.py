"""The commit that a job's files come from."""

from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit, Revision, WorkingTree


class MeasuredCommit(NamedTuple):
    # Empty outside a repository, and before its first commit.
    sha: str = ""
    # Whether a file was changed, added or deleted since.
    dirty: bool | None = None


def measured_commit(revision: Revision, output: Path | None = None) -> MeasuredCommit:
    """A commit itself, or that of a working tree, which results in `output` do not make dirty."""
    if isinstance(revision, Commit):
        return MeasuredCommit(revision.sha, dirty=False)
    if not isinstance(revision, WorkingTree):
        return MeasuredCommit()
    root = revision.root
    git = Git(root)
    try:
        if not (sha := git.find_commit("HEAD")):
            return MeasuredCommit()
        edited = git.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        added = git.paths("ls-files", "-z", "--others", "--exclude-standard")
    except OutsideError:
        return MeasuredCommit()
    is_added = any(not (output and (root / path).is_relative_to(output)) for path in added)
    return MeasuredCommit(sha, bool(edited) or is_added)
