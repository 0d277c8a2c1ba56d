"""Linting a change as its author or its pull request does: by the rules of the base branch."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from infx_actions.checks.lint.reading.references import UNREADABLE
from infx_actions.checks.lint.review import Linter, Review
from infx_actions.checks.lint.rules.bilingual import bilingual
from infx_actions.checks.lint.settings import RULES, lint_settings
from infx_actions.core.change import NOTHING, WORKING_TREE, Change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.policy import alters_settings, with_base_policy
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit, WorkingTree
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.core.text import listing
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.plan.planner import analyse


def project_at(git: Git, ref: str) -> Project:
    is_tree = ref == WORKING_TREE
    return open_project(WorkingTree(git.root) if is_tree else Commit(git, git.commit(ref), ref))


def lint_change(
    change: Change,
    policy_ref: str | None,
    today: date,
    pr_number: int | None,
    texts: Mapping[str, str],
) -> Review:
    # A change that breaks the settings would otherwise stop only the changes after it.
    lint_settings(change.head.settings)

    def review_by(policy: Project, change: Change) -> Review:
        linter = Linter(policy, today, change.head)
        comparison, swept, append_only = _compared(change)
        review = linter.change(comparison, swept, pr_number, append_only)
        findings = [*review.findings, *bilingual(texts, policy.settings)]
        judged = [f for f in errors(findings) if f.rule in RULES and f.cause != UNREADABLE]
        if judged and not policy_ref and change.base_ref != NOTHING:
            findings += _unheeded_edits(change, linter)
        return replace(review, findings=findings)

    if policy_ref:
        return review_by(project_at(change.git, policy_ref), change)

    def by_base(other: Change) -> list[Finding]:
        return review_by(_base_policy(change._replace(base_ref=other.base_ref)), other).findings

    policy = _base_policy(change)
    if alters_settings(change):
        policy = policy._replace(settings=change.head.settings)
    review = review_by(policy, change)
    return replace(review, findings=with_base_policy(change, review.findings, by_base))


def _base_policy(change: Change) -> Project:
    """The project at the base branch's tip, since an old branch must meet today's rules too."""
    if change.base_ref == NOTHING:
        return change.head
    try:
        policy = project_at(change.git, change.base_ref)
        lint_settings(policy.settings)
    except InputError:
        if SETTINGS_FILE not in change.changed_files():
            raise
        # The change is the repair of the base's settings.
        policy = change.head._replace(revision=change.base_commit)
    return policy


def _compared(change: Change) -> tuple[Comparison, list[MatrixJob], bool]:
    """The change's comparison, the jobs that its entries ask for, and whether they only append."""
    try:
        analysis = analyse(change)
    except InputError:
        # The entries' faults are another check's.
        return Comparison(change), [], False
    swept = [*analysis.selection.throughput, *analysis.selection.evals]
    return analysis.comparison, swept, any(entry.has("append-only") for entry in analysis.entries)


def _unheeded_edits(change: Change, linter: Linter) -> list[Finding]:
    policy = linter.policy
    paths = set(map(policy.path, linter.rules.models_files))
    paths.update(linter.references.libraries[0].files)
    edited = sorted(paths & change.changed_files())
    message = (
        f"The change edits {listing(f'`{path}`' for path in edited)}, but is judged by the base "
        f"branch. Merge that edit first; `--policy-ref {WORKING_TREE}` previews its effect."
    )
    return [Finding("policy", "notice", "", 0, message)] if edited else []
