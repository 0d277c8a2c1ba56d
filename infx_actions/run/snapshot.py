"""A copy of the working tree for jobs to run in, so that the checkout stays clean and editable."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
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


def content_digest(root: Path, paths: Iterable[str], counts: Callable[[str], bool]) -> str:
    """Changes with any file that `counts`. A linked one is known by its size and time."""
    digest = hashlib.sha256()
    for path in filter(counts, paths):
        file = root / path
        if not file.is_symlink():
            state = hashlib.sha256(file.read_bytes()).hexdigest()
        elif file.is_file() and not file.resolve().is_relative_to(root):
            state = f"{file.stat().st_size} {file.stat().st_mtime_ns}"
        else:
            state = str(file.readlink())
        digest.update(os.fsencode(f"{path}\0{state}\0"))
    return digest.hexdigest()
