"""Whether a merge's regression was accepted, which makes its results the new baseline."""

from infx_actions.github.client import GitHub
from infx_actions.github.comments import list_comments
from infx_actions.github.permissions import has_other_writers, writers
from infx_actions.github.pulls import Pull, pulls_with_commit
from infx_actions.pulls.status.acceptance import ACCEPT_REGRESSION, AcceptanceRules

# The head of a merged pull request can no longer change, so a short id of it is safe at any time.
_ALWAYS = "1970-01-01T00:00:00Z"


def acceptance_of_merge(github: GitHub, commit: str) -> str:
    """Who accepted it and where, as a sentence. Empty if nobody did."""
    for pull in pulls_with_commit(github, commit):
        if pull.merged and pull.merge_sha == commit and (login := _accepted_by(github, pull)):
            return f"{login} accepted the regression of pull request {pull.number}."
    return ""


def _accepted_by(github: GitHub, pull: Pull) -> str:
    rules = AcceptanceRules(
        pull, _ALWAYS, writers(github), lambda: has_other_writers(github, pull.author)
    )
    given = rules.apply(list_comments(github, pull.number))
    return next((e.author for e in given if e.command == ACCEPT_REGRESSION and not e.refusal), "")
