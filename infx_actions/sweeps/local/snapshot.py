"""A copy of the working tree for jobs to run in, so that the checkout stays clean and editable."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.sweeps.local.folder import RECORD_FILE, is_run_file

# Each would lead a launcher's git back to the checkout.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def checkout_files(root: Path, output: Path) -> list[str]:
    """What a fresh checkout would have once all is committed, and all of any clone inside it.

    Of the run's `output` folder, only the user's own files that git tracks.
    """
    tracked: Sequence[str] = ()
    if (root / ".git").exists():
        git = Git(root)
        tracked = git.paths("ls-files", "-z", "--recurse-submodules")
        listed = [*tracked, *git.paths("ls-files", "-z", "--others", "--exclude-standard")]
    else:
        listed = [name for name in os.listdir(root) if name != ".venv"]
    files = {file for path in listed for file in _files_at(root / path, output)}
    in_output = (file for path in tracked if (file := root / path).is_relative_to(output))
    own = (file for file in in_output if not is_run_file(file, output))
    files.update(file for file in own if file.is_symlink() or file.is_file())
    return sorted(file.relative_to(root).as_posix() for file in files)


def _files_at(path: Path, output: Path) -> Iterator[Path]:
    # A `.git` that is no folder points to a repository elsewhere, which a job must not change.
    is_folder = path.is_dir() and not path.is_symlink()
    if path.is_relative_to(output) or (path.name == ".git" and not is_folder):
        return
    # Another run's results are no input, and its jobs may be making and deleting files just now.
    if is_folder and not all((path / name).exists() for name in (RECORD_FILE, "plan.json")):
        for inside in path.iterdir():
            yield from _files_at(inside, output)
    elif path.is_symlink() or path.is_file():
        yield path


def copy_files(source: Path, paths: Sequence[str], target: Path) -> None:
    """Copy every file, however large: a job could write through a link."""
    copied = {place for path in paths for place in (Path(path), *Path(path).parents)}
    for path in paths:
        file, copy = source / path, target / path
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file.is_symlink():
                copy.symlink_to(_link_target(file, source, copied))
            else:
                shutil.copy2(file, copy)
        except OSError as error:
            raise OutsideError(
                f"Cannot copy `{path}` to {target}: {error.strerror}. If it is large or no job "
                "needs it, let git ignore it."
            ) from None


def _link_target(link: Path, root: Path, copied: set[Path]) -> Path:
    """A link to something that is copied leads to the copy. Any other leads where it did."""
    written = link.readlink()
    leads_to, resolved = Path(os.path.normpath(link.parent / written)), Path(os.path.realpath(link))
    from_root = os.path.normpath(link.parent.relative_to(root) / written)
    if not from_root.startswith(("/", "../")) and from_root != "..":
        return written
    for place, top in ((leads_to, root), (resolved, root.resolve())):
        if place.is_relative_to(top) and place.relative_to(top) in copied:
            return Path(os.path.relpath(root / place.relative_to(top), link.parent))
    return leads_to


def confined_to(copy: Path, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The environment of a job that runs in `folder` of a copy, with no way back to the checkout.

    The copy often stands inside the checkout, where `git reset --hard` would find its repository.
    """
    kept = {name: value for name, value in environment.items() if name not in _GIT_PLACES}
    if "INFERENCEX_REPOSITORY_ROOT" in kept:
        kept["INFERENCEX_REPOSITORY_ROOT"] = str(copy)
    return kept | {
        "GITHUB_WORKSPACE": str(copy),
        "GIT_CEILING_DIRECTORIES": str(copy.parent),
        "PWD": str(folder),
        "OLDPWD": str(folder),
    }
