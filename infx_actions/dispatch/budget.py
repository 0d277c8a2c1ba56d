"""A pull request's sweep that would cost too much waits for a label."""

from contextlib import suppress

from infx_actions.core.errors import InputError
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import Settings
from infx_actions.cost.estimate import CostEstimate
from infx_actions.cost.settings import cost_settings
from infx_actions.gate.decision import Decision
from infx_actions.gate.labels import among, sweep_labels

# A run that waits has an artifact of this name, by which the status tells it from one that failed.
OVER_BUDGET = "sweep-over-budget"


def deciding_project(project: Project, decision: Decision) -> Project:
    """For a pull request the base branch, so that none sets its own budget or carry-over."""
    root = find_root()
    if decision.pr_number and decision.base_sha and (root / ".git").exists():
        git = Git(root)
        # The change may be the very repair of the base's settings.
        with suppress(InputError):
            if base := git.find_commit(decision.base_sha):
                return open_project(Commit(git, base))
    return project


def why_held(cost: CostEstimate, decision: Decision, settings: Settings) -> str:
    """Empty if the sweep may start. Only a pull request can be given a label."""
    budget = cost_settings(settings).budget_gpu_hours
    if not (budget and decision.pr_number) or cost.gpu_hours <= budget:
        return ""
    label = sweep_labels(settings).budget_label
    if among([label], decision.labels):
        return ""
    return (
        f"The sweep is over the budget of {budget:g} GPU-hours, so no job starts. {cost} Sweep "
        f"less, or ask a maintainer to add the label `{label}`."
    )
