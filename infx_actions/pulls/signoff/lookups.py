"""The small questions that a verdict asks of GitHub."""

import re
from collections.abc import Iterable, Sequence

from infx_actions.github.client import GitHub
from infx_actions.github.comments import Comment
from infx_actions.github.failures import Forbidden
from infx_actions.github.markdown import prose_lines
from infx_actions.github.permissions import permission_of
from infx_actions.pulls.signoff.codeowners import CodeOwners
from infx_actions.pulls.signoff.settings import SignoffSettings

# With this line and a reason, an admin accepts thin Pareto coverage.
BYPASS_COMMAND = "/pareto-bypass"
MOST_RECIPE_LINKS = 20
_LINK = re.compile(
    r"(?<![\w./=-])(?:https?://(?:www\.)?([^\s<>()\[\]`\"'，。）]+)|([\w-]+/[\w.-]+)#([0-9]{1,9}))"
)
_PULL = re.compile(r"github\.com/([\w.-]+/[\w.-]+)/(pull|issues)/([0-9]{1,9})\b")


def is_member(github: GitHub, team: str, login: str) -> bool | None:
    """Whether a user is in a team.

    None if the token cannot see the team, as a workflow's own token cannot.
    """
    organisation, _, slug = team.removeprefix("@").partition("/")
    path = f"/orgs/{organisation}/teams/{slug}"
    try:
        if github.find(path) is None:
            return None
        return (github.find(f"{path}/memberships/{login}") or {}).get("state") == "active"
    except Forbidden:
        return None


def recipe_links(github: GitHub, details: str, sources: Sequence[str]) -> dict[str, str]:
    """Each link to an upstream recipe, and what GitHub says of it."""
    states: dict[str, str] = {}
    for address, repository, number in _LINK.findall(details):
        link = address.rstrip(".,;:/") or f"github.com/{repository}/pull/{number}"
        below = any(link.lower().startswith(f"{source.lower().rstrip('/')}/") for source in sources)
        pull = _PULL.match(link)
        if not below or "/../" in link or (pull and pull[2] == "issues"):
            continue
        if not pull:
            states[link] = "page"
        elif (name := f"{pull[1]}#{pull[3]}") not in states:
            within_limit = len(states) < MOST_RECIPE_LINKS
            states[name] = _merge_state(github, pull[1], pull[3]) if within_limit else "unreadable"
    return states


def _merge_state(github: GitHub, repository: str, number: str) -> str:
    try:
        pull = github.find(f"/repos/{repository}/pulls/{number}")
    except Forbidden:
        pull = None
    return "unreadable" if pull is None else "merged" if pull.get("merged") else "unmerged"


def asks_bypass(body: str) -> bool:
    """Whether a line of the author's own prose is the command, with a reason."""
    lines = (line.plain.split() for line in prose_lines(body)) if BYPASS_COMMAND in body else ()
    return any(words[0] == BYPASS_COMMAND and words[1:] for words in lines)


def bypassing_admin(github: GitHub, comments: Iterable[Comment]) -> str:
    askers = (c.author for c in comments if asks_bypass(c.body))
    people = (login for login in askers if not login.endswith("[bot]"))
    return next((login for login in people if permission_of(github, login).is_admin), "")


def paths_needing_signoff(
    github: GitHub, owners: CodeOwners, paths: Iterable[str], settings: SignoffSettings
) -> list[str]:
    """The paths with an owner who is neither of the core team nor an admin, or is in doubt."""
    paths = list(paths)
    core = {owner.lower() for owner in settings.core_owners}
    rules = {path: rule for path in paths if (rule := owners.rule_for(path))}
    outside = {
        owner
        for owner in {owner for rule in rules.values() for owner in rule.owners}
        if owner.lower() not in core
        and not (re.fullmatch(r"@[\w-]+", owner) and permission_of(github, owner[1:]).is_admin)
    }
    owned = {path for path, rule in rules.items() if outside & set(rule.owners)}
    return [path for path in paths if path in owned or owners.invalid_line_for(path)]
