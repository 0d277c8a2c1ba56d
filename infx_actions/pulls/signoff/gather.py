"""Collecting a case. The pull request is read from git as data; all policy is the base's."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import cached_property

from infx_actions.checks.lint.review import Linter, jobs_of
from infx_actions.checks.lint.rules.bilingual import bilingual
from infx_actions.checks.lint.settings import first_file, lint_settings
from infx_actions.core.change import Change, open_change
from infx_actions.core.errors import InputError, OutsideError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.github.change import fetch_history
from infx_actions.github.client import GitHub
from infx_actions.github.comments import list_comments
from infx_actions.github.events import Payload, is_sha
from infx_actions.github.permissions import writers
from infx_actions.github.pulls import parse_pull, pushed_at
from infx_actions.measurements.compare.judge import CurveScope
from infx_actions.measurements.compare.judge import compare as judge_changes
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.evals.judge import Judgement, judge
from infx_actions.measurements.evals.thresholds import project_thresholds
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.plan.planner import analyse
from infx_actions.pulls.reuse.choice import Source
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.reuse.request import find_request
from infx_actions.pulls.reuse.settings import reuse_settings
from infx_actions.pulls.reuse.syntax import Pin
from infx_actions.pulls.signoff import lookups
from infx_actions.pulls.signoff.case import Case, Signed, Submission, Sweep
from infx_actions.pulls.signoff.checklist import (
    Checklist,
    compare,
    own_details,
    parse_checklist,
    parse_template,
)
from infx_actions.pulls.signoff.codeowners import CodeOwners, read_codeowners
from infx_actions.pulls.signoff.optional_checks import LINT_RULES, applicable_checks, recipe_faults
from infx_actions.pulls.signoff.settings import SignoffSettings, signoff_settings
from infx_actions.pulls.signoff.signer_checks import is_named, owners_needed
from infx_actions.pulls.signoff.signoffs import Posting, standing_signoffs
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.pareto import pareto_verdicts
from infx_actions.sweeps.results.settings import result_settings


class Gatherer:
    """One pull request. Git is not asked until a verdict or a status needs it."""

    def __init__(self, github: GitHub, git: Git, environ: Mapping[str, str], number: int) -> None:
        self.github, self.git, self.environ = github, git, environ
        self.data = Payload(github.get(f"pulls/{number}"), "GitHub's pull request")
        self.pull = parse_pull(self.data.data, github.repository)

    @cached_property
    def _tip(self) -> str:
        """The base branch as it is now. The API's base is only that of the last push."""
        git, pull = self.git, self.pull
        if not (git.root / ".git").exists():
            raise OutsideError("There is no checkout here. Run this in a clone of the repository.")
        names = git.main_branches(pull.base_branch)
        if not names and git.text("remote"):
            name = f"origin/{pull.base_branch}"
            names = [fetch_history(git, self.environ, name, name)]
        tip = git.commit(names[0]) if names else pull.base_sha
        self._fetch(pull.base_sha, tip)
        return tip if git.find_merge_base(tip, pull.base_sha) == pull.base_sha else pull.base_sha

    @cached_property
    def policy(self) -> Project:
        return open_project(Commit(self.git, self._tip, "the base branch"))

    @cached_property
    def settings(self) -> SignoffSettings:
        return signoff_settings(self.policy.settings)

    @cached_property
    def owners(self) -> CodeOwners | None:
        return read_codeowners(self.policy.revision)

    @cached_property
    def signoffs(self) -> list[Posting]:
        return standing_signoffs(self.github, self.pull.number, self.settings.phrase)

    def is_for(self, posting: Posting, commit: str) -> bool:
        """A review names its commit. A comment is for a commit that was pushed before it."""
        if posting.commit:
            return posting.commit == commit
        workflow = reuse_settings(self.policy.settings).workflow
        return posting.time >= pushed_at(self.github, workflow, commit, self.pull.branch)

    def change(self, commit: str) -> Change:
        base = self.pull.base_sha if self.pull.merged else self._tip
        self._fetch(base, commit)
        return open_change(self.git.root, base, commit, self.policy.settings)

    def case(self, posting: Posting, commit: str, today: date) -> Case:
        github, settings = self.github, self.settings
        signed, submission = self._signed(posting, commit), self._submission(commit, today)
        comments = list_comments(github, self.pull.number)
        request = find_request(comments, writers(github))
        needed = owners_needed(self.owners, submission.changed) if self.owners else {}
        unnamed = [owners for owners in needed if not is_named(posting.author, owners)]
        names = sorted({owner for owners in unnamed for owner in owners if "/" in owner})
        teams = {team: lookups.is_member(github, team, posting.author) for team in names}
        foreign = [owners for owners in unnamed if not any(map(teams.get, owners))]
        has_sweep = submission.swept and not submission.faults
        return Case(
            settings,
            lint_settings(self.policy.settings),
            signed,
            submission,
            self._sweep(submission, request.pin if request else None) if has_sweep else None,
            self.owners,
            teams,
            {owners: self._cosigner(owners, submission) for owners in foreign if len(needed) > 1},
            lookups.recipe_links(github, signed.details, settings.recipe_sources),
            request.comment.author if request else "",
            lookups.bypassing_admin(github, comments),
        )

    def _fetch(self, base: str, head: str) -> None:
        if not (is_sha(base) and is_sha(head)):
            raise OutsideError(f"GitHub names no commits for pull request {self.pull.number}.")
        fetch_history(self.git, self.environ, base, head)

    def _cosigner(self, owners: tuple[str, ...], submission: Submission) -> str:
        teams = [owner for owner in owners if "/" in owner]
        for posting in self.signoffs:
            login = posting.author
            if login.lower() == submission.author.lower() and not self.settings.allow_own_change:
                continue
            memberships = (lookups.is_member(self.github, team, login) for team in teams)
            owns = is_named(login, owners) or any(memberships)
            if owns and self.is_for(posting, submission.commit):
                return login
        return ""

    @cached_property
    def _checklist_text(self) -> str:
        found = first_file(self.policy, self.settings.checklist_files)
        return decode(found[1], found[0]) if found else ""

    @cached_property
    def _optional_checks(self) -> list[int]:
        return applicable_checks(self.settings, self._checklist_text)

    def _signed(self, posting: Posting, commit: str) -> Signed:
        checklist = parse_checklist(posting.body, self.settings) or Checklist((), "", "")
        template = parse_template(self._checklist_text, self.settings)
        matches = compare(template, checklist) if template and template.items else None
        details = own_details(checklist, template)
        is_current = self.is_for(posting, commit)
        return Signed(posting, checklist, matches, details, is_current, self._optional_checks)

    def _submission(self, commit: str, today: date) -> Submission:
        change = self.change(commit)
        try:
            analysis = analyse(change)
            comparison, faults, entries = analysis.comparison, analysis.findings, analysis.entries
            swept = [*analysis.selection.throughput, *analysis.selection.evals]
        except InputError as error:
            comparison, faults, entries, swept = Comparison(change), [*error.findings], [], []
        append_only = any(entry.has("append-only") for entry in entries)
        rules = [rule for check in self._optional_checks for rule in LINT_RULES[check]]
        linter = Linter(self.policy, today, also=rules)
        review = linter.change(comparison, swept, self.pull.number, append_only)
        keys = dict.fromkeys(d.name for d in review.deployments if d.job)
        texts = {"title": self.data.text("title"), "description": self.data.text("body")}
        return Submission(
            commit=commit,
            author=self.data.text("user.login"),
            description="\n".join(texts.values()),
            changed=sorted(change.changed_files()),
            faults=errors(faults),
            append_only=append_only,
            swept=swept,
            jobs=jobs_of(comparison.head, keys),
            base_jobs=jobs_of(comparison.base, keys),
            review=review,
            language_findings=list(bilingual(texts, self.policy.settings)),
            edits_configs=bool(comparison.edited),
            recipe_faults=recipe_faults(comparison, keys) if 18 in self._optional_checks else [],
        )

    def _sweep(self, submission: Submission, pin: Pin | None) -> Sweep:
        commit = submission.commit
        finder = RunFinder(self.github, self.policy, self.git.root, self.environ)
        # A closed pull request can still be verified by hand.
        pull = replace(self.pull, head_sha=commit, is_open=True)
        choice = finder.choose(pull, pin)
        source = choice.source
        if not source:
            return Sweep(choice, False, Judgement((), ()), [])
        results, holds = source.contents.results, finder.clone.holds
        try:
            evals = judge(results.evals, project_thresholds(self.policy))
        except InputError as error:
            evals = Judgement((), error.findings)
        swept = source.head_sha
        is_own = swept.isalnum() and holds(commit, swept) and not holds(pull.base_sha, swept)
        # A result for a point that the change has since dropped or altered is on no curve of its.
        curves = pareto_verdicts(
            source.coverage.measurements, result_settings(self.policy.settings)
        )
        replaces = compare_settings(self.policy.settings).sweep_replaces_curve
        scope = CurveScope.WHOLE if replaces and not source.trimmed else CurveScope.PART
        if submission.append_only:
            scope = CurveScope.APPENDED
        comparison = self._against_baseline(source, scope) if 18 in self._optional_checks else None
        return Sweep(choice, is_own, evals, curves, comparison, scope)

    def _against_baseline(self, source: Source, scope: CurveScope) -> BaselineComparison:
        faults: list[Finding] = []
        baseline = load_baseline(self.policy, None, faults, source.run.id, source.contents.decision)
        if errors(faults):
            raise InputError(faults)
        measurements = source.coverage.measurements
        return judge_changes(measurements, [], baseline, self.policy.settings, scope)
