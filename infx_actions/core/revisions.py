"""One way to read a repository's files, be they committed or in the working tree."""

import os
import posixpath
from abc import ABC, abstractmethod
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from infx_actions.core.files import read_bytes

if TYPE_CHECKING:
    from infx_actions.core.git import Git


class Revision(ABC):
    """A repository's files, at a commit or in the working tree.

    Paths are relative to the repository's root and use `/`.
    """

    name: str

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""

    @abstractmethod
    def files(self, folder: str = "") -> list[str]:
        """Every file below a folder, sorted."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """The files directly in a folder, by name, sorted."""

    @abstractmethod
    def top_folders(self) -> list[str]:
        """The folders in the repository's root, sorted."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Whether there is a file or folder at this path."""

    @abstractmethod
    def changed_since(self, base: "Commit") -> set[str]:
        """The files added, edited or removed since `base`."""

    def matching(self, pattern: str) -> list[str]:
        """The files that match a path whose last part may hold wildcards."""
        folder = posixpath.dirname(pattern)
        beside = (posixpath.join(folder, name) for name in self.names(folder))
        return [path for path in beside if fnmatchcase(path, pattern)]


class WorkingTree(Revision):
    name = "the working tree"

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, path: str) -> bytes | None:
        file = self.root / path
        return read_bytes(file, path) if os.path.isfile(file) else None

    def files(self, folder: str = "") -> list[str]:
        found = []
        for parent, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if name not in (".git", ".venv")]
            prefix = Path(os.path.relpath(parent, self.root))
            found += [(prefix / name).as_posix() for name in names]
        return sorted(found)

    def names(self, folder: str) -> list[str]:
        return sorted(next(os.walk(self.root / folder), ("", [], []))[2])

    def top_folders(self) -> list[str]:
        return sorted(next(os.walk(self.root), ("", [], []))[1])

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root / path)

    def changed_since(self, base: "Commit") -> set[str]:
        edited = ("diff", "--name-only", "-z", "--no-renames", "--no-relative", base.sha, "--")
        untracked = ("ls-files", "-z", "--others", "--exclude-standard")
        return {*base.git.paths(*edited), *base.git.paths(*untracked)}


class Commit(Revision):
    def __init__(self, git: "Git", sha: str, name: str = "") -> None:
        self.git = git
        self.sha = sha
        self.name = name or sha[:12]
        self._files: list[str] | None = None

    def read(self, path: str) -> bytes | None:
        return self.git.read_file(self.sha, path)

    def files(self, folder: str = "") -> list[str]:
        if self._files is None:
            listing = ("ls-tree", "-r", "-z", "--name-only", "--full-tree", self.sha)
            self._files = sorted(self.git.paths(*listing))
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        return [path for path in self._files if path.startswith(prefix)]

    # Planning needs only these, which spare it a listing of the whole tree.
    def names(self, folder: str) -> list[str]:
        entries = self.git.read_folder(self.sha, folder)
        return sorted(name for name, is_folder in entries.items() if not is_folder)

    def top_folders(self) -> list[str]:
        entries = self.git.read_folder(self.sha, "")
        return sorted(name for name, is_folder in entries.items() if is_folder)

    def exists(self, path: str) -> bool:
        folder, _, name = posixpath.normpath(path).rpartition("/")
        return name in self.git.read_folder(self.sha, folder)

    def changed_since(self, base: "Commit") -> set[str]:
        return set(self.git.paths("diff-tree", "-r", "-z", "--name-only", base.sha, self.sha))
