"""Running git so that the user's settings cannot change what we read."""

import os
import re
import subprocess
import weakref
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from infx_actions.core import limits
from infx_actions.core.errors import OutsideError
from infx_actions.core.files import too_large

_GIT = ("git", "--no-pager", "--literal-pathspecs", "-c", "color.ui=false")


class _Object(NamedTuple):
    kind: bytes
    content: bytes
    # The length of an object id in this repository.
    id_bytes: int


def _is_plain(path: str) -> bool:
    return not (any(mark in path for mark in "\n\r\0") or {"", ".", ".."} & set(path.split("/")))


class Git:
    """The repository whose working tree is `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def attempt(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [*_GIT, *arguments],
                cwd=self.root,
                env=env,
                input=stdin,
                capture_output=True,
                check=False,
            )
        except FileNotFoundError:
            raise OutsideError("git is not installed. Install it and try again.") from None

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            detail = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise OutsideError(f"git {arguments[0]} failed in {self.root}: {detail}")
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).strip()

    def paths(self, *arguments: str) -> list[str]:
        """The paths that a git command prints when it is given `-z`."""
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]

    def find_commit(self, ref: str) -> str | None:
        done = self.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if done.returncode == 0:
            return done.stdout.decode().strip()
        if done.returncode != 1:
            # This may be "no repository here", which must not read as "no such ref".
            self.run("rev-parse", "--git-dir")
        return None

    def commit(self, ref: str) -> str:
        if found := self.find_commit(ref):
            return found
        remote, _, name = ref.partition("/")
        fetches = ["git fetch --unshallow origin"] if self.is_shallow() else []
        if name and remote in ("origin", *self.text("remote").split()):
            fetches.append(f"git fetch {remote} {name}:refs/remotes/{ref}")
        elif re.fullmatch("[0-9a-f]{40,}", ref):
            fetches.append(f"git fetch origin {ref}")
        else:
            # Without a destination the fetch would leave the name as unknown as before.
            fetches.append(f"git fetch origin {ref}:{ref}")
        if re.search(r"[~^]|\.\.|@\{", ref):
            fetches.pop()
        advice = f", or run `{' && '.join(fetches)}`" if fetches else ""
        raise OutsideError(f"`{ref}` is no commit of this clone. Check it{advice}.")

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def find_merge_base(self, first: str, *others: str) -> str | None:
        return (
            self.attempt("merge-base", "--end-of-options", first, *others).stdout.decode().strip()
            or None
        )

    def merge_base(self, first: str, second: str) -> str:
        """The commit at which two refs parted."""
        if found := self.find_merge_base(first, second):
            return found
        for ref in (first, second):
            self.commit(ref)
        remedy = (
            "This clone is shallow: run `git fetch --unshallow origin`, or check out with "
            "`fetch-depth: 0`."
            if self.is_shallow()
            else "Give --base-ref the branch that this change will be merged into."
        )
        raise OutsideError(f"`{first}` and `{second}` share no history here. {remedy}")

    def main_branches(self, configured: str = "") -> list[str]:
        """This clone's copies of the branch that changes are merged into, remote ones first."""
        refs = self.text("for-each-ref", "--format=%(refname)%09%(symref)").splitlines()
        targets = dict(line.partition("\t")[::2] for line in refs)
        default = targets.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
        for name in [configured] if configured else filter(None, ["main", default, "master"]):
            copies = {f"refs/remotes/{r}/{name}": f"{r}/{name}" for r in ("upstream", "origin")}
            copies[f"refs/heads/{name}"] = name
            if found := [short for ref, short in copies.items() if ref in targets]:
                return found
        return []

    def current_branch(self) -> str:
        """The branch that is checked out; empty when HEAD is detached."""
        return self.text("branch", "--show-current")

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def read_file(self, commit: str, path: str) -> bytes | None:
        """A file of a commit, through links that stay in the repository."""
        found = self._read(commit, path) if _is_plain(path) else None
        return found.content if found and found.kind == b"blob" else None

    def read_folder(self, commit: str, path: str) -> dict[str, bool]:
        """The names in a folder of a commit, and whether each is a folder. The root is ``."""
        found = self._read(commit, path) if _is_plain(path) or not path else None
        if not found or found.kind != b"tree":
            return {}
        entries = re.findall(rb"(?s)(\d+) ([^\0]+)\0.{%d}" % found.id_bytes, found.content)
        return {os.fsdecode(name): mode == b"40000" for mode, name in entries}

    def _read(self, commit: str, path: str) -> _Object | None:
        reader = self._reader
        assert reader.stdin and reader.stdout
        reader.stdin.write(os.fsencode(f"{commit}:{path}\n"))
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if not header:
            raise OutsideError(f"git could not read {path} at {commit}. Run `git fsck`.")
        if not header[-1].isdigit():
            return None
        if int(header[-1]) > limits.FILE_BYTES:
            reader.kill()
            del self._reader
            raise too_large(path)
        content = reader.stdout.read(int(header[-1]) + 1)[:-1]
        return _Object(header[-2], content, len(header[0]) // 2)

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        command = [*_GIT, "cat-file", "--batch", "--follow-symlinks"]
        reader = subprocess.Popen(
            command, cwd=self.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        weakref.finalize(self, reader.communicate)
        return reader
