"""A revision's files as git knows them: each with its mode and the id of its content."""

import hashlib
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit, Revision, WorkingTree

PATH_CHARACTER = r"[\w.+@*/-]"
_PLAIN, _EXECUTABLE, _LINK, _SUBMODULE = "100644", "100755", "120000", "160000"
# As in Linux.
_MOST_LINKS = 40
# A larger file of the working tree is data, such as a model, and is known by its size and time.
_HASHED_BYTES = 32 * 1024 * 1024


class TreeEntry(NamedTuple):
    mode: str
    # A blob's id, or a submodule's commit. Empty in a working tree, until it is asked for.
    id: str = ""


class Destination(NamedTuple):
    """Where a path leads."""

    # A file, a submodule or a folder. None if there is no such thing.
    path: str | None
    links: tuple[str, ...] = ()
    leaves_repository: bool = False


class FileTree:
    """A revision's files, by their paths from the repository's root."""

    def __init__(self, revision: Revision, entries: Mapping[str, TreeEntry]) -> None:
        self.revision = revision
        self.entries = dict(entries)
        # Every file below each folder, at any depth. The root is "".
        self.folders: dict[str, list[str]] = defaultdict(list)
        self.by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.entries:
            self.by_name[posixpath.basename(path)].append(path)
            folder = path
            while folder:
                folder = posixpath.dirname(folder)
                self.folders[folder].append(path)
        self.submodules = [p for p, entry in self.entries.items() if entry.mode == _SUBMODULE]

    @cached_property
    def odd_names(self) -> list[str]:
        """Names of files and folders that are more than one word to a reader, longest first."""
        names = {*self.by_name, *map(posixpath.basename, self.folders)}
        odd = (name for name in names if not re.fullmatch(f"{PATH_CHARACTER}*", name))
        return sorted(odd, key=len, reverse=True)

    def state(self, path: str) -> TreeEntry:
        if not self.entries[path].id:
            self.entries[path] = self.entries[path]._replace(id=self._id_on_disk(path))
        return self.entries[path]

    def is_link(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode == _LINK

    def text(self, path: str) -> str:
        """A file's text; empty if it is binary, or too large to be a script."""
        try:
            data = self.revision.read(path) or b""
        except InputError:
            return ""
        return "" if b"\0" in data else data.decode("utf-8-sig", "replace")

    def follow(self, path: str) -> Destination:
        """Walk a path as the kernel would. One inside a submodule ends at the submodule."""
        if path in self.entries and not self.is_link(path):
            return Destination(path)
        reached, ahead, links = "", path.split("/"), list[str]()
        while ahead:
            name = ahead.pop(0)
            if name == ".." and not reached:
                return Destination(None, tuple(links), leaves_repository=True)
            step = posixpath.normpath(posixpath.join(reached, name))
            if step == ".":
                reached = ""
            elif self.is_link(step):
                links.append(step)
                target = self._link_target(step)
                if target.startswith("/") or len(links) > _MOST_LINKS:
                    return Destination(None, tuple(links), target.startswith("/"))
                ahead = [*target.split("/"), *ahead]
            elif step in self.folders:
                reached = step
            elif step in self.submodules or (step in self.entries and not any(ahead)):
                return Destination(step, tuple(links))
            else:
                return Destination(None, tuple(links))
        return Destination(reached, tuple(links))

    def _link_target(self, path: str) -> str:
        if isinstance(self.revision, Commit):
            return os.fsdecode(self.revision.git.run("cat-file", "blob", self.entries[path].id))
        return os.readlink(self._on_disk(path))

    def _on_disk(self, path: str) -> Path:
        assert isinstance(self.revision, WorkingTree)
        return self.revision.root / path

    def _id_on_disk(self, path: str) -> str:
        file = self._on_disk(path)
        if self.entries[path].mode == _SUBMODULE:
            return _submodule_state(file)
        is_data_elsewhere = file.is_file() and self.follow(path).leaves_repository
        if self.is_link(path) and not is_data_elsewhere:
            return _blob_id(os.fsencode(os.readlink(file)))
        if is_data_elsewhere or file.stat().st_size > _HASHED_BYTES:
            return f"{file.stat().st_size} {file.stat().st_mtime_ns}"
        return _blob_id(file.read_bytes())


def read_tree(revision: Revision) -> FileTree:
    """The files of a revision.

    A working tree counts as it would be committed: without what git ignores.
    """
    if isinstance(revision, Commit):
        entries = {}
        for line in revision.git.paths("ls-tree", "-r", "-z", "--full-tree", revision.sha):
            facts, _, path = line.partition("\t")
            mode, _, id = facts.split()
            entries[path] = TreeEntry(mode, id)
        return FileTree(revision, entries)
    assert isinstance(revision, WorkingTree)
    if not (revision.root / ".git").exists():
        return tree_on_disk(revision, revision.files())
    listed = Git(revision.root).paths(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    return tree_on_disk(revision, (path.rstrip("/") for path in listed))


def tree_on_disk(revision: WorkingTree, paths: Iterable[str]) -> FileTree:
    # The `.git` of a clone inside the tree changes whenever somebody looks at that clone.
    kept = sorted(path for path in paths if "/.git/" not in path)
    modes = {path: _mode_on_disk(revision.root / path) for path in kept}
    return FileTree(revision, {path: TreeEntry(mode) for path, mode in modes.items() if mode})


def _mode_on_disk(file: Path) -> str | None:
    if file.is_symlink():
        return _LINK
    if file.is_dir():
        return _SUBMODULE
    if not file.is_file():
        return None
    return _EXECUTABLE if file.stat().st_mode & 0o100 else _PLAIN


def _submodule_state(folder: Path) -> str:
    """Its commit, and whatever was edited since."""
    if not (folder / ".git").exists():
        return "not checked out"
    git = Git(folder)
    commit = git.find_commit("HEAD") or git.empty_tree()
    edits = git.run("diff", "--no-ext-diff", "--binary", commit)
    return f"{commit} {_blob_id(edits)}" if edits else commit


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
