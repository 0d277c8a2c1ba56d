"""The versions that are measured, each as a folder that nobody edits meanwhile."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.github.change import with_token
from infx_actions.github.runner import Runner
from infx_actions.sweeps.local.snapshot import checkout_files, copy_files

_SUBMODULE_MODE = "160000"


@dataclass(frozen=True, slots=True, eq=False)
class MeasuredVersion:
    """The change, or its base."""

    # For people.
    name: str
    root: Path
    project: Project
    # Empty for the change, whose commit the run knows.
    base_commit: str = ""


def copy_of_working_tree(
    root: Path, project: Project, output: Path, target: Path
) -> MeasuredVersion:
    """The change as it is now, so that a later edit does not enter half of its measurements."""
    copy_files(root, checkout_files(root, output), target)
    return MeasuredVersion("the change", target, project)


def project_at(root: Path, ref: str) -> Project:
    git = Git(root)
    return open_project(Commit(git, git.commit(ref), ref))


def copy_of_commit(project: Project, target: Path) -> MeasuredVersion:
    """A commit's files, with its submodules'. The checkout and its index are not touched."""
    commit = project.revision
    assert isinstance(commit, Commit)
    _write_files(commit.git, commit.sha, target)
    _mend_links(target, commit.git.root)
    return MeasuredVersion(commit.name, target, project, commit.sha)


def fetch_commit(git: Git, sha: str) -> None:
    """Fetch a commit in Actions, whose checkout is shallow. Elsewhere the user fetches."""
    if sha and Runner.from_environment().active and not git.find_commit(sha):
        depth = ["--depth=1"] if git.is_shallow() else []
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *depth, "origin")
        git.attempt(*fetch, "--", sha, env=with_token(os.environ))


def _write_files(git: Git, sha: str, target: Path) -> None:
    # Unlike `git archive`, this keeps what is marked `export-ignore`, as a checkout does.
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        own_index = os.environ | {"GIT_INDEX_FILE": f"{scratch}/index"}
        options = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
        for step in (("read-tree", sha), ("checkout-index", "--all", f"--prefix={target}/")):
            done = git.attempt(*options, *step, env=own_index)
            if done.returncode:
                detail = done.stderr.decode(errors="replace").strip()
                raise OutsideError(f"The files of {sha[:12]} cannot be written out: {detail}")
    for path, pinned in _submodules(git, sha):
        # One that is not checked out is empty for the change as well.
        if (git.root / path / ".git").exists():
            inner = Git(git.root / path)
            fetch_commit(inner, pinned)
            if not inner.find_commit(pinned):
                raise OutsideError(
                    f"The submodule `{path}` lacks {pinned[:12]}, which {sha[:12]} pins. Run "
                    f"`git -C {path} fetch origin {pinned}`."
                )
            _write_files(inner, pinned, target / path)


def _submodules(git: Git, sha: str) -> Iterator[tuple[str, str]]:
    for entry in git.paths("ls-tree", "-r", "-z", "--full-tree", sha):
        described, _, path = entry.partition("\t")
        mode, _, pinned = described.split()
        if mode == _SUBMODULE_MODE:
            yield path, pinned


def _mend_links(copy: Path, root: Path) -> None:
    """A relative link that leaves the repository must lead where it does from the checkout."""
    for link in [path for path in copy.rglob("*") if path.is_symlink()]:
        leads_to = os.path.normpath(link.parent.relative_to(copy) / link.readlink())
        if leads_to.split(os.sep)[0] == os.pardir:
            link.unlink()
            link.symlink_to(os.path.normpath(root / leads_to))
