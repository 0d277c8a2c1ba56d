"""A change: its head, and the commit at which it left the branch that it is for."""

from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.git import Git
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit, Revision, WorkingTree
from infx_actions.core.settings import Settings

# Stands for the head in a plan of the working tree, and for the base of a first commit.
WORKING_TREE = "WORKING-TREE"
NOTHING = "EMPTY-TREE"


class Change(NamedTuple):
    git: Git
    base_commit: Commit
    base: Project
    head: Project
    # As they were given, or chosen.
    base_ref: str
    head_ref: str
    # No base was given, so the head's settings chose it.
    base_is_default: bool = False

    def changed_files(self) -> set[str]:
        return self.head.revision.changed_since(self.base_commit)


def open_change(
    root: Path, base_ref: str | None, head_ref: str | None, settings: Settings | None = None
) -> Change:
    """The change between two refs of the repository at `root`.

    Each side is read by its own settings, unless `settings` are given for both.
    """
    git = Git(root)
    revision: Revision = (
        Commit(git, git.commit(head_ref), head_ref) if head_ref else WorkingTree(root)
    )
    head = open_project(revision, settings)
    base_is_default = not base_ref
    base_ref = base_ref or _default_base(git, head.layout.main_branch, head_ref)
    if base_ref == NOTHING:
        sha = git.empty_tree()
    else:
        # In the middle of a merge the working tree already holds the other side's commits.
        merging = None if head_ref else git.find_commit("MERGE_HEAD")
        found = merging and git.find_merge_base(git.commit(base_ref), "HEAD", merging)
        sha = found or git.merge_base(base_ref, head_ref or "HEAD")
    commit = Commit(git, sha, f"the merge base {sha[:12]}")
    try:
        base = open_project(commit, settings)
    except InputError:
        # The change may be the very repair of the base's settings.
        base = open_project(commit, head.settings)
    return Change(git, commit, base, head, base_ref, head_ref or WORKING_TREE, base_is_default)


def last_commit_instead(change: Change) -> Change | None:
    """The head's last commit as the change, if the head is its base and has no edits to show."""
    head = change.head_ref if change.head_ref != WORKING_TREE else None
    if change.git.find_commit(head or "HEAD") != change.base_commit.sha:
        return None
    if any(path.endswith((".yaml", ".yml")) for path in change.changed_files()):
        return None
    parent = f"{head or 'HEAD'}~1"
    is_first = not (change.git.find_commit(parent) or change.git.is_shallow())
    return open_change(change.git.root, NOTHING if is_first else parent, head)


def _default_base(git: Git, configured: str, head_ref: str | None) -> str:
    if not (head_ref or git.find_commit("HEAD")):
        return NOTHING
    copies, own = git.main_branches(configured), head_ref or git.current_branch()
    copies = [name for name in copies if name != own] or copies
    if len(copies) > 1:
        # Any copy may be stale, and a stale one would count others' entries as ours.
        tips = git.text("merge-base", "--independent", *copies).split()
        copies = [name for name in copies if git.commit(name) in tips]
    if copies:
        return copies[0]
    if head_ref or configured or git.text("remote"):
        name = configured or "main"
        raise OutsideError(
            f"This clone has no branch `{name}` to compare with. Give --base-ref, or run "
            f"`git fetch origin {name}:refs/remotes/origin/{name}`."
        )
    return "HEAD"
