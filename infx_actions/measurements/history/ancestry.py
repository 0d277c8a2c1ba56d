"""Which recorded runs a change was built on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.errors import OutsideError
from infx_actions.core.git import Git
from infx_actions.github.change import with_token
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.files import in_utc

# What `git revert` writes.
_REVERT = "This reverts commit "
_REVERTED = re.compile(f"{_REVERT}([0-9a-f]{{40,}})")


@dataclass(frozen=True, slots=True)
class Ancestry:
    """What git knows of the commits behind a change."""

    # For each of them: the commits that it has, and that were reverted only after it.
    reverted_later: Mapping[str, frozenset[str]]
    reverted: frozenset[str]
    # In a shallow clone, the date at which git's knowledge ends. Empty in a whole one.
    cut: str
    # The date of the main branch's first commit that the change lacks. Empty if it lacks none.
    parted: str

    @classmethod
    def of(cls, git: Git, commit: str, main_branch: str) -> "Ancestry":
        reverts = _reverts(git, commit)
        roots = _dates(git, "--max-parents=0", commit) if git.is_shallow() else []
        main = git.main_branches(main_branch)[:1]
        lacked = _dates(git, "--first-parent", f"{commit}..{main[0]}") if main else []
        cut, parted = max(roots, default=""), min(lacked, default="")
        return cls(_reverted_later(git, commit, reverts), frozenset(reverts), cut, parted)

    def includes(self, run: Origin) -> bool:
        """A run with no commit, or with one that a shallow clone cannot place, counts by date."""
        if run.commit in self.reverted_later:
            return True
        if run.commit:
            return run.date <= self.cut and run.commit not in self.reverted
        return not self.parted or run.date < self.parted


def fetch_ancestors(git: Git, environ: Mapping[str, str], commit: str) -> None:
    """Brings in a commit and all before it, without checking anything out.

    `origin` may have dropped the commit, as it does a pull request's old merge commit.
    """
    deepen = ["--unshallow"] if git.is_shallow() else []
    if not deepen and git.find_commit(commit):
        return
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", *deepen)
    for wanted in (git.find_commit(commit) or commit, "HEAD"):
        done = git.attempt("fetch", *options, "origin", "--", wanted, env=with_token(environ))
        if not done.returncode:
            return
    detail = done.stderr.decode(errors="replace").strip()
    raise OutsideError(f"git could not fetch the commits before {commit[:12]}: {detail}")


def _dates(git: Git, *arguments: str) -> list[str]:
    dates = git.text("log", "--no-show-signature", "--format=%cI", *arguments, "--").split()
    return list(filter(None, map(in_utc, dates)))


def _reverts(git: Git, commit: str) -> dict[str, str]:
    """Each reverted commit, with its revert. A revert that was itself reverted undoes nothing."""
    search = ("--topo-order", "--fixed-strings", f"--grep={_REVERT}")
    log = git.text("log", "--no-show-signature", "-z", "--format=%H %B", *search, commit, "--")
    reverts: dict[str, str] = {}
    for entry in log.split("\0"):
        own, _, message = entry.partition(" ")
        if own not in reverts:
            reverts |= dict.fromkeys(_REVERTED.findall(message), own)
    return reverts


def _reverted_later(git: Git, commit: str, reverts: Mapping[str, str]) -> dict[str, frozenset[str]]:
    involved = {*reverts, *reverts.values()}
    # Which of those each commit has. Most have the very set of their parent.
    has: dict[str, frozenset[str]] = {}
    for line in git.text("rev-list", "--topo-order", "--reverse", "--parents", commit).splitlines():
        own, *parents = line.split()
        inherited = [has[parent] for parent in parents if parent in has]
        if len(inherited) == 1 and own not in involved:
            has[own] = inherited[0]
        else:
            has[own] = frozenset(involved & {own}).union(*inherited)
    not_yet = {
        held: frozenset(each for each in held if each in reverts and reverts[each] not in held)
        for held in set(has.values())
    }
    return {own: not_yet[held] for own, held in has.items()}
