"""From a request to the run that meets it, or to the reason why none does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.git import Git
from infx_actions.core.project import Project
from infx_actions.core.text import plural
from infx_actions.github.client import GitHub
from infx_actions.github.comments import first_marked
from infx_actions.github.pulls import Pull, get_pull
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.pulls.reuse.choice import RunChoice, Source
from infx_actions.pulls.reuse.fitness import why_unfit
from infx_actions.pulls.reuse.pins import AcceptedGaps, recorded_in, version_of
from infx_actions.pulls.reuse.replies import reply_marker
from infx_actions.pulls.reuse.request import Request, standing_request
from infx_actions.pulls.reuse.run_check import RunChecker, forbidden_modifiers
from infx_actions.pulls.reuse.settings import merge_workflow, reuse_settings
from infx_actions.pulls.reuse.syntax import LONG_NAME, Pin
from infx_actions.pulls.reuse.target import Clone, MergePlan
from infx_actions.sweeps.stored.artifacts import NoResults, Unreadable
from infx_actions.sweeps.stored.runs import Run, Workflows, head_at, runs_of

MOST_RUNS_COMPARED = 10
MOST_RUNS_NAMED = 5
SWEEP_AGAIN = "To sweep, add a sweep label, or remove it and add it again."
UPDATE_FIRST = (
    "The base branch has changed these configs, so merge it (`infx reuse prepare`) and sweep again."
)


def no_request(number: int) -> RunChoice:
    reason = f"Nobody with write permission has asked for reuse on pull request {number}."
    return RunChoice(False, False, reason, number)


@dataclass(frozen=True, slots=True)
class RunFinder:
    """Finds the run that meets a request for reuse.

    `project` is the checkout, whose settings are the policy. `root` is its repository.
    """

    github: GitHub
    project: Project
    root: Path
    environ: Mapping[str, str]

    @property
    def clone(self) -> Clone:
        return Clone(Git(self.root), self.environ, self.project.settings)

    @property
    def workflows(self) -> Workflows:
        settings = self.project.settings
        return Workflows(
            reuse_settings(settings).workflow,
            dispatch_settings(settings).fork_workflow,
            merge_workflow(self.project),
        )

    def find(self, number: int) -> RunChoice:
        """The answer to the request that stands on a pull request, if one does."""
        request = standing_request(self.github, number)
        if not request:
            return no_request(number)
        return self.meet(get_pull(self.github, number), request)

    def meet(
        self, pull: Pull, request: Request, target: Callable[[], MergePlan] | None = None
    ) -> RunChoice:
        """Like `choose`, but a comment's pin allows only the gaps that it had when given."""
        target = cache(target or (lambda: self.clone.target(pull)))
        chosen = self.choose(pull, request.pin, target)
        if not (request.pin and chosen.usable and chosen.source):
            return chosen
        source = chosen.source
        accepted = self._accepted_gaps(pull, request, source, target())
        if new := source.gap_ids - accepted.gaps:
            reason = (
                f"Run {source.run.id} has {plural(len(new), 'gap')} that it did not have when it "
                f"was pinned. {source.sentences()} To accept that, comment "
                f"`{LONG_NAME} {source.run.id}` again."
            )
            return replace(chosen, usable=False, reason=reason, accepted=accepted)
        return replace(chosen, accepted=accepted)

    def _accepted_gaps(
        self, pull: Pull, request: Request, source: Source, target: MergePlan
    ) -> AcceptedGaps:
        comment, authors = request.comment, reuse_settings(self.project.settings).comment_authors
        given = version_of(comment)
        reply = first_marked(request.conversation, reply_marker(comment.id), authors)
        if (recorded := recorded_in(reply)) and recorded.given == given:
            return recorded
        if not source.gap_ids:
            return AcceptedGaps(given, frozenset())
        # No reply has a record yet, and a push may have come between the pin and this check.
        head = head_at(self.github, pull, self.workflows, comment.edited)
        if head == pull.head_sha:
            return AcceptedGaps(given, source.gap_ids)
        base, then = target.change.base_commit.sha, None
        if self.clone.find(head, base):
            then = self.choose(pull, request.pin, lambda: self.clone.pushed(base, head)).source
        return AcceptedGaps(given, then.gap_ids if then else frozenset())

    def choose(
        self, pull: Pull, pin: Pin | None, target: Callable[[], MergePlan] | None = None
    ) -> RunChoice:
        """The pinned run, or else the newest complete one. `target` replaces the usual plan."""
        refused = RunChoice(True, False, "", pull.number, pull.merged, pin is not None)
        if reason := self.why_refused(pull):
            return replace(refused, reason=reason)
        target = cache(target or (lambda: self.clone.target(pull)))
        checker = RunChecker(self.github, self.project, self.clone, pull, target)
        try:
            return self._pinned(checker, pin, refused) if pin else self._newest(checker, refused)
        except InputError as error:
            fault = next((f for f in error.findings if f.level == "error"), error.findings[0])
            reason = f"No run can be checked. `{fault.file}`, line {fault.line}: {fault.message}"
            return replace(refused, reason=reason)

    def why_refused(self, pull: Pull) -> str:
        labels = sweep_labels(self.project.settings)
        if not (pull.is_open or pull.merged):
            return f"Pull request {pull.number} is closed and was not merged. Reopen it."
        if forbidden := forbidden_modifiers(labels.kind(pull.labels)):
            label = labels.modifier_labels[forbidden[0]]
            return f"The label `{label}` prevents reuse. Remove it, and let a full sweep finish."
        return ""

    def _pinned(self, checker: RunChecker, pin: Pin, refused: RunChoice) -> RunChoice:
        home = self.github.repository
        elsewhere = pin.repository.lower() not in ("", home.lower())
        data = None if elsewhere else self.github.find(f"actions/runs/{pin.run_id}")
        if data is None:
            return replace(refused, reason=f"Run {pin.run_id} is no run of `{home}`. Check the id.")
        run = Run.from_json(data, home)
        try:
            if why := why_unfit(run, checker.pull, self.workflows, pinned=True):
                raise Unreadable(why)
            if pin.attempt not in (None, run.attempt):
                raise Unreadable(
                    f"is at attempt {run.attempt}, and an ingest reads only the latest. "
                    f"Write `{LONG_NAME} {run.id}`."
                )
            return _accepted(checker.check(run), refused)
        except Unreadable as error:
            return replace(refused, reason=f"Run {run.id} {error}")

    def _newest(self, checker: RunChecker, refused: RunChoice) -> RunChoice:
        reasons: list[str] = []
        # Each incomplete run's number of gaps and its sentence. Only one keeps its rows in memory.
        partial: list[tuple[int, str]] = []
        nearest: Source | None = None
        idle, running, workflows = 0, False, self.workflows
        for run in runs_of(self.github, checker.pull, workflows):
            if str(run.id) == self.environ.get("GITHUB_RUN_ID") or run.conclusion == "skipped":
                continue
            if len(partial) == MOST_RUNS_COMPARED:
                break
            running |= run.status != "completed"
            try:
                if why := why_unfit(run, checker.pull, workflows, pinned=False):
                    raise Unreadable(why)
                source = checker.check(run)
                if not source.is_own:
                    raise Unreadable("belongs to another pull request on a branch of this name.")
            except NoResults:
                idle += 1
            except Unreadable as error:
                reasons.append(f"Run {run.id} {error}")
            else:
                if source.complete:
                    newer = (*(text for _, text in partial), *reasons)[:MOST_RUNS_NAMED]
                    return replace(_accepted(source, refused), passed_over=newer)
                partial.append((len(source.coverage.gaps), _incomplete(source)))
                if not nearest or len(source.coverage.gaps) < len(nearest.coverage.gaps):
                    nearest = source
        # The nearest run leads, since it is the one that someone may want to pin.
        reasons = [*(text for _, text in sorted(partial, key=lambda pair: pair[0])), *reasons]
        if idle:
            reasons.append(f"{plural(idle, 'green run')} executed no benchmark.")
        first = reasons[0] if reasons else "This pull request has no finished sweep."
        behind = bool(partial) and self.clone.is_behind(
            checker.pull, self.clone.target(checker.pull)
        )
        # A label would cancel the sweep that is running.
        remedy = UPDATE_FIRST if behind else "" if running or refused.merged else SWEEP_AGAIN
        return replace(
            refused,
            reason=f"No run can be reused. {first} {remedy}".rstrip(),
            behind=behind,
            source=nearest,
            passed_over=tuple(reasons[1:MOST_RUNS_NAMED]),
        )


def _accepted(source: Source, refused: RunChoice) -> RunChoice:
    run = source.run
    name = f"Run {run.id}" + (f" (attempt {run.attempt})" if run.attempt > 1 else "")
    how = "is reused" if source.complete else "is reused with gaps, because it is pinned"
    ending = "" if run.conclusion == "success" else f" It ended as `{run.conclusion}`."
    reason = f"{name} {how}. {source.sentences()}{ending}"
    return replace(refused, usable=True, reason=reason, source=source)


def _incomplete(source: Source) -> str:
    pin = f"`{LONG_NAME} {source.run.id}` accepts it with its gaps."
    return f"Run {source.run.id} is not complete. {source.sentences()} {pin}"
