"""Checking a pull request from the main branch's checkout. Its files are read from git as data."""

from collections.abc import Callable
from datetime import date
from functools import cache

from infx_actions.checks.changelog.check import CheckOptions, check_change
from infx_actions.checks.lint.submission import lint_change
from infx_actions.core.change import Change, open_change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.github.change import fetch_history
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.pulls import Pull
from infx_actions.jobs.dispatch.budget import OVER_BUDGET
from infx_actions.planning.gate.decision import Decision
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.status.regressions import regressions_of
from infx_actions.pulls.status.state import Inspections
from infx_actions.sweeps.stored.listing import run_artifacts
from infx_actions.sweeps.stored.outcome import job_outcome
from infx_actions.sweeps.stored.record import RecordFiles
from infx_actions.sweeps.stored.runs import Run


def inspections(finder: RunFinder, today: date) -> Inspections:
    return Inspections(
        faults=lambda pull: _faults(finder, pull, today),
        reuse=finder.meet,
        decision=cache(lambda run: _decision(finder.github, run)),
        jobs=cache(lambda run: job_outcome(finder.github, run.id)),
        regressions=cache(lambda run: regressions_of(finder.github, finder.project, run)),
        is_over_budget=cache(lambda run: _is_over_budget(finder.github, run)),
    )


def _is_over_budget(github: GitHub, run: Run) -> bool:
    return OVER_BUDGET in run_artifacts(github, run.id, name=OVER_BUDGET)


def _decision(github: GitHub, run: Run) -> Decision | None:
    """For a fork, the main branch's workflow stored it before any of the fork's code ran."""
    record = RecordFiles.on_github(github, run.id)
    return record.decision() if record else None


def _faults(finder: RunFinder, pull: Pull, today: date) -> list[Finding]:
    git, github = finder.clone.git, finder.github
    base = git.commit("HEAD")
    fetch_history(git, finder.environ, base, pull.head_sha)
    if pull.base_sha != base:
        # The main branch may have moved since the checkout, and the pull request with it.
        fetch_history(git, finder.environ, base, pull.base_sha)
        base = pull.base_sha if finder.clone.holds(pull.base_sha, base) else base
    data = Payload(github.get(f"pulls/{pull.number}"), "GitHub's pull request")
    return change_faults(lambda: open_change(git.root, base, pull.head_sha), data, github, today)


def change_faults(
    opened: Callable[[], Change], pull: Payload, github: GitHub, today: date
) -> list[Finding]:
    """The errors of the changelog check, or else of the lint. `pull` is GitHub's JSON."""
    number = pull.need("number", int)
    texts = {"title": pull.text("title"), "description": pull.text("body")}
    options = CheckOptions(pr_number=number, repository=github.repository)
    try:
        change = opened()
        faults = errors(check_change(change, options).findings)
        return faults or errors(lint_change(change, None, today, number, texts).findings)
    except InputError as error:
        return errors(error.findings)
