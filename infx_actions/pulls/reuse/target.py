"""What a pull request will put on the main branch, read from git as data."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.change import NOTHING, Change, open_change
from infx_actions.core.errors import InfxError, OutsideError
from infx_actions.core.git import Git
from infx_actions.core.project import open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import Settings
from infx_actions.github.change import CommitGone, fetch_history
from infx_actions.github.events import is_sha
from infx_actions.github.pulls import Pull
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.plan.file import PlanJson, plan_jobs
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.planning.rows import digest
from infx_actions.planning.settings import sweeps_touched


@dataclass(frozen=True, slots=True)
class MergePlan:
    change: Change
    plan: PlanJson
    jobs: list[MatrixJob]


@dataclass(frozen=True, slots=True)
class Clone:
    """Every revision is read by `settings`, so that a pull request cannot choose its own."""

    git: Git
    environ: Mapping[str, str]
    settings: Settings

    def target(self, pull: Pull, *, all_evals: bool = False) -> MergePlan:
        """What the pull request will put on the main branch.

        Raises `InputError` if the change has no plan, and `OutsideError` if git lacks it.
        """
        change = self._landed(pull) if pull.merged else self._proposed(pull)
        return planned(change, Modifiers(all_evals=all_evals))

    def pushed(self, before: str, after: str) -> MergePlan:
        return planned(open_change(self.git.root, before, after, self.settings))

    def find(self, sha: str, base: str) -> str | None:
        """A commit with its history back to `base`, fetched if need be; None if it is gone."""
        if not is_sha(sha):
            return self.git.find_commit(sha) if sha.isalnum() else None
        try:
            fetch_history(self.git, self.environ, base, sha)
        except CommitGone:
            return None
        except OutsideError:
            # An outage must not pass for a lost commit, whose launchers nobody compares.
            if "origin" in self.git.text("remote").split():
                raise
            return None
        return sha if self.git.find_merge_base(base, sha) else None

    def plan_at(self, sha: str, base: str) -> PlanJson | None:
        try:
            return self.pushed(base, sha).plan
        except InfxError:
            return None

    def is_behind(self, pull: Pull, target: MergePlan) -> bool:
        """Whether the merge has points that a sweep, which plans the branch alone, would lack."""
        if pull.merged:
            return False
        own = self.plan_at(pull.head_sha, target.change.base_commit.sha)
        return own is not None and not _rows(target.plan) <= _rows(own)

    def commits_selecting(self, changelog: str, before: str, after: str) -> list[str]:
        """Those of a push's own commits that may select a config, newest first."""
        if before == NOTHING:
            return []
        listing = ("rev-list", "--first-parent", f"{before}..{after}", "--")
        if not sweeps_touched(self.settings):
            return self.git.text(*listing, changelog).split()
        commits = self.git.text(*listing).split()
        if len(commits) == 1:
            return commits
        plans = ((sha, self.plan_at(sha, f"{sha}~1")) for sha in commits)
        return [sha for sha, plan in plans if plan is None or plan_jobs(plan)]

    def subject(self, sha: str) -> str:
        return self.git.text("log", "--no-show-signature", "-1", "--format=%s", sha, "--")

    def holds(self, tip: str, sha: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", sha, tip).returncode == 0

    def _proposed(self, pull: Pull) -> Change:
        """The merge as it would be now, since the base may have changed the same configs."""
        self._fetch(pull, pull.base_sha, pull.head_sha)
        # The API's base is the one of the last push, and the clone may know a later one.
        base = pull.base_sha
        for tip in map(self.git.commit, self.git.main_branches(pull.base_branch)[:1]):
            # A shallow checkout holds the tip, but not its history back to the branch.
            self._fetch(pull, tip, pull.head_sha)
            if self.holds(tip, base) and not self.holds(tip, pull.head_sha):
                base = tip
        merged = self.git.attempt("merge-tree", "--write-tree", base, pull.head_sha)
        if merged.returncode:
            # A conflict takes another push to resolve, and that push is checked again.
            return open_change(self.git.root, base, pull.head_sha, self.settings)
        before = Commit(self.git, base)
        after = Commit(self.git, merged.stdout.split()[0].decode(), "the merge")
        sides = (open_project(side, self.settings) for side in (before, after))
        return Change(self.git, before, next(sides), next(sides), base, pull.head_sha)

    def _landed(self, pull: Pull) -> Change:
        self._fetch(pull, pull.base_sha, pull.merge_sha)
        before = self.git.commit(f"{pull.merge_sha}~{self._commits_landed(pull)}")
        return open_change(self.git.root, before, pull.merge_sha, self.settings)

    def _commits_landed(self, pull: Pull) -> int:
        """One for a squash or a merge commit. A rebase keeps each commit's date and subject."""
        log = ("log", "--no-show-signature", "--format=%at %s")
        if not self.find(pull.head_sha, pull.base_sha):
            return 1
        own = self.git.text(*log, "--no-merges", f"{pull.base_sha}..{pull.head_sha}").split("\n")
        landed = self.git.text(*log, "--first-parent", f"-{len(own)}", pull.merge_sha)
        return len(own) if landed.split("\n") == own else 1

    def _fetch(self, pull: Pull, base: str, head: str) -> None:
        try:
            if not (is_sha(base) and is_sha(head)):
                raise OutsideError("GitHub names no commits for it.")
            fetch_history(self.git, self.environ, base, head)
        except OutsideError as error:
            raise OutsideError(
                f"This clone lacks the commits of pull request {pull.number}, so no run can be "
                f"compared with its plan. In a clone of the repository, run `git fetch origin "
                f"{pull.base_branch} pull/{pull.number}/head`. {error}"
            ) from None


def _rows(plan: PlanJson) -> set[str]:
    return {digest(job.row) for job in plan_jobs(plan)}


def planned(change: Change, modifiers: Modifiers = Modifiers()) -> MergePlan:  # noqa: B008 - immutable
    analysis = analyse(change, modifiers)
    return MergePlan(
        change, analysis.plan(), analysis.selection.throughput + analysis.selection.evals
    )
