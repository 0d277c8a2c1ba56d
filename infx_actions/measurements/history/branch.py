"""Reading and appending to the history branch, without touching the working tree."""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import Settings
from infx_actions.core.text import plural
from infx_actions.github.change import with_token
from infx_actions.measurements.history import files
from infx_actions.measurements.history.files import HistoryFile

PUSH_ATTEMPTS = 8
# The cause of the finding for a file that cannot be read at all.
DAMAGED_FILE = "damaged-history-file"
_README = b"""# Benchmark history

`infx history` adds a file to `runs/` for each merge. No file is ever changed.
This branch shares no commit with the others. Do not merge it.
"""
_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "infx"), ("EMAIL", "infx@users.noreply.invalid"))
}


@dataclass(frozen=True, slots=True)
class HistorySettings:
    enabled: bool
    branch: str


def history_settings(settings: Settings) -> HistorySettings:
    return settings.section("history", HistorySettings)


class HistoryBranch:
    """The branch of `origin`, as this clone last fetched it. Without a remote, a local branch."""

    def __init__(self, git: Git, name: str, environ: Mapping[str, str]) -> None:
        self.git = git
        self.name = name
        self._environment = with_token(environ) | _AUTHOR
        self._has_remote = "origin" in git.text("remote").split()
        self._ref = f"refs/remotes/origin/{name}" if self._has_remote else f"refs/heads/{name}"

    def fetch(self) -> None:
        if not self._has_remote:
            return
        remote = f"refs/heads/{self.name}"
        if self._run("ls-remote", "origin", remote):
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            self._run("fetch", *options, "origin", f"+{remote}:{self._ref}")
        elif self.git.find_commit(self._ref):
            self._run("update-ref", "-d", self._ref)

    def read(self, findings: list[Finding], prefix: str = "") -> Iterator[HistoryFile]:
        """Oldest first. A damaged file costs only its own rows, and is named in `findings`."""
        if not (tip := self.git.find_commit(self._ref)):
            return
        tree = Commit(self.git, tip)
        for path in tree.files(files.FOLDER):
            try:
                if path.startswith(prefix):
                    yield files.decode(tree.read(path) or b"", f"{self.name}:{path}")
            except InputError as error:
                findings += (
                    replace(f, level="warning", cause=DAMAGED_FILE) for f in error.findings
                )

    def unrecorded(self, runs: Sequence[HistoryFile]) -> list[HistoryFile]:
        """What the branch lacks of these runs. A run that was tried again may have more rows."""
        lacking = []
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
            if new:
                lacking.append(HistoryFile(origin, new))
        return lacking

    def append(self, runs: Sequence[HistoryFile]) -> int:
        """Returns how many rows were new. The loser of a race starts again from the winner."""
        for attempt in range(PUSH_ATTEMPTS):
            time.sleep(random.uniform(0, attempt))
            self.fetch()
            parent = self.git.find_commit(self._ref)
            if not (lacking := self.unrecorded(runs)):
                return 0
            added = sum(len(run.entries) for run in lacking)
            commit = self._commit(parent, lacking, f"Add {plural(added, 'result')}")
            if not (refusal := self._publish(commit, parent)):
                return added
            self.fetch()
            if self.git.find_commit(self._ref) == parent:
                break
        raise OutsideError(
            f"Could not add to the branch `{self.name}`: {refusal} The job needs "
            "`contents: write`, and no ruleset may keep it from that branch."
        )

    def _commit(self, parent: str | None, runs: Sequence[HistoryFile], message: str) -> str:
        if parent and not self.git.read_folder(parent, files.FOLDER):
            raise OutsideError(
                f"The branch `{self.name}` exists and holds no history. Name another in "
                "`history.branch`."
            )
        contents = {} if parent else {"README.md": _README}
        for run in runs:
            contents |= files.encode(*run)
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
        if self._has_remote:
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
