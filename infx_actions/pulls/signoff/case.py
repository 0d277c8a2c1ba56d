"""All that the checks are decided from. Nothing here asks GitHub or git."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.checks.lint.review import Review
from infx_actions.checks.lint.settings import LintSettings
from infx_actions.core.findings import Finding
from infx_actions.measurements.compare.judge import CurveScope
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.evals.judge import Judgement
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.signoff.checklist import Checklist, Match
from infx_actions.pulls.signoff.codeowners import CodeOwners
from infx_actions.pulls.signoff.settings import SignoffSettings
from infx_actions.pulls.signoff.signoffs import Posting
from infx_actions.sweeps.results.pareto import CurveVerdict


@dataclass(frozen=True, slots=True)
class Signed:
    """The sign-off, against the base's checklist."""

    posting: Posting
    checklist: Checklist
    # None if the base has no template.
    matches: list[Match] | None
    # The signer's own words in the detail section.
    details: str
    # Whether it was given for the pinned commit, and not for an earlier one.
    is_current: bool
    # Which of Checks 16 to 18 the repository has.
    optional_checks: list[int]


@dataclass(frozen=True, slots=True)
class Submission:
    """What the pull request holds at the pinned commit."""

    commit: str
    author: str
    description: str
    changed: list[str]
    # Why it has no plan.
    faults: list[Finding]
    append_only: bool
    swept: list[MatrixJob]
    # Every job of the submitted configs, after the change and before it.
    jobs: list[MatrixJob]
    base_jobs: list[MatrixJob]
    review: Review
    language_findings: list[Finding]
    # Whether it adds, removes or rewrites any config.
    edits_configs: bool
    # Where its configs and their recipes disagree; empty unless Check 18 applies.
    recipe_faults: list[Finding]


@dataclass(frozen=True, slots=True)
class Sweep:
    """The run whose results would be merged."""

    choice: RunChoice
    # Whether the commit that it swept is one of the pull request's.
    is_own: bool
    # The thresholds' findings stand in for a judgement that could not be made.
    evals: Judgement
    curves: list[CurveVerdict]
    # With the base's baseline, and how much of each curve it holds. None unless Check 18 applies.
    comparison: BaselineComparison | None = None
    scope: CurveScope = CurveScope.PART


@dataclass(frozen=True, slots=True)
class Case:
    settings: SignoffSettings
    rules: LintSettings
    signed: Signed
    submission: Submission
    # None if the change sweeps nothing.
    sweep: Sweep | None
    owners: CodeOwners | None
    # Whether the signer is in each team that matters; None where the token cannot tell.
    teams: Mapping[str, bool | None]
    # For owners whom the signer is not among: the one of them who has signed this commit too.
    cosigners: Mapping[tuple[str, ...], str]
    # Each upstream recipe that is linked: `page`, `merged`, `unmerged` or `unreadable`.
    recipe_links: Mapping[str, str]
    # Who asked for reuse, and which admin accepted thin Pareto coverage.
    reuse_by: str
    bypass_by: str

    def items_of(self, check: int) -> list[Match]:
        """The checklist's items that speak of a check."""
        expression = self.settings.items.get(str(check))
        return [
            m for m in self.signed.matches or () if expression and re.search(expression, m.text)
        ]

    def attests(self, check: int) -> bool:
        items = self.items_of(check)
        return bool(items) and all(item.state == "ticked" for item in items)
