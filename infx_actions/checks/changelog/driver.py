"""The git side of the merge driver: installing it, and telling which side is main."""

import shlex
import sys
from pathlib import Path

from infx_actions.checks.changelog.merge import entries_on
from infx_actions.core.errors import InfxError
from infx_actions.core.files import read_bytes, write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit, WorkingTree

DRIVER = "infx-changelog"


def attributes_line(project: Project) -> str:
    """The line of git's attributes that gives the changelog its merge driver.

    With no folder in it the pattern also follows the project into a subfolder.
    """
    return f"{Path(project.layout.changelog).name.replace(' ', '[[:space:]]')} merge={DRIVER}"


def install(git: Git, project: Project) -> None:
    """Install the merge driver in this clone.

    For this clone alone: git never takes a driver's command from a repository's files.
    """
    # -P keeps the checkout, which may be a stranger's branch, off the import path.
    command = f"{shlex.quote(sys.executable)} -P -m infx_actions.changelog merge-driver %O %A %B"
    # If the driver cannot start, git would keep our side alone, with no marker to show the loss.
    command = (
        f"ours=$(git hash-object %A); {command} && exit 0; "
        'test "$ours" != "$(git hash-object %A)" || '
        "git merge-file -L ours -L base -L theirs %A %O %B; exit 1"
    )
    git.run("config", "--local", f"merge.{DRIVER}.name", "Merge the changelog by entry")
    git.run("config", "--local", f"merge.{DRIVER}.driver", command)
    # Here the attribute holds on every branch, even those older than any .gitattributes.
    path = git.root / git.text("rev-parse", "--git-path", "info/attributes")
    lines = read_bytes(path).splitlines() if path.exists() else []
    if (line := attributes_line(project).encode()) not in lines:
        write_bytes(path, b"\n".join([*lines, line, b""]))


def ours_is_main(git: Git, ancestor: bytes, ours: bytes, theirs: bytes, merging: bool) -> bool:
    """Whether `ours` is the main branch's side of a merge.

    By whose new entries are on the main branch; failing that, by what git is doing.
    """
    try:
        branches = git.main_branches(open_project(WorkingTree(git.root)).layout.main_branch)
        for name in branches:
            project = open_project(Commit(git, git.commit(name)))
            tip = project.read(project.layout.changelog) or b""
            here, there = (entries_on(tip, ancestor, side, name) for side in (ours, theirs))
            if here != there:
                return here > there
        on_main = git.current_branch() in branches
    except InfxError:
        on_main = False
    # A rebase or cherry-pick puts their commit on top of ours; a merge brings main in.
    return on_main or not merging
