"""Reading and appending to the history branch, without touching the working tree."""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import Settings
from infx_actions.core.text import plural
from infx_actions.github.change import with_token
from infx_actions.measurements.history import files, marks
from infx_actions.measurements.history.files import HistoryFile
from infx_actions.measurements.history.marks import Mark, MarkKind

PUSH_ATTEMPTS = 8
# The cause of the finding for a file that cannot be read at all.
DAMAGED_FILE = "damaged-history-file"
_README = b"""# Benchmark history

`infx history` adds a file to `runs/` for each merge and nightly run. No file is ever changed.
A file in `marks/` withdraws a run, or accepts it as the new baseline.
This branch shares no commit with the others. Do not merge it.
"""
_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "infx"), ("EMAIL", "infx@users.noreply.invalid"))
}


Decoded = TypeVar("Decoded")


class _Addition(NamedTuple):
    # How many things it adds. Nothing is pushed for none.
    size: int
    contents: Mapping[str, bytes]
    message: str


@dataclass(frozen=True, slots=True)
class HistorySettings:
    enabled: bool
    branch: str
    due_after_days: int


def history_settings(settings: Settings) -> HistorySettings:
    return settings.section("history", HistorySettings)


class HistoryBranch:
    """The branch of `origin`, as this clone last fetched it. Without a remote, a local branch."""

    def __init__(self, git: Git, name: str, environ: Mapping[str, str]) -> None:
        self.git = git
        self.name = name
        self._environment = with_token(environ) | _AUTHOR
        self.has_remote = "origin" in git.text("remote").split()
        self._ref = f"refs/remotes/origin/{name}" if self.has_remote else f"refs/heads/{name}"

    def fetch(self) -> None:
        if not self.has_remote:
            return
        remote = f"refs/heads/{self.name}"
        if self._run("ls-remote", "origin", remote):
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            self._run("fetch", *options, "origin", f"+{remote}:{self._ref}")
        elif self.git.find_commit(self._ref):
            self._run("update-ref", "-d", self._ref)

    def read(self, findings: list[Finding], prefix: str = "") -> Iterator[HistoryFile]:
        """The history's runs, oldest first, without what was withdrawn.

        A damaged file costs only its own rows, and is named in `findings`.
        """
        if not (tree := self._tree()):
            return
        withdrawn = self._marked(tree, "withdrawn", findings)
        for path in tree.files(files.FOLDER):
            if path.startswith(prefix) and path not in withdrawn:
                yield from self._decoded(tree, path, files.decode, findings)

    def paths(self) -> list[str]:
        """The paths of every run's files, withdrawn ones too."""
        return tree.files(files.FOLDER) if (tree := self._tree()) else []

    def marked(self, kind: MarkKind) -> set[str]:
        """The paths of the runs' files that have this mark."""
        return self._marked(tree, kind, []) if (tree := self._tree()) else set()

    def _tree(self) -> Commit | None:
        tip = self.git.find_commit(self._ref)
        return Commit(self.git, tip) if tip else None

    def _marked(self, tree: Commit, kind: MarkKind, findings: list[Finding]) -> set[str]:
        paths = tree.files(marks.FOLDER)
        found = (
            mark for path in paths for mark in self._decoded(tree, path, Mark.decode, findings)
        )
        return {path for mark in found if mark.kind == kind for path in mark.files}

    def _decoded(
        self,
        tree: Commit,
        path: str,
        decode: Callable[[bytes, str], Decoded],
        findings: list[Finding],
    ) -> Iterator[Decoded]:
        try:
            yield decode(tree.read(path) or b"", f"{self.name}:{path}")
        except InputError as error:
            findings += (replace(f, level="warning", cause=DAMAGED_FILE) for f in error.findings)

    def unrecorded(self, runs: Sequence[HistoryFile]) -> list[HistoryFile]:
        """What the branch lacks of these runs. A run that was tried again may have more rows."""
        lacking, withdrawn = [], self.marked("withdrawn")
        for origin, entries in runs:
            held = Counter(
                files.row_text(entry)
                for file in self.read([], files.name_prefix(origin))
                for entry in file.entries
            )
            new = []
            for entry in entries:
                if held[text := files.row_text(entry)]:
                    held[text] -= 1
                else:
                    new.append(entry)
            # Recording a withdrawn run again does not bring it back.
            if new and not withdrawn.issuperset(files.encode(origin, new)):
                lacking.append(HistoryFile(origin, new))
        return lacking

    def append(self, runs: Sequence[HistoryFile]) -> int:
        """Add runs to the branch. Returns how many rows were new."""

        def addition() -> _Addition:
            lacking = self.unrecorded(runs)
            added = sum(len(run.entries) for run in lacking)
            contents = {path: text for run in lacking for path, text in files.encode(*run).items()}
            return _Addition(added, contents, f"Add {plural(added, 'result')}")

        return self._add(addition)

    def mark(self, kind: MarkKind, name: str, reason: str) -> int:
        """Marks the files of the run of this name. Returns how many lacked the mark."""

        def addition() -> _Addition:
            paths = tuple(self.unmarked(kind, name))
            return _Addition(
                len(paths), Mark(kind, paths, reason).encode(), f"Mark {name} as {kind}"
            )

        return self._add(addition)

    def unmarked(self, kind: MarkKind, name: str) -> list[str]:
        marked = self.marked(kind)
        own = (path for path in self.paths() if files.run_name(path) == name)
        return [path for path in own if path not in marked]

    def _add(self, addition: Callable[[], _Addition]) -> int:
        """The loser of a race starts again from the winner."""
        for attempt in range(PUSH_ATTEMPTS):
            time.sleep(random.uniform(0, attempt))
            self.fetch()
            parent = self.git.find_commit(self._ref)
            added, contents, message = addition()
            if not added:
                return 0
            commit = self._commit(parent, contents, message)
            if not (refusal := self._publish(commit, parent)):
                return added
            self.fetch()
            if self.git.find_commit(self._ref) == parent:
                break
        raise OutsideError(
            f"Could not add to the branch `{self.name}`: {refusal} The job needs "
            "`contents: write`, and no ruleset may keep it from that branch."
        )

    def _commit(self, parent: str | None, contents: Mapping[str, bytes], message: str) -> str:
        if parent and not self.git.read_folder(parent, files.FOLDER):
            raise OutsideError(
                f"The branch `{self.name}` exists and holds no history. Name another in "
                "`history.branch`."
            )
        if not parent:
            contents = {"README.md": _README, **contents}
        listing = "".join(
            f"100644 {self._run('hash-object', '-w', '--stdin', stdin=content)}\t{path}\n"
            for path, content in contents.items()
        )
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._run("read-tree", parent or "--empty", extra=index)
            self._run("update-index", "--index-info", stdin=listing.encode(), extra=index)
            tree = self._run("write-tree", extra=index)
        parents = ["-p", parent] if parent else []
        return self._run("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)

    def _publish(self, commit: str, parent: str | None) -> str:
        """Never by force. Returns git's reason if the branch did not take the commit."""
        if self.has_remote:
            target = f"{commit}:refs/heads/{self.name}"
            command = ["push", "--porcelain", "--no-verify", "origin", target]
        else:
            command = ["update-ref", self._ref, commit, parent or ""]
        done = self.git.attempt(*command, env=self._environment)
        if done.returncode:
            return done.stderr.decode(errors="replace").strip() or "git failed."
        # Two writers of the same rows in the same second make the same commit.
        if b"\n=\t" in done.stdout:
            return "Another writer was first."
        self._run("update-ref", self._ref, commit)
        return ""

    def _run(self, *arguments: str, stdin: bytes = b"", extra: Mapping[str, str] = {}) -> str:
        done = self.git.attempt(*arguments, stdin=stdin, env={**self._environment, **extra})
        if done.returncode:
            detail = done.stderr.decode(errors="replace").strip()
            raise OutsideError(f"git {arguments[0]} failed for the branch `{self.name}`: {detail}")
        return done.stdout.decode().strip()
