"""A copy of the working tree for jobs to run in, so that the checkout stays clean and editable."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from infx_actions.core.git import Git
from infx_actions.core.revisions import WorkingTree

# A larger file is data, such as a model, and is linked.
COPIED_BYTES = 32 * 1024 * 1024


def checkout_files(root: Path, output: Path) -> list[str]:
    """What a fresh checkout would have once all is committed: no file that git ignores."""
    if (root / ".git").exists():
        git = Git(root)
        tracked = git.paths("ls-files", "-z", "--recurse-submodules")
        paths = [*tracked, *git.paths("ls-files", "-z", "--others", "--exclude-standard")]
    else:
        paths = WorkingTree(root).files()
    present = (path for path in dict.fromkeys(paths) if os.path.lexists(root / path))
    return sorted(path for path in present if not (root / path).is_relative_to(output))


def copy_files(source: Path, paths: Iterable[str], target: Path) -> None:
    for path in paths:
        file, copy = source / path, target / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():
            copy.symlink_to(_link_target(file, source))
        elif file.is_file() and file.stat().st_size <= COPIED_BYTES:
            shutil.copy2(file, copy)
        else:
            copy.symlink_to(file.resolve())


def _link_target(link: Path, root: Path) -> Path:
    """A relative link that leaves the tree would dangle in the copy."""
    written = link.readlink()
    leads_to = Path(os.path.normpath(link.parent / written))
    return written if leads_to.is_relative_to(root) else leads_to
