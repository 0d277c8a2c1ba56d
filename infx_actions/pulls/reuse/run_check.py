"""One run against one pull request: whether it can stand in at all, and what it covers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from infx_actions.core.project import Project
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.core.text import listing, plural
from infx_actions.github.client import GitHub
from infx_actions.github.pulls import Pull, get_pull, pulls_with_commit
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.gate.labels import SweepKind, sweep_labels
from infx_actions.planning.plan.own_fingerprints import with_own_fingerprints
from infx_actions.planning.workloads import AGENTIC
from infx_actions.pulls.reuse.choice import Source
from infx_actions.pulls.reuse.coverage import RunCoverage, compare
from infx_actions.pulls.reuse.drift import drift_since
from infx_actions.pulls.reuse.scores import judged_today
from infx_actions.pulls.reuse.target import Clone, MergePlan
from infx_actions.sweeps.stored.artifacts import Contents, Unreadable, read_run
from infx_actions.sweeps.stored.runs import Run


def forbidden_modifiers(kind: SweepKind) -> list[str]:
    """The modifiers under which a sweep's numbers are not fit to publish."""
    flags = {"evals-only": kind.evals_only, "agentx-fast": kind.agentx_fast}
    return [name for name, on in flags.items() if on]


@dataclass(frozen=True, slots=True)
class RunChecker:
    github: GitHub
    project: Project
    clone: Clone
    pull: Pull
    # Called only once a run has results, so that a refusal needs no git.
    target: Callable[[], MergePlan]

    def check(self, run: Run) -> Source:
        """Hold a run against the pull request.

        Raises `Unreadable` if the run is of no use, pinned or not.
        """
        contents = read_run(self.github, run.id, measurement_settings(self.project.settings))
        head, kind = self._swept_commit(run, contents), self._kind(run, contents)
        if forbidden := forbidden_modifiers(kind):
            raise Unreadable(
                f"was an `{forbidden[0]}` run, which is never a full sweep. Sweep again."
            )
        target = self.target()
        base = target.change.base_commit.sha
        commits = filter(None, [contents.decision.checkout_sha if contents.decision else "", head])
        ran = next(filter(None, (self.clone.find(sha, base) for sha in commits)), None)
        executed = contents.plan or (self.clone.plan_at(ran, base) if ran else None)
        notes = list(contents.notes)
        evals = judged_today(contents.results.evals, [self.project, target.change.head])
        results = replace(contents.results, evals=evals)
        plan = with_own_fingerprints(target.plan, contents.fingerprints)
        coverage = compare(plan, results, executed, contents.bundles)
        notes += _coverage_notes(coverage, contents, executed is not None)
        is_own = self._is_own(run, contents, head, base)
        if not is_own:
            if not coverage.having("measured"):
                raise Unreadable(
                    "belongs to another pull request, and measured none of this one's points. "
                    "Check the id."
                )
            notes.insert(
                0, "The run is not from this pull request. Check that it is the one meant."
            )
        if SETTINGS_FILE in target.change.changed_files() and not self._has_settings_of(target):
            notes.append(f"The pull request edits `{SETTINGS_FILE}`; this check used the base's.")
        drift = drift_since(ran, target, self.project) if ran else None
        return Source(run, head, contents, coverage, drift, kind.trim_conc, tuple(notes), is_own)

    def _swept_commit(self, run: Run, contents: Contents) -> str:
        """A fork's sweep runs on the main branch, whose commit is not the one swept."""
        if not run.approved:
            return run.head_sha
        (number, short), decision = run.approved, contents.decision
        if not decision:
            return self.pull.head_sha if self.pull.head_sha.startswith(short) else short
        if decision.pr_number != number or not decision.head_sha.startswith(short):
            raise Unreadable("did not sweep the commit that its title names. Sweep again.")
        return decision.head_sha

    def _kind(self, run: Run, contents: Contents) -> SweepKind:
        """With no record, another pull request's labels are the only witness. Ours are checked."""
        if contents.decision or run.is_for(self.pull):
            return contents.decision.kind if contents.decision else SweepKind()
        if run.approved:
            pulls = [get_pull(self.github, run.approved[0])]
        else:
            pulls = [p for p in pulls_with_commit(self.github, run.head_sha) if run.is_for(p)]
        return sweep_labels(self.project.settings).kind(name for p in pulls for name in p.labels)

    def _is_own(self, run: Run, contents: Contents, head: str, base: str) -> bool:
        if contents.decision and contents.decision.pr_number:
            return contents.decision.pr_number == self.pull.number
        pull = self.pull
        is_on_base = head.isalnum() and self.clone.holds(base, head)
        if head.isalnum() and self.clone.holds(pull.head_sha, head) and not is_on_base:
            # The branch may have gone on from the commits of an earlier pull request.
            return not run.is_older_than(pull)
        is_after_merge = bool(pull.merged_at) and run.created > pull.merged_at
        if run.event == "pull_request" and (is_on_base or is_after_merge):
            return False
        return run.is_for(pull)

    def _has_settings_of(self, target: MergePlan) -> bool:
        theirs = target.change.head.revision.read(SETTINGS_FILE)
        return theirs == self.project.revision.read(SETTINGS_FILE)


def _coverage_notes(coverage: RunCoverage, contents: Contents, has_plan: bool) -> Iterator[str]:
    measured = coverage.having("measured")
    loose = [point for point in measured if point.result and not point.result.fingerprint]
    if loose and not has_plan:
        yield (
            f"The run's plan is unknown, so {plural(len(loose), 'result')} without a fingerprint "
            "matched only by the fields that they state."
        )
    agentic = (each for each in coverage.measurements if each.deployment.scenario == AGENTIC)
    if not contents.decision and not all(each.figures.work.seconds for each in agentic):
        yield "The run has no record of `agentx-fast`, so only today's labels were checked."
    if coverage.extra:
        names = listing((f"`{name}`" for name in coverage.extra), 5)
        yield f"The ingest also takes results that the plan no longer asks for: {names}."
