"""A pull request's sweep that would cost too much waits for a maintainer's label."""

import posixpath
from collections.abc import Mapping

from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import SETTINGS_FILE, Settings
from infx_actions.github.client import GitHub
from infx_actions.github.permissions import permission_of
from infx_actions.github.pulls import last_addition, pushed_at
from infx_actions.jobs.cost.estimate import CostEstimate
from infx_actions.jobs.cost.settings import cost_settings
from infx_actions.planning.gate.concurrency import WORKFLOW
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import among, sweep_labels

# A run that waits has an artifact of this name, by which the status tells it from one that failed.
OVER_BUDGET = "sweep-over-budget"


def deciding_project(project: Project, decision: Decision) -> Project:
    """The project whose budget and carry-over settings hold.

    For a pull request the base branch, so that none sets its own budget or carry-over.
    """
    root = find_root()
    if not (decision.pr_number and decision.base_sha and (root / ".git").exists()):
        return project
    git = Git(root)
    if not (sha := git.find_commit(decision.base_sha)):
        return project
    base = Commit(git, sha)
    try:
        return open_project(base)
    except InputError as error:
        # The change may be the very repair of the base's settings, so it gets the defaults, which
        # carry nothing. They have no budget either, and one that was meant must not lapse.
        if b"budget-gpu-hours" in (base.read(SETTINGS_FILE) or b""):
            raise InfxError(
                f"The base branch sets a budget, but its {SETTINGS_FILE} cannot be read, so no job "
                f"starts. Mend it first, in a pull request with no sweep label. {error}"
            ) from None
        return open_project(base, Settings())


def why_held(
    cost: CostEstimate, decision: Decision, settings: Settings, environ: Mapping[str, str]
) -> str:
    """Why the sweep must wait for approval of its cost.

    Empty if the sweep may start. Only a pull request can be given a label.
    """
    budget = cost_settings(settings).budget_gpu_hours
    if not (budget and decision.pr_number) or cost.gpu_hours <= budget:
        return ""
    label = sweep_labels(settings).budget_label
    over = f"The sweep is over the budget of {budget:g} GPU-hours, so no job starts. {cost}"
    if not among([label], decision.labels):
        return f"{over} Sweep less, or ask a maintainer to add the label `{label}`."
    github = GitHub.from_environment(environ)
    added = last_addition(github, decision.pr_number, label)
    # GitHub lets anyone who may triage add a label.
    if not permission_of(github, added.login).can_write:
        why = "counts only if someone with write access added it"
    # A later push may cost any amount more than the sweep that was approved.
    elif added.time < pushed_at(github, posixpath.basename(WORKFLOW), decision.head_sha):
        why = "was added before this commit was pushed"
    else:
        return ""
    return f"{over} The label `{label}` {why}. Ask a maintainer to remove it and add it again."
